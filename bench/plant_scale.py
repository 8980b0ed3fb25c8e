"""One service with 1,000 assets of 20 sensors, at rising rates. It needs tests/cli on $PYTHONPATH."""

import argparse
import json
import math
import os
import random
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from line_harness import Broker, until
from page import publish, table
from paho.mqtt.client import Client
from plant_harness import Hooks
from plant_harness import table as toml_table
from whole_runs import ANDON, andon

SENSORS = [f"sensor {number}" for number in range(20)]
PROBES = 10
HEALTHY_ROWS = 6000
FIRST_SECOND = 1709510400
HELD_SECONDS = 5


def row(number: int) -> dict[str, float]:
    noise = random.Random(number)
    load = math.sin(number / 97) + 0.5 * math.sin(number / 31)
    return {"time": FIRST_SECOND + number} | {
        name: round(50 + (1 + place % 5) * load + noise.gauss(0, 0.3), 3) for place, name in enumerate(SENSORS)
    }


def usage(process: "subprocess.Popen[str]") -> tuple[float, float]:
    """Gives its seconds of processor time, and its resident megabytes."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGESIZE"
    ) / 1e6


def busy_seconds() -> float:
    """Gives the processor time of the whole machine."""
    user, nice, system, _idle, _waiting, *others = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + sum(others)) / os.sysconf("SC_CLK_TCK")


class Plant:
    def __init__(self, work: Path, assets: int, stack: ExitStack) -> None:
        self.work, self.names, self.rows = work, [f"pump{number}" for number in range(assets)], 0
        (work / "healthy.jsonl").write_text("".join(json.dumps(row(number)) + "\n" for number in range(HEALTHY_ROWS)))
        andon("run", work / "healthy.jsonl", "--healthy", 5000, "--no-memory", "--out", work / "fit")
        broker = Broker(work)
        broker.start()
        stack.callback(broker.stop)
        self.hooks = stack.enter_context(Hooks())
        tables = [toml_table("sources.broker", type="mqtt", url=broker.url(""))]
        tables += [
            toml_table(f"assets.{name}", source="broker", topic=name, model="fit/model.andon") for name in self.names
        ]
        tables.append(
            toml_table(
                "receivers.probe", type="webhook", url=self.hooks.url("all"), scores=True, assets=self.names[-PROBES:]
            )
        )
        (work / "plant.toml").write_text("".join(tables))
        command: list[str | Path] = [
            ANDON,
            "serve",
            "--config",
            work / "plant.toml",
            "--state",
            work / "state",
            "--port",
            "0",
        ]
        start = time.monotonic()
        self.service = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(self.service.terminate)
        assert self.service.stdout and self.service.stdout.readline()
        until(lambda: self.count("count(rows)") == assets, 600)
        self.starting_seconds = time.monotonic() - start
        self.client = Client()
        self.client.max_inflight_messages_set(0)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        stack.callback(self.client.loop_stop)

    def count(self, expression: str) -> Any:
        with closing(sqlite3.connect(self.work / "state/line.sqlite", 60)) as database:
            return database.execute(f"SELECT {expression} FROM standings").fetchone()[0]

    def has_scored_all(self) -> bool:
        last = [score for score in self.hooks["all"][-50 * PROBES :] if score["type"] == "score"]
        newest = FIRST_SECOND + HEALTHY_ROWS + self.rows - 1
        return sum(datetime.fromisoformat(score["time"] + "Z").timestamp() == newest for score in last) == PROBES

    def stage(self, rate: int, seconds: int) -> list[str]:
        start, before, busy = time.monotonic(), usage(self.service)[0], busy_seconds()
        for turn in range(rate * seconds):
            payload = json.dumps(row(HEALTHY_ROWS + self.rows))
            self.rows += 1
            for place, name in enumerate(self.names):
                if place % 50 == 0:
                    time.sleep(max(0, start + (turn + place / len(self.names)) / rate - time.monotonic()))
                self.client.publish(name, payload, 1)
        until(self.has_scored_all, 900)
        elapsed, (after, megabytes) = time.monotonic() - start, usage(self.service)
        lag = max(0, elapsed - seconds)
        cores, all_cores = (after - before) / elapsed, (busy_seconds() - busy) / elapsed
        cells = [
            str(rate),
            str(seconds),
            f"{self.rows:,}",
            f"{cores:.2f}",
            f"{all_cores - cores:.2f}",
            f"{lag:.1f}",
            f"{megabytes:,.0f}",
        ]
        return [*cells, "Yes" if lag < HELD_SECONDS else "No"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=1000)
    parser.add_argument("--stages", default="1x60,3x120,3x120,3x120,4x40,6x40,8x30,12x30", help="each is RATExSECONDS")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, ExitStack() as stack:
        plant, stages = Plant(Path(work), options.assets, stack), []
        for stage in options.stages.split(","):
            stages.append(plant.stage(*map(int, stage.split("x"))))
            print(stages[-1], flush=True)
            if [stage[-1] for stage in stages[-2:]] == ["No", "No"]:
                break
        with suppress(AssertionError):  # a watch stores its count only now and then
            until(lambda: plant.count("sum(rows)") == plant.rows * options.assets, 120)
        header = [
            "Rows a second for each asset",
            "Seconds",
            "Rows of each so far",
            "Cores used",
            "Cores used by all else",
            "Seconds behind at the end",
            "Resident MB",
            "Held",
        ]
        words = (
            f"The {options.assets:,} watches first start in {plant.starting_seconds:.0f} s. "
            f"Of {plant.rows * options.assets:,} rows sent, {plant.count('sum(rows)'):,} were scored."
        )
    publish("plant scale", f"{table(header, stages)}\n\n{words}", options.write)


if __name__ == "__main__":
    main()
