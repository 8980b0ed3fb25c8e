"""A call's options, checked and turned into the core's fields."""

import difflib
import json
import math
import numbers
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from andon._errors import InputError, warn
from andon._frames import Frame, columns_of
from andon._option_types import TYPES, Data
from andon._parquet import files_in, is_parquet, read_parquet


def _expect(name: str, value: object, kinds: Any, wanted: str) -> None:
    if not isinstance(value, kinds) or (isinstance(value, bool) and wanted != "True or False"):
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}.")


def _text(name: str, value: Any) -> str:
    _expect(name, value, str, "a str")
    return str(value)


def _path(name: str, value: Any) -> str:
    _expect(name, value, str | os.PathLike, "a path")
    return os.path.expanduser(os.fsdecode(value))


def _column(name: str, value: Any) -> str:
    """A table made of an array has numbers for names."""
    _expect(name, value, str | numbers.Integral, "a column's name")
    return str(value)


def _columns(name: str, value: Any) -> list[str]:
    many = isinstance(value, Collection) and not isinstance(value, str | bytes)
    return [_column(name, own) for own in (value if many else [value])]


def _count(name: str, value: Any) -> int:
    _expect(name, value, numbers.Integral, "an int")
    if not 0 <= value < 2**64:
        raise InputError(f"'{name}' is out of range. Give a whole number that is not negative.")
    return int(value)


def _number(name: str, value: Any) -> float:
    _expect(name, value, numbers.Real, "a number")
    if not math.isfinite(value):
        raise InputError(f"{name} is {value}. Give a finite number.")
    return float(value)


def _flag(name: str, value: Any) -> bool:
    _expect(name, value, bool | np.bool_, "True or False")
    return bool(value)


def _is_pair(value: object) -> bool:
    """Two bounds, as against two ranges."""
    if not isinstance(value, tuple | list) or len(value) != 2:
        return False
    return not any(isinstance(own, tuple | list) or (isinstance(own, str) and ".." in own) for own in value)


def _range(name: str, value: Any) -> str:
    if _is_pair(value):
        return "..".join("" if bound is None else str(bound) for bound in value)
    _expect(name, value, str | numbers.Integral, "a count, 'FROM..TO', a pair of times, or a list of those")
    return str(value)


def ranges_of(name: str, value: Any) -> str | list[str]:
    if _is_pair(value) or not isinstance(value, tuple | list):
        return _range(name, value)
    # Of three bare numbers, each would be a count of the first rows, which nobody means.
    if sum(isinstance(own, numbers.Integral) for own in value) > 1:
        raise TypeError(f"{name} must be a count, 'FROM..TO', a pair of times, or a list of those, not of numbers.")
    return [_range(name, own) for own in value]


def _params(name: str, value: Any) -> dict[str, float]:
    _expect(name, value, Mapping, "a dict")
    return {str(key): _number(str(key), number) for key, number in value.items()}


def _plan(name: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return _path(name, value)
    return json.loads(json.dumps(value, default=lambda number: _number("A plan's parameter", number)))


_CONVERSIONS: dict[str, Callable[[str, Any], Any]] = {
    "flag": _flag,
    "text": _text,
    "column": _column,
    "columns": _columns,
    "rows": ranges_of,
    "count": _count,
    "number": _number,
    "path": _path,
    "params": _params,
    "plan": _plan,
}


def require_known(options: Mapping[str, Any], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            alike = difflib.get_close_matches(name, known, 1)
            advice = f"Did you mean '{alike[0]}'?" if alike else f"There are {', '.join(sorted(known))}."
            raise TypeError(f"There is no option '{name}'. {advice}")


def _source(data: Data, role: str, grouped: bool) -> tuple[str, Frame | None]:
    """The name by which the core knows the data, and the data itself unless the core can read that file."""
    if not isinstance(data, str | os.PathLike):
        return f"<{role}>", (False, columns_of(data))
    path = _path(role, data)
    if not is_parquet(Path(path)):
        return path, None
    if not grouped and (count := len(files_in(Path(path)))) > 1:
        warn([f"{path}: its {count} files are read as one table. If each is an asset, call andon.run_fleet."])
    return path, (False, columns_of(read_parquet(Path(path))))


def call_of(frames: dict[str, Frame] | None = None, **options: Any) -> tuple[str, dict[str, Frame]]:
    """The fields as JSON, and the tables that they name. An option that is None is not given."""
    fields: dict[str, Any] = {}
    frames = dict(frames or {})
    for name, value in options.items():
        if value is None and name != "data":
            continue
        if name == "shared":
            fields[name] = value
        elif TYPES[name] == "source":
            fields[name], frame = _source(value, name, grouped=options.get("group_by") is not None)
            if frame is not None:
                frames[fields[name]] = frame
        else:
            fields[name] = _CONVERSIONS[TYPES[name]](name, value)
    text = json.dumps(fields, ensure_ascii=False)
    if "\\u0000" in text or text.encode(errors="ignore").decode() != text:
        raise InputError("A path or an option holds a zero byte, or text that is not UTF-8. Rename it.")
    return text, frames
