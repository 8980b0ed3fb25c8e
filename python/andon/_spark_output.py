"""The Parquet table of a fleet on Spark, which has one row for each asset."""

import json
import os
import warnings
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import andon
from andon._errors import InputError
from andon._option_types import PathLike

_STANDING = pa.schema(
    [
        *((name, pa.string()) for name in ("asset", "status", "summary", "cause", "last_event", "planned_on")),
        *((name, pa.int64()) for name in ("rows", "alarms", "events", "warnings")),
        ("peak_score", pa.float64()),
        ("margin", pa.float64()),
        ("all_checked", pa.bool_()),
        ("course", pa.list_(pa.int32())),
        ("warning_texts", pa.list_(pa.string())),
        ("model", pa.binary()),
    ]
)
_TIME = pa.timestamp("us")
_EVENTS = pa.schema(
    [
        *((name, _TIME) for name in ("start", "end", "peak")),
        ("peak_score", pa.float64()),
        *((name, pa.int64()) for name in ("start_row", "end_row", "rows", "alarms")),
        ("beyond_chance", pa.bool_()),
        *(
            field
            for rank in range(1, 6)
            for field in [(f"sensor_{rank}", pa.string()), (f"share_{rank}", pa.float64())]
        ),
    ]
)


def arrow_table(table: andon.Table, schema: pa.Schema | None = None) -> pa.Table:
    columns = {
        name: pa.array(cells, pa.string() if cells.dtype == object else None, from_pandas=True)
        for name, cells in table.columns.items()
    }
    if schema is None:
        return pa.table(columns)
    fits = {name for name, cells in columns.items() if name in schema.names and cells.type == schema.field(name).type}
    return pa.table(
        [columns[own.name] if own.name in fits else pa.nulls(len(table), own.type) for own in schema], schema=schema
    )


def result_schema(scores: pa.Schema, events: pa.Schema) -> pa.Schema:
    """One row to an asset. It has room for a series, even if the asset that was planned on is none."""
    nested = {
        "score_rows": scores if "time" in scores.names else scores.append(pa.field("time", _TIME)),
        "event_rows": events if len(events) else _EVENTS,
    }
    return pa.schema([*_STANDING, *((name, pa.list_(pa.struct(schema))) for name, schema in nested.items())])


def spark_schema(schema: pa.Schema) -> Any:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def asset_row(name: str, schema: pa.Schema, work: Callable[[], andon.Result], **known: Any) -> pa.Table:
    """An asset that fails is listed as broken."""
    try:
        if not name:
            raise InputError("These rows name no asset. Give every row its asset's name.")
        with warnings.catch_warnings(action="ignore", category=andon.AndonWarning):
            result = work()
    except andon.Error as error:
        return pa.Table.from_pylist([{"asset": name, "status": "broken", "summary": str(error)}], schema)
    standing = json.loads(result._outcome.standing()) | known | {"asset": name, "warning_texts": result.warnings}
    row = pa.Table.from_pylist([standing | {"model": result.model.to_bytes()}], _STANDING)
    for column, table in (("score_rows", result.table), ("event_rows", result.events)):
        field = schema.field(column)
        flat = arrow_table(table, pa.schema(field.type.value_type))
        items = pa.StructArray.from_arrays([own.combine_chunks() for own in flat.columns], fields=list(flat.schema))
        row = row.append_column(field, pa.ListArray.from_arrays([0, len(items)], items, field.type))
    return row


def require_room(out: PathLike, mode: str, inputs: list[str]) -> None:
    """Spark empties the folder before it reads anything."""
    if mode not in ("error", "overwrite"):
        raise InputError(f"mode is {mode!r}. Give 'error' or 'overwrite'.")
    read = SparkSession.active().read
    twice = [os.fspath(out)] * 2  # of a single path that is missing, Spark logs a stack trace
    try:
        there = read.format("binaryFile").option("recursiveFileLookup", True).load(twice).inputFiles()
    except AnalysisException:  # there is no such folder
        return
    if not set(there).isdisjoint(inputs):
        raise InputError(f"'{out}' holds this call's input, which would be lost. Choose another folder with `out`.")
    if there and not (
        all(file.endswith(".parquet") for file in there)
        and "score_rows" in SparkSession.active().read.parquet(there[0]).columns
    ):
        raise InputError(f"'{out}' holds files that are no fleet's. Choose another folder with `out`.")
    if mode == "error":
        raise InputError(f"'{out}' is there already. Choose another folder, or pass mode='overwrite'.")
