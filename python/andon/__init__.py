"""Andon finds faults in plant data. Start with `andon.run`; `andon.detectors` has estimators like PyOD's."""

from andon import _core
from andon._errors import AndonWarning, Error, InputError
from andon._fleet import Fleet, run_fleet
from andon._option_types import Options, ScoreOptions
from andon._run import Model, Result, run
from andon._table import Table

__version__: str = _core.version()
__all__ = [
    "AndonWarning",
    "Error",
    "Fleet",
    "InputError",
    "Model",
    "Options",
    "Result",
    "ScoreOptions",
    "Table",
    "run",
    "run_fleet",
]

for _public in (AndonWarning, Error, Fleet, InputError, Model, Result, Table):
    _public.__module__ = __name__  # so that pickles and tracebacks name no private module
