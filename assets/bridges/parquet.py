"""Writes a Parquet file as CSV for Andon, which starts this script. Its one line of input names both files."""

import json
import sys
from typing import Any


def say(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def convert(source: str, target: str) -> None:
    from pyarrow import csv, parquet, schema, types

    file = parquet.ParquetFile(source)
    fields = [own.with_type(own.type.value_type) if types.is_dictionary(own.type) else own for own in file.schema_arrow]
    # That is how pandas stores the row numbers of a frame that has been filtered.
    fields = [own for own in fields if not (own.name.startswith("__index_level_") and types.is_integer(own.type))]
    unfit = (types.is_nested, types.is_binary, types.is_large_binary, types.is_fixed_size_binary)
    plain = schema(own for own in fields if not any(test(own.type) for test in unfit))
    if left_out := [own.name for own in fields if own.name not in plain.names]:
        say(warning=f"{source}: the columns of lists, records or bytes are not used: {', '.join(left_out)}.")
    with csv.CSVWriter(target, plain) as writer:
        for batch in file.iter_batches(columns=plain.names):
            writer.write_batch(batch.select(plain.names).cast(plain))
            say(rows=batch.num_rows)


request = json.loads(sys.stdin.readline())
try:
    convert(request["from"], request["to"])
    say(done=True)
except ImportError:
    say(error=f"Parquet needs the package pyarrow in {sys.executable}. Install it, or set $ANDON_PYTHON.")
except Exception as error:
    say(error=f"{request['from']} cannot be read as Parquet: {error}")
