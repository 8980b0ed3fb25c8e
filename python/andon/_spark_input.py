"""How the rows of a Spark table reach the task of their asset, in order."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame, GroupedData, SparkSession
from pyspark.sql import functions as sql

from andon import _core
from andon._errors import InputError
from andon._frames import is_local, warn_of_zone
from andon._option_types import PathLike
from andon._options import ranges_of

_ROWS_PER_TASK = 2_000_000
_TASKS_PER_CORE = 8


@dataclass(frozen=True)
class Layout:
    """How rows travel: their columns by place, since Spark takes a dot in a name for a path, then what orders them."""

    names: Sequence[str]
    order: Sequence[str]

    @property
    def places(self) -> list[str]:
        return [f"c{i}" for i in range(len(self.names))]

    def place_of(self, group_by: str) -> int:
        folded = [_core.fold(name) for name in self.names]
        if _core.fold(group_by) not in folded:
            listed = ", ".join(f"'{name}'" for name in self.names[:30])
            raise InputError(
                f"<data>: there is no column '{group_by}' for 'group_by'. Name one of its columns: {listed}."
            )
        return folded.index(_core.fold(group_by))

    def unpack(self, rows: pa.Table) -> pa.Table:
        """In order, and with the names of those columns that came."""
        ordered = rows.sort_by([(name, "ascending") for name in self.order]) if self.order else rows
        came = {place: name for place, name in zip(self.places, self.names, strict=True) if place in rows.column_names}
        return ordered.select(list(came)).rename_columns(list(came.values()))


def numbered(frame: DataFrame, column: Column, numbers: Mapping[str, int], name: str) -> DataFrame:
    """Adds the number of each row's text, which is cheaper to shuffle and sort."""
    lookup = pa.table({"text": pa.array(numbers.keys(), pa.string()), name: pa.array(numbers.values(), pa.int32())})
    known = sql.broadcast(frame.sparkSession.createDataFrame(lookup))
    return frame.join(known, column == known["text"]).drop("text")


def by_key(frame: DataFrame, tasks: int) -> GroupedData:
    """From Spark 4.1 the assets are dealt out evenly, and before that by their hashes."""
    return getattr(frame, "repartitionById" if hasattr(DataFrame, "repartitionById") else "repartition")(
        tasks, "key"
    ).groupBy("key")


def local_zone(frame: DataFrame) -> str | None:
    """The zone in which Spark shows the frame's times, unless that is UTC or they have none."""
    zone = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    return zone if is_local(zone) and any(kind == "timestamp" for _, kind in frame.dtypes) else None


def packed(data: DataFrame | PathLike, ordered: bool = True) -> tuple[DataFrame, Layout]:
    if isinstance(data, DataFrame):
        frame, order = data, {"place": sql.monotonically_increasing_id()}
    elif isinstance(data, str | os.PathLike):
        frame = SparkSession.active().read.parquet(os.fspath(data))
        order = {"path": sql.col("_metadata.file_path")} if len(frame.inputFiles()) > 1 else {}
        order["place"] = sql.col("_metadata.row_index")
    else:
        raise TypeError(
            f"Data cannot be a {type(data).__name__}. Give a Spark DataFrame, or the path of Parquet files."
        )
    if zone := local_zone(frame):
        for name in (name for name, kind in frame.dtypes if kind == "timestamp"):
            warn_of_zone(name, zone)
    layout = Layout(frame.columns, list(order) if ordered else [])
    frame = frame.select("*", *(order[name] for name in layout.order)).toDF(*layout.places, *layout.order)
    if "path" not in layout.order:
        return frame, layout
    paths = sorted(row.path for row in frame.select("path").distinct().collect())
    frame = numbered(frame, sql.col("path"), {path: i for i, path in enumerate(paths)}, "file").drop("path")
    return frame, Layout(layout.names, ["file", "place"])


class Roster:
    """Numbers the assets of any tables. Names that differ only as the command's `--group-by` allows are one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        number = self._numbers.setdefault(_core.group_key(name), len(self.names))
        if number == len(self.names):
            self.names.append(name.strip())
        return number


class Grouped:
    """A table of many assets, with their `sizes` by number."""

    def __init__(self, data: DataFrame | PathLike, group_by: str, roster: Roster) -> None:
        self._frame, self.layout = packed(data)
        self.files = self._frame.inputFiles()
        self._place = self.layout.places[self.layout.place_of(group_by)]
        self._name = sql.col(self._place).cast("string")
        self._numbers: dict[str, int] = {}
        self.sizes: Counter[int] = Counter()
        for name, count in sorted(
            self._frame.groupBy(self._name).count().collect(), key=lambda row: (-row[1], row[0] or "")
        ):
            self._numbers[name or ""] = number = roster.number(name or "")
            self.sizes[number] += count

    def require_clear_range(self, name: str, given: object) -> None:
        """Spark keeps no zone with a time, so a range without offsets could mean the session's zone or UTC."""
        ranges = [] if given is None else ranges_of(name, given)
        pairs = [own.split("..") for own in ([ranges] if isinstance(ranges, str) else ranges) if ".." in own]
        texts = [bound.strip() for pair in pairs for bound in pair if bound]
        zone = local_zone(self._frame)
        if zone and not all(re.search(r":\d\d[\d.]* ?(Z|[+-]\d\d(:?\d\d)?)$", text) for text in texts):
            raise InputError(
                f"The `{name}` range could be in UTC or in the session's zone, {zone}. "
                "Give its times with offsets, such as 2024-03-01T00:00+01:00."
            )

    def rows_of(self, number: int) -> pa.Table:
        spellings = [name for name, own in self._numbers.items() if own == number]
        return self.layout.unpack(self._frame.where(self._name.isin(spellings)).drop(self._place).toArrow())

    def by_asset(self, tasks: int) -> GroupedData:
        keyed = numbered(self._frame, sql.coalesce(self._name, sql.lit("")), self._numbers, "key")
        return by_key(keyed.drop(self._place), tasks)

    def tasks(self) -> int:
        """Spark would size them by their bytes, which are few for the time that fitting takes."""
        cores = self._frame.sparkSession.sparkContext.defaultParallelism
        return max(1, min(len(self.sizes), max(_TASKS_PER_CORE * cores, self.sizes.total() // _ROWS_PER_TASK)))
