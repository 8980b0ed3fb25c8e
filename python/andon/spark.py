"""Fleets and large tables on Apache Spark. Every worker needs this package, and PyArrow."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, GroupedData, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

import andon
from andon import _core
from andon._errors import InputError, warn
from andon._frames import warn_of_zone
from andon._options import Options, PathLike, call_of, require_known
from andon._table import framed

__all__ = ["Fleet", "run", "score"]

_LEADERS_TRIED = 5
_ROWS_PER_TASK = 2_000_000
_TASKS_PER_CORE = 8
_LARGE_ROWS = {
    "parquet.block.size": 16 << 20,
    "parquet.page.size.row.check.min": 1,
}  # so that readers need little memory
_STATUSES = ("ongoing", "found", "broken", "check", "clear")
_FOR_THE_DRIVER = {"judge", "llm", "llm_url", "llm_model", "llm_config", "references"}
_STANDING = pa.schema(
    [
        *((name, pa.string()) for name in ("asset", "status", "summary", "cause", "last_event", "planned_on")),
        *((name, pa.int64()) for name in ("rows", "alarms", "events", "warnings")),
        ("peak_score", pa.float64()),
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
_ADDED = pa.schema([("score", pa.float64()), ("alarm", pa.bool_()), ("cause", pa.string())])


@dataclass(frozen=True)
class _Layout:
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
                f"<data>: there is no column '{group_by}' for --group-by. Name one of its columns: {listed}."
            )
        return folded.index(_core.fold(group_by))

    def unpack(self, rows: pa.Table) -> pa.Table:
        """In order, and with the names of those columns that came."""
        ordered = rows.sort_by([(name, "ascending") for name in self.order]) if self.order else rows
        came = {place: name for place, name in zip(self.places, self.names, strict=True) if place in rows.column_names}
        return ordered.select(list(came)).rename_columns(list(came.values()))


def _numbered(frame: DataFrame, column: Column, numbers: Mapping[str, int], name: str) -> DataFrame:
    """Adds the number of each row's text, which is cheaper to shuffle and sort."""
    lookup = pa.table({"text": pa.array(numbers.keys(), pa.string()), name: pa.array(numbers.values(), pa.int32())})
    known = sql.broadcast(frame.sparkSession.createDataFrame(lookup))
    return frame.join(known, column == known["text"]).drop("text")


def _by_key(frame: DataFrame, tasks: int) -> GroupedData:
    """From Spark 4.1 the assets are dealt out evenly, and before that by their hashes."""
    return getattr(frame, "repartitionById" if hasattr(DataFrame, "repartitionById") else "repartition")(
        tasks, "key"
    ).groupBy("key")


def _packed(data: DataFrame | PathLike, ordered: bool = True) -> tuple[DataFrame, _Layout]:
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
    for name in (name for name, kind in frame.dtypes if kind == "timestamp"):
        warn_of_zone(name, frame.sparkSession.conf.get("spark.sql.session.timeZone"))
    layout = _Layout(frame.columns, list(order) if ordered else [])
    frame = frame.select("*", *(order[name] for name in layout.order)).toDF(*layout.places, *layout.order)
    if "path" not in layout.order:
        return frame, layout
    paths = sorted(row.path for row in frame.select("path").distinct().collect())
    frame = _numbered(frame, sql.col("path"), {path: i for i, path in enumerate(paths)}, "file").drop("path")
    return frame, _Layout(layout.names, ["file", "place"])


