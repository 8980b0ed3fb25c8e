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
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from line_harness import Broker, of_type, until
from page import publish, table
from paho.mqtt.client import MQTT_ERR_QUEUE_SIZE, Client
from plant_harness import Hooks
from plant_harness import table as toml_table
from whole_runs import ANDON, andon

SENSORS = [f"sensor {number}" for number in range(20)]
PROBES = 10
HEALTHY_ROWS = 6000
FIRST_SECOND = 1709510400
HELD_SECONDS = 5
TRIAL_SECONDS = 30
PROOF_SECONDS = 90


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
        self.stack = stack
        self.command: list[str | Path] = [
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
        self.start()
        until(lambda: self.count("count(rows)") == assets, 600)
        self.starting_seconds = time.monotonic() - start
        self.client = Client()
        self.client.max_inflight_messages_set(0)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        stack.callback(self.client.loop_stop)

    def start(self) -> None:
        self.service = self.stack.enter_context(subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True))
        self.stack.callback(self.service.terminate)
        assert self.service.stdout and self.service.stdout.readline()

    def count(self, expression: str, rows: str = "standings") -> Any:
        with closing(sqlite3.connect(self.work / "state/line.sqlite", 60)) as database:
            return database.execute(f"SELECT {expression} FROM {rows}").fetchone()[0]

    def account(self) -> str:
        """Stops the service while rows are on their way, and has the next one score those."""
        for _ in range(3):
            self.publish(math.inf, 0)
        self.service.terminate()
        self.service.wait()
        sent, scored = self.rows * len(self.names), self.count("sum(rows)")
        waiting = self.count("count(*)", "inbox WHERE kind = 'message'")
        self.start()
        until(lambda: self.count("sum(rows)") >= sent, 120)
        self.service.terminate()
        self.service.wait()
        return (
            f"Of {sent:,} rows sent, {scored:,} were scored when the service was stopped in mid-flow, and {waiting:,} "
            f"waited in its state. After a restart, {self.count('sum(rows)'):,} were scored."
        )

    def publish(self, rate: float, start: float) -> None:
        """Sends each asset its next row, spread over the interval from `start`."""
        payload = json.dumps(row(HEALTHY_ROWS + self.rows))
        self.rows += 1
        for place, name in enumerate(self.names):
            if place % 50 == 0:
                time.sleep(max(0, start + place / len(self.names) / rate - time.monotonic()))
            while self.client.publish(name, payload, 1).rc == MQTT_ERR_QUEUE_SIZE:  # 65,535 are unconfirmed
                time.sleep(0.01)

    def has_scored_all(self) -> bool:
        scores = of_type(self.hooks["all"], "score", id=str(self.rows))
        return len({score["asset"] for score in scores}) == PROBES

    def stage(self, rate: int, seconds: int) -> list[str]:
        start, before, busy = time.monotonic(), usage(self.service)[0], busy_seconds()
        for turn in range(rate * seconds):
            self.publish(rate, start + turn / rate)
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


def search(holds: Callable[[int, int], bool]) -> int:
    """Gives the highest rate held: it doubles the rate, halves the difference, and proves the best for longer."""
    held, failed = 0, 1
    while holds(failed, TRIAL_SECONDS):
        held, failed = failed, max(4, 2 * failed)
    while failed - held > max(1, held // 4):
        middle = (held + failed) // 2
        held, failed = (middle, failed) if holds(middle, TRIAL_SECONDS) else (held, middle)
    while held > 0 and not holds(held, PROOF_SECONDS):
        held -= max(1, held // 5)
    return held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=1000)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, ExitStack() as stack:
        plant, stages = Plant(Path(work), options.assets, stack), []

        def holds(rate: int, seconds: int) -> bool:
            stages.append(plant.stage(rate, seconds))
            print(stages[-1], flush=True)
            return stages[-1][-1] == "Yes"

        highest = search(holds)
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
            f"The highest rate held for {PROOF_SECONDS} s is {highest} a second for each asset. "
            f"The {options.assets:,} watches first start in {plant.starting_seconds:.0f} s. {plant.account()}"
        )
    publish("plant scale", f"{table(header, stages)}\n\n{words}", options.write)


if __name__ == "__main__":
    main()
