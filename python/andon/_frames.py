"""Other libraries' tables as the core's: a row of doubles for each column, with the texts that they may stand for."""

import datetime
import decimal
import importlib
import numbers
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from andon._errors import Error, InputError, warn

NUMBER, TIME, TEXT = range(3)
EXACT_INTEGERS = 2**53

Column: TypeAlias = tuple[str, int, NDArray[np.float64], list[str]]
Frame: TypeAlias = tuple[bool, list[Column]]


def _coded(name: str, codes: NDArray[Any], levels: Iterable[Any]) -> Column:
    """A negative code, or NaN, is a blank."""
    spelled = (level if isinstance(level, bytes) else str(level).encode(errors="replace") for level in levels)
    return name, TEXT, np.where(codes >= 0, codes, np.nan), [text.decode(errors="replace") for text in spelled]


def _of_objects(name: str, values: Iterable[Any]) -> Column:
    cells = list(values)
    kinds = {type(cell) for cell in cells} - {type(None)}
    if all(issubclass(kind, float | np.floating | decimal.Decimal) for kind in kinds):
        return name, NUMBER, np.array([np.nan if cell is None else cell for cell in cells], np.float64), []
    if all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return _of_array(name, np.array(cells, "timedelta64[us]"))
    places: dict[Any, int] = {}
    codes = np.full(len(cells), -1)
    for row, cell in enumerate(cells):
        if cell is not None and not (isinstance(cell, numbers.Real) and cell != cell):
            codes[row] = places.setdefault(cell if isinstance(cell, bytes) else str(cell), len(places))
    return _coded(name, codes, places)


def _of_array(name: str, values: NDArray[Any]) -> Column:
    if values.ndim != 1:
        raise InputError(f"Column '{name}' has the shape {values.shape}. Give one value for each row.")
    kind = values.dtype.kind
    if isinstance(values, np.ma.MaskedArray):
        _, sort, cells, texts = _of_array(name, values.data)
        return name, sort, np.where(np.ma.getmaskarray(values), np.nan, cells), texts
    if kind in "Mm":
        micros = values.astype(f"{kind}8[us]")
        whole, fraction = np.divmod(micros.astype(np.int64), 10**6)
        return name, TIME if kind == "M" else NUMBER, np.where(np.isnat(micros), np.nan, whole + fraction / 1e6), []
    if kind in "iu" and values.size and max(int(values.max()), -int(values.min())) > EXACT_INTEGERS:
        return _of_objects(name, values.tolist())
    if kind in "fiub":
        return name, NUMBER, np.require(values, np.float64, "A"), []
    if kind in "OUST":
        return _of_objects(name, values.tolist())
    raise InputError(f"Column '{name}' holds values of the type {values.dtype}. Give numbers, times or text.")


def is_local(zone: object) -> bool:
    return zone is not None and str(zone).removeprefix("Etc/") not in ("UTC", "GMT", "Z", "+00:00")


def warn_of_zone(name: str, zone: object) -> None:
    warn([f"The times of '{name}' are in the zone {zone}, and all results show them in UTC."])


def _of_local_times(name: str, zone: object, utc: NDArray[Any], wall: NDArray[Any]) -> Column:
    """Writes the times with their offsets, as a file has them, so that a `healthy` range means the zone's own times."""
    warn_of_zone(name, zone)
    utc, wall = utc.astype("M8[us]"), wall.astype("M8[us]")
    known = ~np.isnat(utc)
    minutes, places = np.unique((wall - utc)[known].astype("m8[m]").astype(np.int64), return_inverse=True)
    offsets = np.array([f"{'-' if own < 0 else '+'}{abs(own) // 60:02}:{abs(own) % 60:02}" for own in minutes], str)
    texts = np.char.add(np.datetime_as_string(utc[known] + minutes[places].astype("m8[m]")), offsets[places])
    return name, TEXT, np.where(known, np.cumsum(known) - 1, np.nan), texts.tolist()


def _of_pandas_column(name: str, series: Any) -> Column:
    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if is_local(zone := getattr(series.dtype, "tz", None)):
        return _of_local_times(
            name, zone, series.dt.tz_convert(None).to_numpy(), series.dt.tz_localize(None).to_numpy()
        )
    if zone is not None:
        series = series.dt.tz_convert(None)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return _of_array(name, series.to_numpy())
    if hasattr(series.dtype, "pyarrow_dtype"):
        return _of_arrow_column(name, sys.modules["pyarrow"].chunked_array(series.array.__arrow_array__()))
    if series.dtype.kind in "fiub":
        return _of_array(name, np.ma.array(series.to_numpy(series.dtype.numpy_dtype, na_value=0), mask=series.isna()))
    if series.dtype == object:
        return _of_objects(name, series.where(series.notna(), None))
    return _coded(name, *series.factorize())


