"""Fleets and large tables on Apache Spark. Every worker needs this package, and PyArrow."""

import json
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema

import andon
from andon import _core
from andon._errors import InputError, warn
from andon._options import Options, PathLike, require_known
from andon._table import framed

__all__ = ["Fleet", "run", "score"]

_LEADERS_TRIED = 5
_NO_BUDGET = 1e9  # seconds
_ROWS_PER_TASK = 2_000_000
_TASKS_PER_CORE = 8
_STATUSES = ("ongoing", "found", "broken", "check", "clear")
_PLANNING = {"method", "params", "top", "judge", "llm", "llm_url", "llm_model", "llm_config", "references"}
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
_ADDED = pa.schema([("score", pa.float64()), ("alarm", pa.bool_()), ("cause", pa.string())])


@dataclass(frozen=True)
class _Layout:
    """How rows travel: their columns by place, since Spark takes a dot in a name for a path, then what orders them."""

    names: Sequence[str]
    order: Sequence[str]

    def unpack(self, rows: pa.Table) -> pa.Table:
        ordered = rows.sort_by([(name, "ascending") for name in self.order]) if self.order else rows
        return ordered.select(range(len(self.names))).rename_columns(self.names)


def _packed(data: DataFrame | PathLike, group_by: str | None, ordered: bool = True) -> tuple[DataFrame, _Layout]:
    """With `group_by`, the rows gain the `key` of their asset."""
    if isinstance(data, DataFrame):
        frame, order = data, [sql.monotonically_increasing_id()]
    elif isinstance(data, str | os.PathLike):
        frame = SparkSession.active().read.parquet(os.fspath(data))
        order = [sql.col("_metadata.file_path"), sql.col("_metadata.row_index")]
    else:
        raise TypeError(
            f"Data cannot be a {type(data).__name__}. Give a Spark DataFrame, or the path of Parquet files."
        )
    layout = _Layout(frame.columns, [f"order_{i}" for i in range(len(order) if ordered else 0)])
    places = [f"c{i}" for i in range(len(layout.names))]
    frame = frame.select("*", *order[: len(layout.order)]).toDF(*places, *layout.order)
    if group_by is None:
        return frame, layout
    return frame.withColumn("key", _key(places[_place(layout.names, group_by)])), layout


def _key(column: str) -> Any:
    return sql.lower(sql.trim(sql.coalesce(sql.col(column).cast("string"), sql.lit(""))))


def _place(names: Sequence[str], group_by: str) -> int:
    folded = [_core.fold(name) for name in names]
    if _core.fold(group_by) not in folded:
        listed = ", ".join(f"'{name}'" for name in names[:30])
        raise InputError(f"<data>: there is no column '{group_by}' for --group-by. Name one of its columns: {listed}.")
    return folded.index(_core.fold(group_by))


def _asset_rows(rows: pa.Table, layout: _Layout, group_by: str) -> tuple[str, pa.Table]:
    """The asset's name as first spelled, and its rows without it."""
    table = layout.unpack(rows)
    place = _place(layout.names, group_by)
    name = table.column(place)[0].as_py() if len(table) else None
    return "" if name is None else str(name).strip(), table.remove_column(place)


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
    """One row to an asset. Parquet has no place for a table without columns, such as the events of a table."""
    nested = {"score_rows": scores, "event_rows": events if len(events) else pa.schema([("start_row", pa.int64())])}
    return pa.schema([*_STANDING, *((name, pa.list_(pa.struct(schema))) for name, schema in nested.items())])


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