class _Roster:
    """Numbers the assets of any tables. Names that differ only as the command's `--group-by` allows are one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        number = self._numbers.setdefault(_core.group_key(name), len(self.names))
        if number == len(self.names):
            self.names.append(name.strip())
        return number


class _Grouped:
    """A table of many assets, with their `sizes` by number."""

    def __init__(self, data: DataFrame | PathLike, group_by: str, roster: _Roster) -> None:
        self._frame, self.layout = _packed(data)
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

    def rows_of(self, number: int) -> pa.Table:
        spellings = [name for name, own in self._numbers.items() if own == number]
        return self.layout.unpack(self._frame.where(self._name.isin(spellings)).drop(self._place).toArrow())

    def by_asset(self, tasks: int) -> GroupedData:
        keyed = _numbered(self._frame, sql.coalesce(self._name, sql.lit("")), self._numbers, "key")
        return _by_key(keyed.drop(self._place), tasks)

    def tasks(self) -> int:
        """Spark would size them by their bytes, which are few for the time that fitting takes."""
        cores = self._frame.sparkSession.sparkContext.defaultParallelism
        return max(1, min(len(self.sizes), max(_TASKS_PER_CORE * cores, self.sizes.total() // _ROWS_PER_TASK)))


def _arrow_table(table: andon.Table, schema: pa.Schema | None = None) -> pa.Table:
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


def _result_schema(scores: pa.Schema, events: pa.Schema) -> pa.Schema:
    """One row to an asset. It has room for a series, even if the asset that was planned on is none."""
    nested = {
        "score_rows": scores if "time" in scores.names else scores.append(pa.field("time", _TIME)),
        "event_rows": events if len(events) else _EVENTS,
    }
    return pa.schema([*_STANDING, *((name, pa.list_(pa.struct(schema))) for name, schema in nested.items())])


def _spark_schema(schema: pa.Schema) -> Any:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _outcome(name: str, schema: pa.Schema, work: Callable[[], andon.Result], **known: Any) -> pa.Table:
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
        flat = _arrow_table(table, pa.schema(field.type.value_type))
        items = pa.StructArray.from_arrays([own.combine_chunks() for own in flat.columns], fields=list(flat.schema))
        row = row.append_column(field, pa.ListArray.from_arrays([0, len(items)], items, field.type))
    return row


def _require_room(out: PathLike, mode: str, inputs: list[str]) -> None:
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


def _save(results: DataFrame, out: PathLike, mode: str, group_by: str, plans: Any) -> "Fleet":
    noted = results.withMetadata("asset", {"group_by": group_by, "plans": json.dumps(plans)})
    noted.write.options(**_LARGE_ROWS).parquet(os.fspath(out), mode)
    fleet = Fleet(out)
    broken = fleet._table.where("status = 'broken'").count()
    warn([f"{broken} of the assets could not be judged. `assets` says why."] if broken else [])
    return fleet


class Fleet:
    """The Parquet table that `run` or `Fleet.score` wrote into `folder`. In a notebook it shows as its report."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = os.fspath(folder)
        self._table = SparkSession.active().read.parquet(self.folder)
        if "score_rows" not in self._table.columns:
            raise InputError(f"{self.folder} holds no fleet. Give the folder that andon.spark.run wrote.")
        self._notes = self._table.schema["asset"].metadata

    @property
    def assets(self) -> DataFrame:
        """A row for each, as in `fleet.csv`. Those most in need of attention come first."""
        status = sql.array_position(sql.lit(list(_STATUSES)), sql.col("status"))
        listed = self._table.drop("model", "score_rows", "event_rows")
        return listed.orderBy(status, sql.try_divide("alarms", "rows").desc(), sql.col("peak_score").desc(), "asset")

    @property
    def scores(self) -> DataFrame:
        """A row for each scored row: `asset`, then the columns of `andon.Result.table`."""
        return self._table.select("asset", sql.inline("score_rows"))

    @property
    def events(self) -> DataFrame:
        """Likewise for `andon.Result.events`."""
        return self._table.select("asset", sql.inline("event_rows"))

    @cached_property
    def _modelled(self) -> dict[str, str]:
        return {
            _core.group_key(row.asset): row.asset
            for row in self._table.where("status != 'broken'").select("asset").collect()
        }

    def model(self, asset: str | int) -> andon.Model:
        """That asset's own."""
        name = self._modelled.get(_core.group_key(str(asset)))
        if name is None:
            raise InputError(f"The fleet has no model of '{asset}'. `assets` lists the names.")
        return andon.Model.from_bytes(self._table.where(sql.col("asset") == name).select("model").collect()[0].model)

    def score(self, data: DataFrame | PathLike, *, out: PathLike, mode: str = "error") -> "Fleet":
        """Score each asset's new rows with its own model, and rank them again. The result has the models too."""
        roster = _Roster()
        numbers = {name: roster.number(name) for name in self._modelled.values()}
        rows = _Grouped(data, self._notes["group_by"], roster)
        _require_room(out, mode, rows.files + self._table.inputFiles())
        names, layout = roster.names, rows.layout
        schema = _result_schema(*(to_arrow_schema(frame.drop("asset").schema) for frame in (self.scores, self.events)))

        def score_asset(key: tuple[pa.Scalar], own: pa.Table, models: pa.Table) -> pa.Table:
            def work() -> andon.Result:
                if not len(models) or not len(own):
                    raise InputError("It has no rows in this data." if len(models) else "The fleet has no model of it.")
                return andon.Model.from_bytes(models["model"][0].as_py()).score(layout.unpack(own), threads=1)

            return _outcome(names[key[0].as_py()], schema, work)

        models = _numbered(self._table.select("asset", "model"), sql.col("asset"), numbers, "key")
        tasks = rows.tasks()
        pairs = rows.by_asset(tasks).cogroup(_by_key(models, tasks))
        return _save(pairs.applyInArrow(score_asset, _spark_schema(schema)), out, mode, self._notes["group_by"], [])

    @cached_property
    def _description(self) -> tuple[str, str]:
        assets = self.assets.drop("warning_texts").toArrow().to_pylist()
        plans = json.loads(self._notes["plans"])
        fleet = {"data": self.folder, "fitted": True, "group_by": None, "plans": plans, "assets": assets}
        return _core.describe_fleet(json.dumps(fleet))

    @property
    def summary(self) -> str:
        return self._description[0]

    @property
    def report(self) -> str:
        """The fleet's page, in HTML."""
        return self._description[1]

    def _repr_html_(self) -> str:
        return framed(self.report)