def _of_pandas(table: Any) -> list[Column]:
    """An index counts as a column, unless it is one of numbers without a name."""
    columns = []
    for level, name in enumerate(table.index.names):
        index = table.index.get_level_values(level)
        if index.dtype.name.startswith("period"):
            index = index.to_timestamp()
        if (name is not None or index.dtype.kind not in "iuf") and name not in list(table.columns):
            usual = "time" if index.dtype.kind in "Mm" else "index"
            columns.append(_of_pandas_column(usual if name is None else str(name), index.to_series()))
    for name, series in table.items():
        label = " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        columns.append(_of_pandas_column(label, series))
    return columns


def _of_arrow_column(name: str, column: Any) -> Column:
    arrow = sys.modules["pyarrow"]
    if is_local(zone := getattr(column.type, "tz", None)):
        wall = importlib.import_module("pyarrow.compute").local_timestamp(column)
        return _of_local_times(name, zone, column.to_numpy(), wall.to_numpy())
    if arrow.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if arrow.types.is_integer(column.type) and column.null_count:
        return _of_array(name, np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy()))
    if arrow.types.is_boolean(column.type):
        column = column.cast(arrow.float64())
    if "string" not in str(column.type).partition("<")[0]:
        return _of_array(name, column.to_numpy())
    coded = column.cast(arrow.large_string()).combine_chunks().dictionary_encode()
    return _coded(name, coded.indices.fill_null(-1).to_numpy(), coded.dictionary.to_pylist())


def _of_polars_column(series: Any) -> Column:
    if is_local(zone := getattr(series.dtype, "time_zone", None)):
        return _of_local_times(series.name, zone, series.to_numpy(), series.dt.replace_time_zone(None).to_numpy())
    if series.dtype.is_nested():
        return _of_objects(series.name, series.to_list())
    if series.dtype.is_integer() and series.null_count():
        return _of_array(series.name, np.ma.array(series.fill_null(0).to_numpy(), mask=series.is_null().to_numpy()))
    return _of_array(series.name, series.to_numpy())


def _of_matrix(data: Any) -> list[Column]:
    try:
        matrix = np.asanyarray(data) if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise InputError("The rows have different lengths. Give each one value for every column.") from None
    if matrix.dtype.names and matrix.ndim == 1:
        return [_of_array(name, matrix[name]) for name in matrix.dtype.names]
    if matrix.ndim not in (1, 2):
        raise InputError(
            f"The array has the shape {matrix.shape}. Give a row for each sample, and a column for each sensor."
        )
    return [_of_array(f"column_{j + 1}", cells) for j, cells in enumerate(np.atleast_2d(matrix.T))]


def _is(data: object, library: str, *names: str) -> bool:
    """Without importing a library that the caller has not."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, name) for name in names))


def import_arrow(needed_for: str) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise Error(f"{needed_for} needs PyArrow. Run `pip install pyarrow`.") from None
    return pyarrow


def columns_of(data: Any) -> list[Column]:
    if _is(data, "pandas", "Series") or _is(data, "polars", "Series"):
        data = data.to_frame()
    if _is(data, "polars", "LazyFrame"):
        data = data.collect()
    if _is(data, "pandas", "DataFrame"):
        return _of_pandas(data)
    if _is(data, "polars", "DataFrame"):
        return [_of_polars_column(series) for series in data.get_columns()]
    if hasattr(data, "__arrow_c_stream__"):
        table = import_arrow("An Arrow table").table(data)
        return [_of_arrow_column(name, column) for name, column in zip(table.column_names, table.columns, strict=True)]
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return [_of_objects(str(name), (row.get(name) for row in data)) for name in names]
    if isinstance(data, Mapping):
        arrays = {
            str(name): cells if isinstance(cells, np.ndarray) else np.asarray(cells) for name, cells in data.items()
        }
        return [_of_array(name, cells) for name, cells in arrays.items()]
    if isinstance(data, list | tuple) or hasattr(data, "__array__"):
        return _of_matrix(data)
    raise TypeError(
        f"Data cannot be a {type(data).__name__}. Give a path, a NumPy array, or a pandas, Polars or Arrow table."
    )


def plain_frame(matrix: NDArray[np.float64], names: Iterable[str]) -> Frame:
    return True, [(name, NUMBER, cells, []) for name, cells in zip(names, matrix.T, strict=True)]
