"""What Python adds to the C++ library's time."""

import argparse
import math
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import pandas
import polars
import pyarrow
from numpy.typing import NDArray
from page import publish, table

import andon

BUILD = Path(__file__).resolve().parent.parent / "build"
ROWS, COLUMNS, REPEATS = 100_000, 10, 25
PAUSE = 0.1  # seconds, in which the threads of the side before stop spinning


def correlated(rows: int) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 4)) @ random.normal(size=(4, COLUMNS)) + 0.3 * random.normal(size=(rows, COLUMNS))


def overheads(method: str | None, folder: Path) -> list[list[str]]:
    """The two sides take turns, so that a change in the machine's load falls on both."""
    matrix = correlated(ROWS)
    matrix.T.tofile(folder / "columns")
    named = {f"column_{j + 1}": matrix[:, j].copy() for j in range(COLUMNS)}
    inputs = {
        "NumPy": matrix,
        "pandas": pandas.DataFrame(named),
        "Polars": polars.DataFrame(named),
        "Arrow": pyarrow.table(named),
    }
    options: andon.Options = {"no_memory": True, "method": method} if method else {"no_memory": True}
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in ["C++", *inputs]}
    command = [str(BUILD / "andon_library_calls"), str(folder / "columns"), str(COLUMNS), *filter(None, [method])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as library:
        assert library.stdin and library.stdout
        for _ in range(REPEATS):
            time.sleep(PAUSE)
            print(file=library.stdin, flush=True)
            running, scoring, total = map(float, library.stdout.readline().split())
            seconds["C++"].append((running, scoring))
            for name, data in inputs.items():
                time.sleep(PAUSE)
                start = time.perf_counter()
                fitted = andon.run(data, **options)
                count = len(fitted.scores)
                middle = time.perf_counter()
                scores = fitted.model.score(data).scores
                seconds[name].append((middle - start, time.perf_counter() - middle))
                assert count == ROWS and math.isclose(scores.sum(), total, rel_tol=1e-4)
    lines = []
    for step, call in enumerate(["run", "score"]):
        base, *others = (median(pair[step] for pair in own) for own in seconds.values())
        lines.append(
            [
                f"`{call}`, {method or 'automatic'}",
                f"{1000 * base:.0f} ms",
                *(f"{own / base - 1:+.0%}" for own in others),
            ]
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        lines = [line for method in (None, "iforest") for line in overheads(method, Path(folder))]
    publish("python calls", table(["Call", "C++", "NumPy", "pandas", "Polars", "Arrow"], lines), arguments.write)


if __name__ == "__main__":
    main()