def _spread(frame: DataFrame, assets: int, rows: int) -> int:
    """Spark would size its tasks by their bytes, which are few for the time that fitting takes."""
    cores = frame.sparkSession.sparkContext.defaultParallelism
    return max(1, min(assets, max(_TASKS_PER_CORE * cores, rows // _ROWS_PER_TASK)))


def _save(results: DataFrame, out: PathLike, mode: str, group_by: str, plans: Any) -> "Fleet":
    folder = os.fspath(out)
    results.persist(StorageLevel.DISK_ONLY)
    try:
        assets = results.drop("score_rows", "event_rows")
        assets.withMetadata("asset", {"group_by": group_by, "plans": json.dumps(plans)}).write.parquet(
            f"{folder}/assets", mode
        )
        results.select("asset", sql.inline("score_rows")).write.parquet(f"{folder}/scores", mode)
        results.select("asset", sql.inline("event_rows")).write.parquet(f"{folder}/events", mode)
    finally:
        results.unpersist()
    return Fleet(out)


class Fleet:
    """The Parquet tables that `run` or `Fleet.score` wrote under `folder`. In a notebook it shows as its report."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = os.fspath(folder)
        read = SparkSession.active().read
        self._assets = read.parquet(f"{self.folder}/assets")
        self._notes = self._assets.schema["asset"].metadata
        #: A row for each scored row: `asset`, then the columns of `andon.Result.table`.
        self.scores: DataFrame = read.parquet(f"{self.folder}/scores")
        self.events: DataFrame = read.parquet(f"{self.folder}/events")

    @property
    def assets(self) -> DataFrame:
        """A row for each, with its `model`. Those most in need of attention come first."""
        status = sql.array_position(sql.lit(list(_STATUSES)), sql.col("status"))
        share = sql.try_divide("alarms", "rows")
        return self._assets.orderBy(status, share.desc(), sql.col("peak_score").desc(), "asset")

    def model(self, asset: str | int) -> andon.Model:
        """That asset's own."""
        found = self._assets.where(_key("asset") == str(asset).strip().lower()).select("model").first()
        if found is None or found.model is None:
            raise InputError(f"The fleet has no model of '{asset}'. `assets` lists the names.")
        return andon.Model.from_bytes(found.model)

    def score(self, data: DataFrame | PathLike, *, out: PathLike, mode: str = "error") -> "Fleet":
        """Score each asset's new rows with its own model, and rank them again."""
        if os.fspath(out).rstrip("/") == self.folder.rstrip("/"):
            raise InputError(f"'{self.folder}' holds the fleet's models. Choose another folder with `out`.")
        group_by = self._notes["group_by"]
        rows, layout = _packed(data, group_by)
        schema = _result_schema(
            *(frame.drop("asset").limit(0).toArrow().schema for frame in (self.scores, self.events))
        )

        def score_asset(own: pa.Table, models: pa.Table) -> pa.Table:
            name, table = _asset_rows(own, layout, group_by)

            def work() -> andon.Result:
                if not len(models) or not len(table):
                    raise InputError("It has no rows in this data." if len(models) else "The fleet has no model of it.")
                return andon.Model.from_bytes(models["model"][0].as_py()).score(table, threads=1)

            return _outcome(models["asset"][0].as_py() if len(models) else name, schema, work)

        models = self._assets.where("model is not null").select("asset", "model", _key("asset").alias("key"))
        results = (
            rows.groupBy("key").cogroup(models.groupBy("key")).applyInArrow(score_asset, from_arrow_schema(schema))
        )
        return _save(results, out, mode, group_by, [])

    @cached_property
    def _description(self) -> tuple[str, str]:
        assets = self._assets.drop("model", "warning_texts").toArrow().to_pylist()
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
    """As `andon.run_fleet`, from a DataFrame or Parquet files to the Parquet tables `assets`, `scores` and `events`.

    The driver plans on the largest asset, and each task then fits whole assets. `mode` is Spark's, such as "overwrite".
    """
    require_known(options, Options.__annotations__.keys() - {"target", "forecast", "edges"})
    given: dict[str, Any] = dict(options)
    rows, layout = _packed(data, group_by)
    test = given.pop("test", None)
    test_rows, test_layout = (None, layout) if test is None else _packed(test, group_by)

    def fit(own: pa.Table, scored: pa.Table | None, settings: dict[str, Any]) -> tuple[str, Callable[[], andon.Result]]:
        name, history = _asset_rows(own, layout, group_by)
        test_name, new = ("", None) if scored is None else _asset_rows(scored, test_layout, group_by)

        def work() -> andon.Result:
            if not len(history):
                raise InputError("It is in --test, and has no healthy history to learn from.")
            if new is not None and not len(new):
                raise InputError("It has no rows in --test.")
            return andon.run(history, task, test=new, **settings)

        return name or test_name, work

    sizes = rows.groupBy("key").count().toArrow().sort_by([("count", "descending"), ("key", "ascending")])
    keys = [key for key in sizes["key"].to_pylist() if key]
    failures = []
    for key in keys[:_LEADERS_TRIED]:
        own, scored = (
            None if frame is None else frame.where(sql.col("key") == key).toArrow() for frame in (rows, test_rows)
        )
        leader, work = fit(own, scored, given)
        try:
            with warnings.catch_warnings(action="ignore", category=andon.AndonWarning):
                planned = work()
            break
        except InputError as error:
            failures.append(error)
    else:
        raise failures[0] if failures else InputError(f"<data>: no row names an asset in '{group_by}'.")

    plans = planned.record["plan"]
    following = {name: value for name, value in given.items() if name not in _PLANNING}
    following |= {
        "plan": plans,
        "kind": planned.model.kind,
        "budget": _NO_BUDGET,
        "no_memory": True,
        "threads": given.get("threads", 1),
    }
    schema = _result_schema(_arrow_table(planned.table).schema, _arrow_table(planned.events).schema)

    def fit_asset(own: pa.Table, scored: pa.Table | None) -> pa.Table:
        name, work = fit(own, scored, following)
        return _outcome(name, schema, work, planned_on=leader)

    tasks = _spread(rows, len(sizes), int(sizes["count"].to_numpy().sum()))
    groups = rows.repartition(tasks, "key").groupBy("key")
    if test_rows is None:
        results = groups.applyInArrow(lambda own: fit_asset(own, None), from_arrow_schema(schema))
    else:
        results = groups.cogroup(test_rows.repartition(tasks, "key").groupBy("key")).applyInArrow(
            fit_asset, from_arrow_schema(schema)
        )
    fleet = _save(results, out, mode, group_by, [{"planned_on": leader, "assets": len(keys), "plan": plans}])
    broken = fleet._assets.where("status = 'broken'").count()
    warn([f"{broken} of the assets could not be judged. `assets` says why."] if broken else [])
    return fleet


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
    rows, layout = _packed(data, group_by, ordered=series)
    if taken := [name for name in layout.names if name.lower() in _ADDED.names]:
        raise InputError(f"<data>: there is a column '{taken[0]}' already. Rename it.")
    places = [f"c{i}" for i in range(len(layout.names))]
    rate: Any = false_alarm_rate

    def scored(loaded: andon.Model, own: pa.Table) -> pa.Table:
        table = layout.unpack(own)
        readings = table if group_by is None else table.remove_column(_place(layout.names, group_by))
        found = loaded.score(readings, false_alarm_rate=rate, threads=1).table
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
    schema = type(schema)([*schema, *from_arrow_schema(_ADDED)])
    if series:
        results = rows.groupBy([] if group_by is None else ["key"]).applyInArrow(score_series, schema)
    else:
        results = rows.mapInArrow(score_batches, schema)
    return results.toDF(*layout.names, *_ADDED.names)
