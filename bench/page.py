"""Keep the measured parts of docs/benchmarks.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/benchmarks.md"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *others = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *others])


def publish(part: str, text: str, write: bool) -> None:
    """Prints the text. If asked, also puts it between the page's two comments that name the part."""
    print(text, end="\n\n", flush=True)
    if not write:
        return
    start, end = f"<!-- {part} -->", f"<!-- end of {part} -->"
    page, count = re.subn(f"{start}.*?{end}", lambda _: f"{start}\n{text}\n{end}", PAGE.read_text(), flags=re.DOTALL)
    if count != 1:
        raise RuntimeError(f"{PAGE} needs one {start} and one {end}")
    PAGE.write_text(page)
