import json
import os
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from andon import _core
from andon._errors import Error, warn
from andon._option_types import Data, Options, PathLike, ScoreOptions
from andon._options import call_of, require_known
from andon._table import Table, framed, table_of


class Model:
    """A fitted pipeline, as `model.andon` holds it. It pickles, and threads may share it."""

    def __init__(self, core: _core.Model) -> None:
        self._core = core

    @classmethod
    def load(cls, path: PathLike, *, weights: PathLike | None = None, offline: bool = False) -> Self:
        """Open a `model.andon`. A model of images may need `weights`."""
        file = os.fsencode(os.path.expanduser(path))
        fields, _ = call_of(weights=weights, offline=offline)
        return cls(_core.Model(_core.Model.read(file), file.decode(errors="replace"), fields))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Open what `to_bytes` gave, which is the content of a `model.andon`."""
        return cls(_core.Model(bytes(memoryview(data)), "The model", "{}"))

    def to_bytes(self) -> bytes:
        return self._core.to_bytes()

    def save(self, path: PathLike) -> None:
        """Write a file that `andon score` and `andon watch` take."""
        self._core.write(os.fsencode(os.path.expanduser(path)))

    @property
    def kind(self) -> str:
        """table, series, graph, image, waveform or cycle."""
        return self._core.kind()

    def score(self, data: Data, *, out: PathLike | None = None, **options: Unpack[ScoreOptions]) -> "Result":
        """As `andon score`. Columns go by name, and a series starts afresh with each call."""
        require_known(options, ScoreOptions.__annotations__)
        result = Result(self._core.score(*call_of(data=data, out=out, **options)), self)
        warn(result.warnings)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<andon.Model, kind {self.kind}>"


class Result:
    """What a run or `Model.score` found. In a notebook it shows as its report.

    A table that does not apply, such as the events of rows that are no series, is empty.
    """

    def __init__(self, outcome: _core.Outcome, scored_by: Model | None = None) -> None:
        self._outcome = outcome
        self._scored_by = scored_by
        self._columns = outcome.tables()
        #: The verdict in a few sentences.
        self.summary: str = outcome.summary()
        #: Whether a series has a case of a fault, or other data has more or higher alarms than chance explains.
        self.found: bool = outcome.found
        #: Whether nothing was found and everything could be judged. Test this, and not `found`, to pass the data.
        self.clear: bool = outcome.clear
        self.warnings: list[str] = outcome.warnings()

    def _table(self, name: str) -> Table:
        return table_of(self._columns.get(name, []))

    @cached_property
    def table(self) -> Table:
        """Of each item: `row` (its place in the input, from 0), any `id` and `time`, `score`, `alarm`, `cause`."""
        return self._table("scores")

    @property
    def scores(self) -> NDArray[np.float64]:
        """-log10 of the chance that healthy data scores as high; NaN for an item that could not be judged."""
        return self.table["score"] if self.table else np.empty(0)

    @property
    def alarms(self) -> NDArray[np.bool_]:
        return self.table["alarm"] if self.table else np.empty(0, bool)

    @cached_property
    def cases(self) -> Table:
        """What a person should look into, as `cases.csv` but with rows counted from 0."""
        return self._table("cases")

    @cached_property
    def expected(self) -> Table:
        """With `expected_values`, as `expected.csv`."""
        return self._table("expected")

    @cached_property
    def events(self) -> Table:
        """Of a series, as `events.csv` but with rows counted from 0."""
        return self._table("events")

    @cached_property
    def predictions(self) -> Table:
        """With `target`."""
        return self._table("predictions")

    @cached_property
    def forecast(self) -> Table:
        """With `forecast`."""
        return self._table("forecast")

    @cached_property
    def defects(self) -> Table:
        """The boxes in images that alarm."""
        return self._table("defects")

    @cached_property
    def model(self) -> Model:
        core = self._outcome.model()
        model = self._scored_by or (core and Model(core))
        if not model:
            raise Error("The scores came from generated code, so there is no model.")
        return model

    @cached_property
    def record(self) -> dict[str, Any]:
        """The content of `run.json` or `score.json`, such as `plan` and `metrics`."""
        return dict(json.loads(self._outcome.json()))

    @cached_property
    def report(self) -> str:
        """The content of `report.html`."""
        return self._outcome.report()

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return framed(self.report)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("A Result does not pickle. Its model, its tables and its record do.")


def run(data: Data, task: str = "", *, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Plan, fit and score, as `andon run` does.

    `data` is a path, a NumPy array, a dict of columns, or a pandas, Polars or Arrow table. `task` is a sentence on the
    equipment. Say what is healthy with `healthy=2000`, with `healthy=("2024-03-01", "2024-03-04")`, or by giving the
    rows to score as `test`. `andon.Options` lists the rest. The command's files are written only if `out` is given.
    """
    if "group_by" in options:
        raise TypeError("group_by makes a fleet. Call andon.run_fleet.")
    require_known(options, Options.__annotations__)
    result = Result(_core.run(*call_of(data=data, task=task, out=out, **options)))
    warn(result.warnings)
    return result
