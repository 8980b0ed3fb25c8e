"""Times a run on a year of one-minute rows with 50 sensors, and a watch of it row by row beside PyOD."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from file_to_report import measure
from pyod.models.hbos import HBOS

ROWS, SENSORS, WATCHED_ROWS = 525_600, 48, 30_000


def machine() -> pd.DataFrame:
    """Its sensors follow a speed, with lags, and the weather. It stops for two hours in every three days."""
    draw, minute = np.random.default_rng(0), np.arange(ROWS)
    load = np.repeat(draw.uniform(0.6, 1, ROWS // 240), 240) * (minute % 4320 >= 120)
    weather = 10 - 9 * np.cos(minute * 2 * np.pi / ROWS) - 4 * np.cos(minute * 2 * np.pi / 1440)
    columns = {"time": pd.date_range("2023-01-01", periods=ROWS, freq="min")}
    columns["Speed"] = load * draw.normal(1500, 2, ROWS)
    columns["Outdoor temp"] = weather + draw.normal(0, 0.1, ROWS)
    for sensor in range(SENSORS):
        lagged = pd.Series(load ** (1 + sensor % 3)).ewm(span=1 + 4 * sensor).mean().to_numpy()
        columns[f"Sensor {sensor}"] = 40 * lagged + sensor % 2 * weather + draw.normal(0, 0.3, ROWS)
    return pd.DataFrame(columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, help="programs to compare, such as build/andon")
    builds = [build.resolve() for build in parser.parse_args().builds]
    frame = machine()
    numbers = frame.iloc[:, 1:].to_numpy()
    peer = HBOS().fit(numbers[:5000])
    peer.decision_function(numbers[:1])
    start = time.perf_counter()
    for row in range(500):
        peer.decision_function(numbers[row : row + 1])
    peer_rate = 500 / (time.perf_counter() - start)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        frame.to_csv("year.csv", index=False, float_format="%.2f")
        frame[-WATCHED_ROWS:].to_csv("live.csv", index=False, float_format="%.2f")
        for build in builds:
            for name, split in (("no healthy rows", ()), ("half healthy", ("--healthy", str(ROWS // 2)))):
                usage = measure([build, "run", "year.csv", *split, "--no-memory", "--out", "run"], 1)
                print(f"{build}, {name}: {usage}", flush=True)
            measure(
                [build, "run", "live.csv", "--healthy", "20000", "--method", "hbos", "--no-memory", "--out", "fit"], 1
            )
            watch = ["watch", "fit/model.andon", "live.csv", "--once", "--batch", "1", "--threads", "1", "--afresh"]
            rate = WATCHED_ROWS / measure([build, *watch, "--state", f"state{builds.index(build)}"], 1).seconds
            print(f"{build}, watch: {rate:.0f} rows a second, {rate / peer_rate:.1f} times PyOD's HBOS", flush=True)


if __name__ == "__main__":
    main()
