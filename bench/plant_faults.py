"""A service under kills, restarts of its sources, and clients that stall. It needs tests/cli on $PYTHONPATH."""

import argparse
import json
import random
import socket
import time
from typing import Any

from line_harness import COLUMNS, of_type, readings, until
from page import publish, table
from plant_harness import OpcUaServer, PlantTest, Postgres, samples
from plant_harness import table as toml_table

KILLS = 50
RESTARTS = 5
ROWS_A_ROUND = 150
STALLED = 200
SOURCES = {"broker": "MQTT", "database": "SQL", "plc": "OPC UA"}


class Trial(PlantTest):  # type: ignore[misc]
    def start_sources(self) -> None:
        self.mqtt, self.database, self.plc = self.broker(), Postgres(), OpcUaServer()
        self.addCleanup(self.database.close)
        self.database.sql('CREATE TABLE pump (time timestamptz, flow float8, pressure float8, "<b>heat</b>" float8)')
        self.plc.write(readings(1999, 1))
        self.plc.start()
        self.addCleanup(self.plc.stop)
        self.configure(
            toml_table("sources.broker", type="mqtt", url=self.mqtt.url("")),
            toml_table("sources.database", **self.database.keys(), table="pump", time_column="time", poll=0.1, lag=0.2),
            toml_table("sources.plc", type="opcua", url=self.plc.url, lag=0.3),
            toml_table("assets.broker", source="broker", topic="pump", model=self.model),
            toml_table("assets.database", source="database", model=self.model),
            toml_table(
                "assets.plc", source="plc", tags={name: f"ns=2;s=Pump;{name}" for name in COLUMNS}, model=self.model
            ),
            self.all,
        )

    def feed(self, lines: list[str]) -> None:
        rows = samples(lines)
        self.plc.write(lines)
        self.database.sql(
            "INSERT INTO pump VALUES "
            + ",".join(f"(to_timestamp({at}), {','.join(cells.values())})" for at, cells in rows)
        )
        self.mqtt.publish("pump", [json.dumps({"time": at, **cells}) for at, cells in rows])

    def suffer(self) -> list[str]:
        """Gives the lines that were fed. Each round has a fault."""
        chance, lines = random.Random(1), []
        self.run_plant()
        until(lambda: len(self.sql("SELECT 1 FROM positions")) == 2)
        for turn in range(KILLS):
            own = readings(2000 + turn * ROWS_A_ROUND, ROWS_A_ROUND, (turn % 3, 20, 60, 9))
            lines += own
            self.feed(own)
            if turn % (KILLS // RESTARTS) == 3:
                for source in (self.mqtt, self.database, self.plc):
                    source.stop()
                    source.start()
            time.sleep(chance.uniform(0, 2.5))
            self.kill_plant()
            self.run_plant()
        self.feed(readings(2000 + len(lines), 1))  # which ends the last row of single readings
        return lines

    def outcome(self, asset: str, expected: list[dict[str, str]], scores: list[dict[str, str]]) -> list[str]:
        until(lambda: self.asset(asset).get("rows", 0) >= len(scores) and not self.sql("SELECT 1 FROM outbox"), 300)
        ids: dict[int, set[str]] = {}
        for case in of_type(self.hooks["all"], "case", asset=asset):
            ids.setdefault(case["opened_row"], set()).add(case["id"])
        got: dict[str, Any] = {
            score["time"]: score["score"] for score in of_type(self.hooks["all"], "score", asset=asset)
        }
        gaps = [
            abs(got[row["time"]] - float(row["score"])) / max(1, float(row["score"]))
            for row in scores
            if row["time"] in got
        ]
        found = sum(int(case["opened_row"]) in ids for case in expected)
        return [
            SOURCES[asset],
            f"{found} of {len(expected)}",
            str(sum(map(len, ids.values())) - found),
            f"{len(gaps):,} of {len(scores):,}",
            f"{max(gaps):.0e}",
        ]

    def slowest_answer_among_stalled(self) -> float:
        for number in range(STALLED):
            client = self.enterContext(socket.create_connection(("127.0.0.1", self.port)))
            client.sendall(b"GET /health HTTP/1.1\r\nHost: loc"[: number % 30])
        slowest = 0.0
        for _ in range(100):
            start = time.perf_counter()
            self.call("GET /api/board")
            slowest = max(slowest, time.perf_counter() - start)
        return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    trial = Trial()
    try:
        trial.setUp()
        trial.start_sources()
        scores = trial.scored(trial.write("all.csv", trial.suffer()))
        rows = [trial.outcome(asset, trial.rows("andon-scores/cases.csv"), scores) for asset in SOURCES]
        slowest = trial.slowest_answer_among_stalled()
    finally:
        trial.doCleanups()
    header = [
        f"{KILLS} kills and {RESTARTS} restarts",
        "Cases of `andon score` delivered",
        "Other ids",
        "Scores delivered",
        "Their greatest relative difference",
    ]
    words = f"With {STALLED} stalled connections, the slowest of 100 calls for the board takes {1000 * slowest:.0f} ms."
    publish("plant faults", f"{table(header, rows)}\n\n{words}", options.write)


if __name__ == "__main__":
    main()
