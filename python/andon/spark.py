"""Fleets and large tables on Apache Spark. Every worker needs this package, and PyArrow."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema

import andon
from andon import _core
from andon._errors import InputError, warn
from andon._option_types import Options, PathLike
from andon._options import call_of, require_known
from andon._spark_input import Grouped, Roster, by_key, numbered, packed
from andon._spark_output import arrow_table, asset_row, require_room, result_schema, spark_schema
from andon._table import framed

__all__ = ["Fleet", "run", "score"]

_LEADERS_TRIED = 5
# So that readers need little memory.
_LARGE_ROWS = {"parquet.block.size": 16 << 20, "parquet.page.size.row.check.min": 1}
_STATUSES = ("ongoing", "found", "broken", "check", "chance", "clear")
_FOR_THE_DRIVER = {"judge", "llm", "llm_url", "llm_model", "llm_config", "references"}
_ADDED = pa.schema([("score", pa.float64()), ("alarm", pa.bool_()), ("cause", pa.string())])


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

    @cached_property
    def _revised(self) -> list[tuple[str, str, str]]:
        """The status and summary of each asset that stands otherwise in this fleet than its task found it alone."""
        judged = self._table.where("status != 'broken'").drop("model", "score_rows", "event_rows", "warning_texts")
        alone = judged.where("status != 'clear'").toArrow().to_pylist()
        together = json.loads(_core.allow_for_chance(json.dumps(alone), judged.count()))
        return [
            (new["asset"], new["status"], new["summary"])
            for old, new in zip(alone, together, strict=True)
            if new["status"] != old["status"]
        ]

    @property
    def assets(self) -> DataFrame:
        """A row for each, as in `fleet.csv`. Those most in need of attention come first."""
        status = sql.array_position(sql.lit(list(_STATUSES)), sql.col("status"))
        listed = self._table.drop("model", "score_rows", "event_rows", "margin", "all_checked")
        if self._revised:
            revised = self._table.sparkSession.createDataFrame(self._revised, "asset string, now string, why string")
            listed = (
                listed.join(sql.broadcast(revised), "asset", "left")
                .withColumns({"status": sql.coalesce("now", "status"), "summary": sql.coalesce("why", "summary")})
                .drop("now", "why")
            )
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
        roster = Roster()
        numbers = {name: roster.number(name) for name in self._modelled.values()}
        rows = Grouped(data, self._notes["group_by"], roster)
        require_room(out, mode, rows.files + self._table.inputFiles())
        names, layout = roster.names, rows.layout
        schema = result_schema(*(to_arrow_schema(frame.drop("asset").schema) for frame in (self.scores, self.events)))

        def score_asset(key: tuple[pa.Scalar], own: pa.Table, models: pa.Table) -> pa.Table:
            def work() -> andon.Result:
                if not len(models) or not len(own):
                    raise InputError("It has no rows in this data." if len(models) else "The fleet has no model of it.")
                return andon.Model.from_bytes(models["model"][0].as_py()).score(layout.unpack(own), threads=1)

            return asset_row(names[key[0].as_py()], schema, work)

        models = numbered(self._table.select("asset", "model"), sql.col("asset"), numbers, "key")
        tasks = rows.tasks()
        pairs = rows.by_asset(tasks).cogroup(by_key(models, tasks))
        return _save(pairs.applyInArrow(score_asset, spark_schema(schema)), out, mode, self._notes["group_by"], [])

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


def run(  # type: ignore[misc]  # `mode` has Spark's meaning here, and so hides the option of that name
    data: DataFrame | PathLike,
    task: str = "",
    *,
    group_by: str,
    out: PathLike,
    mode: str = "error",
    mode_column: str | None = None,
    **options: Unpack[Options],
) -> Fleet:
    """As `andon.run_fleet`, from a DataFrame or Parquet files to a Parquet table with a row for each asset.

    The driver plans on the largest asset, and each task then fits whole assets.
    `mode="overwrite"` replaces a fleet in `out`. `mode_column` is what the command calls `--mode`.
    """
    require_known(options, Options.__annotations__.keys() - {"target", "forecast", "edges", "expected_values"})
    given: dict[str, Any] = dict(options) | ({"mode": mode_column} if mode_column else {})
    roster = Roster()
    rows = Grouped(data, group_by, roster)
    for name in ("healthy", "exclude"):
        rows.require_clear_range(name, given.get(name))
    tests = None if given.get("test") is None else Grouped(given["test"], group_by, roster)
    given.pop("test", None)
    require_room(out, mode, rows.files + (tests.files if tests else []))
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
    schema = result_schema(arrow_table(planned.table).schema, arrow_table(planned.events).schema)

    def fit_asset(key: tuple[pa.Scalar], own: pa.Table, test: pa.Table | None) -> pa.Table:
        def work() -> andon.Result:
            return fit(layout.unpack(own), None if test is None else test_layout.unpack(test), following)

        return asset_row(names[key[0].as_py()], schema, work, planned_on=shared["planned_on"])

    groups = rows.by_asset(rows.tasks())
    if tests is None:
        results = groups.applyInArrow(lambda key, own: fit_asset(key, own, None), spark_schema(schema))
    else:
        results = groups.cogroup(tests.by_asset(rows.tasks())).applyInArrow(fit_asset, spark_schema(schema))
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
    rows, layout = packed(data, ordered=series)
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
        return pa.table([*table.columns, *arrow_table(found, _ADDED).columns], [*places, *_ADDED.names])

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
    schema = type(schema)([*schema, *spark_schema(_ADDED)])
    if series:
        results = rows.groupBy(grouping).applyInArrow(score_series, schema)
    else:
        results = rows.mapInArrow(score_batches, schema)
    return results.toDF(*layout.names, *_ADDED.names)