def run(
    data: DataFrame | PathLike,
    task: str = "",
    *,
    group_by: str,
    out: PathLike,
    mode: str = "error",
    **options: Unpack[Options],
) -> Fleet:
    """As `andon.run_fleet`, from a DataFrame or Parquet files to a Parquet table with a row for each asset.

    The driver plans on the largest asset, and each task then fits whole assets.
    `mode="overwrite"` replaces a fleet in `out`.
    """
    require_known(options, Options.__annotations__.keys() - {"target", "forecast", "edges"})
    given: dict[str, Any] = dict(options)
    roster = _Roster()
    rows = _Grouped(data, group_by, roster)
    tests = None if given.get("test") is None else _Grouped(given["test"], group_by, roster)
    given.pop("test", None)
    _require_room(out, mode, rows.files + (tests.files if tests else []))
    names, layout, test_layout = roster.names, rows.layout, (tests or rows).layout

    def fit(history: pa.Table, test: pa.Table | None, settings: Mapping[str, Any]) -> andon.Result:
        if not len(history):
            raise InputError("It is in --test, and has no healthy history to learn from.")
        if test is not None and not len(test):
            raise InputError("It has no rows in --test.")
        return andon.Result(_core.run(*call_of(data=history, task=task, test=test, **settings)))

    runnable = [number for number in rows.sizes if names[number] and (tests is None or number in tests.sizes)]
    failures = []
    for leader in sorted(runnable, key=lambda number: (-rows.sizes[number], names[number]))[:_LEADERS_TRIED]:
        try:
            with warnings.catch_warnings(action="ignore", category=andon.AndonWarning):
                planned = fit(rows.rows_of(leader), tests and tests.rows_of(leader), given)
            break
        except InputError as error:
            failures.append(error)
    else:
        raise (
            failures[0]
            if failures
            else InputError(f"<data>: '{group_by}' names no asset with rows to learn from and to score.")
        )

    shared = {"planned_on": names[leader], "assets": len(runnable), "plan": planned.record["plan"]}
    following = {"threads": 1} | {name: value for name, value in given.items() if name not in _FOR_THE_DRIVER}
    following |= {"shared": shared | {"kind": planned.model.kind}, "no_memory": True}
    if isinstance(given.get("plan"), str | os.PathLike):  # the workers need not have that file
        following["plan"] = shared["plan"]
    schema = _result_schema(_arrow_table(planned.table).schema, _arrow_table(planned.events).schema)

    def fit_asset(key: tuple[pa.Scalar], own: pa.Table, test: pa.Table | None) -> pa.Table:
        def work() -> andon.Result:
            return fit(layout.unpack(own), None if test is None else test_layout.unpack(test), following)

        return _outcome(names[key[0].as_py()], schema, work, planned_on=shared["planned_on"])

    groups = rows.by_asset(rows.tasks())
    if tests is None:
        results = groups.applyInArrow(lambda key, own: fit_asset(key, own, None), _spark_schema(schema))
    else:
        results = groups.cogroup(tests.by_asset(rows.tasks())).applyInArrow(fit_asset, _spark_schema(schema))
    return _save(results, out, mode, group_by, [shared])


def score(
    model: andon.Model,
    data: DataFrame | PathLike,
    *,
    group_by: str | None = None,
    false_alarm_rate: float | None = None,
) -> DataFrame:
    """The rows with `score`, `alarm` and `cause` added, from one model that is broadcast to the workers.

    A table's rows are scored where they lie. A series is scored whole by one task, or each value of `group_by` by one.
    """
    if not isinstance(model, andon.Model) or not model._core.detects() or model.kind == "graph":
        raise InputError("This takes the andon.Model of a detector, for a table or a series.")
    series = model.kind == "series"
    rows, layout = _packed(data, ordered=series)
    if taken := [name for name in layout.names if name.lower() in _ADDED.names]:
        raise InputError(f"<data>: there is a column '{taken[0]}' already. Rename it.")
    places = layout.places
    grouping = [] if group_by is None else [places[layout.place_of(group_by)]]

    def scored(loaded: andon.Model, own: pa.Table) -> pa.Table:
        table = layout.unpack(own)
        readings = table.select([i for i, place in enumerate(places) if place not in grouping])
        found = loaded.score(readings, false_alarm_rate=false_alarm_rate, threads=1).table
        if not np.array_equal(found["row"], np.arange(len(table))):
            raise InputError("<data>: it has one line per tag and time. Pivot it to a column for each sensor.")
        return pa.table([*table.columns, *_arrow_table(found, _ADDED).columns], [*places, *_ADDED.names])

    if len(sample := rows.limit(1000).toArrow()):
        scored(model, sample)  # so that errors and warnings come at once, and here
    shared = rows.sparkSession.sparkContext.broadcast(model.to_bytes())

    def score_series(own: pa.Table) -> pa.Table:
        return scored(andon.Model.from_bytes(shared.value), own)

    def score_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        loaded = andon.Model.from_bytes(shared.value)
        for batch in filter(len, batches):
            yield from scored(loaded, pa.Table.from_batches([batch])).to_batches()

    schema = rows.select(places).schema
    schema = type(schema)([*schema, *_spark_schema(_ADDED)])
    if series:
        results = rows.groupBy(grouping).applyInArrow(score_series, schema)
    else:
        results = rows.mapInArrow(score_batches, schema)
    return results.toDF(*layout.names, *_ADDED.names)
