import warnings
from collections.abc import Iterable
from pathlib import Path
from sys import _getframe


class Error(Exception):
    """Andon cannot go on. The message is the command line's, and names the cause and the remedy."""


class InputError(Error, ValueError):
    """The data, an option, a plan or a model is at fault."""


class AndonWarning(UserWarning):
    """Something was guessed, skipped or repaired."""


def warn(texts: Iterable[str]) -> None:
    """Points at the caller's line, outside this package."""
    level = 1
    while Path(_getframe(level - 1).f_code.co_filename).parent == Path(__file__).parent and _getframe(level - 1).f_back:
        level += 1
    for text in texts:
        warnings.warn(text, AndonWarning, stacklevel=level)
