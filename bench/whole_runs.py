"""Runs the built program on a labelled set, as a user would."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from page import Figures
from public_sets import LabelledSet

ANDON = Path(__file__).resolve().parent.parent / "build/andon"


def andon(*arguments: object) -> str:
    return subprocess.run([ANDON, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def judge_without(group: str, file: Path, *options: object) -> Path:
    if not file.exists():
        andon("judge", "train", "--no-memory", "--without", group, "--out", file, *options)
    return file


def whole_run(entry: LabelledSet, *options: object) -> Figures:
    """Its run.json with `seconds` added, or only that if it did not end in a report."""
    command: list[str] = [str(ANDON), "run", entry["data"], "--no-memory", *map(str, options)]
    for option in ("test", "edges", "label", "kind", "task"):
        command += [f"--{option}", entry[option]] if option in entry else []
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        done = subprocess.run([*command, "--out", out], capture_output=True)
        figures = {"seconds": time.perf_counter() - start}
        if done.returncode == 0 and Path(out, "report.html").exists():
            figures |= json.loads(Path(out, "run.json").read_text())
    return figures
