"""Keep the measured parts of the manual."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

PAGES = Path(__file__).resolve().parent.parent / "docs/reference/benchmarks"
Figures = dict[str, Any]


def kept(keep: Path | None, name: str, measure: Callable[[], Figures]) -> Figures:
    file = keep / f"{name}.json" if keep else None
    figures: Figures = json.loads(file.read_text()) if file and file.exists() else measure()
    if file:
        file.write_text(json.dumps(figures))
    print(name, figures, file=sys.stderr, flush=True)
    return figures


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *others = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *others])


def publish(part: str, text: str, write: bool) -> None:
    """Prints the text. If asked, also puts it between the two comments that name the part, on their page."""
    print(text, end="\n\n", flush=True)
    if not write:
        return
    start, end = f"<!-- {part} -->", f"<!-- end of {part} -->"
    block = re.compile(f"{start}.*?{end}", re.DOTALL)
    pages = [page for page in PAGES.glob("*.md") for _ in block.finditer(page.read_text())]
    if len(pages) != 1:
        raise RuntimeError(f"The pages in {PAGES} need one {start} and one {end}")
    pages[0].write_text(block.sub(lambda _: f"{start}\n{text}\n{end}", pages[0].read_text()))
