import html
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from andon._frames import TEXT, TIME

if TYPE_CHECKING:
    import pandas

_WHOLE = {"row", "rows", "alarms", "start_row", "end_row", "x", "y", "width", "height"}
_FLAGS = {"alarm", "beyond_chance"}
_SHOWN_ROWS = 20


class Table:
    """Results in columns. `table["score"]` is an array, `len(table)` counts rows, and a loop gives each as a dict."""

    def __init__(self, columns: Mapping[str, NDArray[Any]]) -> None:
        self.columns = dict(columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({name: cells[row] for name, cells in self.columns.items()} for row in range(len(self)))

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.columns)

    def __repr__(self) -> str:
        return f"<andon.Table of {len(self):,} rows: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(_shown(cell))}</{tag}>" for cell in cells) + "</tr>"

        rows = "".join(line("td", row.values()) for row in islice(self, _SHOWN_ROWS))
        return f"<table>{line('th', self.columns)}{rows}</table><p>Rows: {len(self):,}</p>"


def _shown(cell: Any) -> str:
    if isinstance(cell, np.datetime64):
        return str(cell.item())
    return "" if cell is None or cell != cell else f"{cell:.6g}" if isinstance(cell, float) else str(cell)


def _array(name: str, kind: int, data: bytearray, texts: list[str]) -> NDArray[Any]:
    cells = np.frombuffer(data, np.float64)
    if kind == TEXT:
        return np.array([*texts, None], object)[np.nan_to_num(cells, nan=-1).astype(np.intp)]
    if kind == TIME:
        micros = np.round(cells * 1e6)
        return np.where(np.isnan(micros), np.iinfo(np.int64).min, micros).astype(np.int64).view("M8[us]")
    return cells.astype(np.int64) if name in _WHOLE else cells.astype(bool) if name in _FLAGS else cells


def table_of(columns: list[tuple[str, int, bytearray, list[str]]]) -> Table:
    return Table({column[0]: _array(*column) for column in columns})


def framed(page: str) -> str:
    """A report for a notebook, in a frame that keeps its styles and its script to itself."""
    page = page.replace('<a href="#', '<a href="about:srcdoc#')  # else these would lead into the notebook's own page
    size = "width:100%;height:760px;border:0"
    return f'<iframe sandbox="allow-scripts" style="{size}" srcdoc="{html.escape(page)}"></iframe>'
