"""Time whole runs, from a CSV file to a report, beside PyOD."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from page import publish, table

BENCH = Path(__file__).resolve().parent
Command = list[str | Path]


@dataclass
class Usage:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def write_plant_file(path: Path, kind: str, rows: int, columns: int, seed: int, faulty: bool = True) -> Path:
    """Sensors driven by four common factors; if faulty, with one sensor off in the last 1% of the rows."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(rows, 4))
    if kind == "series":
        factors[0] /= 5
        factors = 5 * pd.DataFrame(factors).ewm(alpha=0.1, adjust=False).mean().to_numpy()
    values = 50 + factors @ np.random.default_rng(0).normal(size=(4, columns)) + random.normal(size=(rows, columns))
    if faulty:
        values[-rows // 100 :, 0] += 10
    frame = pd.DataFrame(values, columns=[f"sensor_{j}" for j in range(columns)]).round(4)
    if kind == "series":
        frame.insert(0, "time", pd.date_range("2024-01-01", periods=rows, freq="s"))
    frame.to_csv(path, index=False)
    return path


def measure(command: Command, repeats: int) -> Usage:
    """The median time and the peak memory, after one run to warm the caches."""
    # A kernel forced on OpenBLAS would slow the peer.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    usages = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *command], env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        usages.append(Usage(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
    return Usage(median(usage.seconds for usage in usages[1:]), max(usage.megabytes for usage in usages))


def beside_pyod(andon: Path, work: Path, repeats: int) -> str:
    lines = []
    for kind in ("table", "series"):
        data = write_plant_file(work / "data.csv", kind, 10_000, 30, 1)
        history = write_plant_file(work / "history.csv", kind, 10_000, 30, 2, faulty=False)
        jobs: list[tuple[str, Command, Command]] = [
            ("alone", [data], [data]),
            ("with as long a history", [history, "--test", data], [history, data]),
        ]
        for name, ours, theirs in jobs:
            us = measure([andon, "run", *ours, "--no-memory", "--out", work / "out"], repeats)
            peer = measure([sys.executable, BENCH / "pyod_script.py", *theirs], repeats)
            lines.append([f"{kind}, {name}", str(us), str(peer), f"{peer.seconds / us.seconds:.1f}"])
    return table(["10,000 rows by 30 columns", "Andon", "PyOD's ADEngine", "Ratio"], lines)


def scaling(andon: Path, work: Path, repeats: int) -> str:
    lines = []
    out = work / "out"
    for kind in ("table", "series"):
        files = {rows: write_plant_file(work / f"{rows}.csv", kind, rows, 20, 3) for rows in (100_000, 1_000_000)}
        run: Command = [andon, "run", "--no-memory", "--out", out]
        jobs: dict[str, list[Command]] = {
            "`run`, alone": [[*run, file] for file in files.values()],
            "`run`, first half healthy": [[*run, file, "--healthy", str(rows // 2)] for rows, file in files.items()],
            "`score`": [[andon, "score", out / "model.andon", file, "--out", work / "s"] for file in files.values()],
        }
        for name, commands in jobs.items():
            small, large = (measure(command, repeats) for command in commands)
            lines.append([f"{kind}, {name}", str(small), str(large), f"{large.seconds / small.seconds:.1f}"])
    return table(["20 columns", "100,000 rows", "1,000,000 rows", "Ratio of times"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--andon", type=Path, default=BENCH.parent / "build/andon")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        publish("whole runs", beside_pyod(options.andon, Path(folder), options.repeats), write=True)
        publish("long files", scaling(options.andon, Path(folder), options.repeats), write=True)


if __name__ == "__main__":
    main()
