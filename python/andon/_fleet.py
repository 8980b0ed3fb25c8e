import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from andon import _core
from andon._errors import InputError, warn
from andon._frames import Frame
from andon._option_types import Data, Options, PathLike, ScoreOptions
from andon._options import call_of, require_known
from andon._parquet import files_in, read_assets
from andon._run import Model
from andon._table import Table, framed

_COLUMNS = ("asset", "status", "rows", "alarms", "events", "peak_score", "cause", "last_event", "folder", "summary")
_TABLES = (".csv", ".tsv", ".dat", ".jsonl", ".xlsx", ".gz")


def _fleet_call(**options: Any) -> tuple[str, dict[str, Frame]]:
    """A folder of Parquet files, one for each asset, becomes one table with their names."""
    if options["group_by"] is None:
        for role in ("data", "test"):
            given = options.get(role)
            if isinstance(given, str | os.PathLike) and (files := files_in(Path(given).expanduser())):
                if others := sorted(own.name for own in files[0].parent.iterdir() if own.suffix.lower() in _TABLES):
                    raise InputError(f"{given} holds Parquet files and also '{others[0]}'. Give it one format.")
                options |= {role: read_assets(files, "asset's file"), "group_by": "asset's file"}
    return call_of(**options)


class Fleet:
    """The folder that a fleet's run or scoring wrote. In a notebook it shows as its report."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._fitted = self
        try:
            self._json = (self.folder / "fleet.json").read_text(encoding="utf-8")
            record = json.loads(self._json)
            #: The verdict in a few sentences.
            self.summary: str = record["summary"]
            #: As `fleet.csv`: most in need of attention first.
            self.assets: Table = Table({name: np.array([own[name] for own in record["assets"]]) for name in _COLUMNS})
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{folder} holds no fleet ({error}). Give the folder that a fleet's run wrote.") from None

    @cached_property
    def _folders(self) -> dict[str, str]:
        return {_core.group_key(own["asset"]): own["folder"] for own in self.assets if own["folder"]}

    def model(self, asset: str | int) -> Model:
        """That asset's own."""
        folder = self._fitted._folders.get(_core.group_key(str(asset)))
        if folder is None:
            raise InputError(f"The fleet has no model of '{asset}'. `assets` lists the names.")
        return Model.load(self._fitted.folder / folder / "model.andon")

    def score(
        self, data: Data, *, out: PathLike, group_by: str | None = None, **options: Unpack[ScoreOptions]
    ) -> "Fleet":
        """Score each asset's new rows with its own model, and rank them again."""
        require_known(options, ScoreOptions.__annotations__)
        warn(
            _core.score_fleet(
                os.fsencode(self._fitted.folder), *_fleet_call(data=data, out=out, group_by=group_by, **options)
            )
        )
        scored = Fleet(out)
        scored._fitted = self._fitted
        return scored

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return framed(_core.describe_fleet(self._json)[1])


def run_fleet(
    data: Data, task: str = "", *, out: PathLike, group_by: str | None = None, **options: Unpack[Options]
) -> Fleet:
    """Fit one model for each asset: each value of the column `group_by`, or each file of a folder.

    The results go into the folder `out`, and a second call goes on from what is there.
    """
    require_known(options, Options.__annotations__)
    warn(_core.run_fleet(*_fleet_call(data=data, task=task, out=out, group_by=group_by, **options)))
    return Fleet(out)
