"""A generated fleet: its time beside one asset's, its memory, its ranking, and the same on Spark."""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from page import publish, table
from pyspark.sql import SparkSession

import andon.spark

ROOT = Path(__file__).resolve().parent.parent
ROWS, SENSORS, HEALTHY, FAULTY_EVERY, SAMPLED = 10_000, 10, 5_000, 20, 20
TASK = "Cooling water pumps"
QUIET = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
CORES = len(os.sched_getaffinity(0))


def asset_rows(number: int) -> pa.Table:
    """Sensors that follow two slow loads. In every twentieth asset one of them shifts for 300 rows."""
    random = np.random.default_rng(number)
    loads = np.apply_along_axis(np.convolve, 0, random.normal(size=(ROWS + 59, 2)), np.hanning(60) / 4.7, "valid")
    readings = loads @ random.normal(size=(2, SENSORS)) + 0.3 * random.normal(size=(ROWS, SENSORS))
    if number % FAULTY_EVERY == FAULTY_EVERY - 1:
        start = random.integers(HEALTHY, ROWS - 300)
        readings[start : start + 300, random.integers(SENSORS)] += 2
    times = np.datetime64("2024-03-01T00:00:00") + 60 * np.arange(ROWS)
    sensors = {f"sensor_{j + 1}": (50 + readings[:, j]).round(3) for j in range(SENSORS)}
    return pa.table({"asset": [f"pump-{number:04}"] * ROWS, "time": times, **sensors})


def write_fleet(folder: Path, assets: int) -> None:
    (folder / "files").mkdir()
    schema = asset_rows(0).schema
    with (
        pyarrow.csv.CSVWriter(folder / "fleet.csv", schema) as text,
        pyarrow.parquet.ParquetWriter(folder / "fleet.parquet", schema) as parquet,
    ):
        for number in range(assets):
            rows = asset_rows(number)
            text.write(rows)
            parquet.write(rows)
            pyarrow.csv.write_csv(rows.drop_columns("asset"), folder / "files" / f"pump-{number:04}.csv")


def run_andon(data: Path, out: Path, *options: str) -> tuple[float, float]:
    """Seconds, and the peak of memory in MB."""
    command = [
        ROOT / "build/andon",
        "run",
        data,
        "--healthy",
        str(HEALTHY),
        "--task",
        TASK,
        "--no-memory",
        "--out",
        out,
    ]
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, command), *options], check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def on_spark(folder: Path) -> tuple[float, float]:
    """Seconds to start a session, and to run in it. The scores must be those of the local run."""
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    with subprocess.Popen(
        [ROOT / "scripts/spark-cluster", sys.executable], stdout=subprocess.PIPE, text=True
    ) as cluster:
        try:
            assert cluster.stdout
            url = cluster.stdout.readline().split()[0]
            start = time.perf_counter()
            with SparkSession.builder.master(url).config(map=QUIET).getOrCreate():
                started = time.perf_counter()
                andon.spark.run(
                    folder / "fleet.parquet",
                    TASK,
                    group_by="asset",
                    healthy=HEALTHY,
                    no_memory=True,
                    out=folder / "spark",
                )
                seconds = time.perf_counter() - started
        finally:
            cluster.terminate()
    assets = pyarrow.parquet.read_table(folder / "spark", columns=["asset", "score_rows"]).sort_by("asset")
    ordered = assets["score_rows"].combine_chunks().flatten().field("score").to_numpy()
    local = [
        pyarrow.csv.read_csv(file)["score"].to_numpy() for file in sorted(folder.glob("grouped/assets/*/scores.csv"))
    ]
    np.testing.assert_allclose(ordered, np.concatenate(local), rtol=1e-4, atol=1e-6)
    return started - start, seconds


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def ranking_in_words(file: Path) -> str:
    with file.open() as lines:
        ranked = [
            (int(row["asset"][5:]) % FAULTY_EVERY == FAULTY_EVERY - 1, row["status"]) for row in csv.DictReader(lines)
        ]
    faulty = sum(own for own, _ in ranked)
    found = [own for own, status in ranked if status in ("ongoing", "found")]
    return (
        f"Of the {faulty} faulty assets {sum(found)} are found, and {sum(own for own, _ in ranked[:faulty])} are among "
        f"the first {faulty} ranks. Of the {len(ranked) - faulty} healthy ones, "
        f"the number found is {len(found) - sum(found)}."
    )


def measure(folder: Path, assets: int) -> str:
    write_fleet(folder, assets)
    sample = sorted((folder / "files").iterdir())[:SAMPLED]
    alone = [run_andon(file, folder / "one", "--threads", "1") for file in sample]
    one = mean(seconds for seconds, _ in alone)
    ideal = assets * one / CORES
    runs = {"A folder of files": run_andon(folder / "files", folder / "from-files")}
    shutil.rmtree(folder / "from-files")
    runs["One file, `--group-by`"] = local, _ = run_andon(
        folder / "fleet.csv", folder / "grouped", "--group-by", "asset"
    )
    runs["The same again, resumed"] = run_andon(folder / "fleet.csv", folder / "grouped", "--group-by", "asset")
    session, spark = on_spark(folder)
    lines = [["One asset, one thread", f"{one:.2f}", "", f"{max(memory for _, memory in alone):.0f}"]]
    lines += [
        [name, f"{seconds:.0f}", f"{seconds / ideal:.2f}", f"{memory:.0f}"] for name, (seconds, memory) in runs.items()
    ]
    lines.append(["Spark, from Parquet", f"{spark:.0f}", f"{spark / ideal:.2f}", ""])
    read = (folder / "fleet.parquet").stat().st_size / 1e6 / assets
    written, written_locally = (megabytes(folder / out) / assets for out in ("spark", "grouped"))
    return (
        f"{table([f'{assets:,} assets on {CORES} cores', 'Seconds', 'Over the ideal', 'Peak MB'], lines)}\n\n"
        f"Spark takes {spark / local:.2f} times as long as `--group-by`, or {(session + spark) / local:.2f} with the "
        f"{session:.0f} s of starting a session, and gives the same scores. For each asset it "
        f"uses {CORES * spark / assets:.2f} core-seconds, reads {read:.2f} MB and writes {written:.2f} MB.\n"
        f"The local run writes {written_locally:.2f} MB for each.\n{ranking_in_words(folder / 'grouped/fleet.csv')}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=1000)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        publish("fleet", measure(Path(folder), arguments.assets), arguments.write)


if __name__ == "__main__":
    main()
