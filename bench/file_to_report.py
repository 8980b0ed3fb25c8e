"""Time whole runs, from a CSV file to a report, beside PyOD. Prints the Markdown tables of docs/benchmarks.md."""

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

BENCH = Path(__file__).resolve().parent
Command = list[str | Path]


@dataclass
class Usage:
    seconds: float
    megabytes: float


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
    table = pd.DataFrame(values, columns=[f"sensor_{j}" for j in range(columns)]).round(4)
    if kind == "series":
        table.insert(0, "time", pd.date_range("2024-01-01", periods=rows, freq="s"))
    table.to_csv(path, index=False)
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


def beside_pyod(andon: Path, work: Path, repeats: int) -> None:
    print("| 10,000 rows by 30 columns | Andon | PyOD's ADEngine | Ratio |\n|---|---|---|---|")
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
            print(
                f"| {kind}, {name} | {us.seconds:.2f} s, {us.megabytes:.0f} MB "
                f"| {peer.seconds:.2f} s, {peer.megabytes:.0f} MB | {peer.seconds / us.seconds:.1f} |",
                flush=True,
            )


def scaling(andon: Path, work: Path, repeats: int) -> None:
    print("| 20 columns | 100,000 rows | 1,000,000 rows | Ratio of times |\n|---|---|---|---|")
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
            print(
                f"| {kind}, {name} | {small.seconds:.2f} s, {small.megabytes:.0f} MB "
                f"| {large.seconds:.2f} s, {large.megabytes:.0f} MB | {large.seconds / small.seconds:.1f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--andon", type=Path, default=BENCH.parent / "build/andon")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        beside_pyod(options.andon, Path(folder), options.repeats)
        print()
        scaling(options.andon, Path(folder), options.repeats)


if __name__ == "__main__":
    main()
