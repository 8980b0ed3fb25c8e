"""A watch under kills and broker restarts, and the server under many clients. See docs/line.md."""

import argparse
import csv
import json
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from page import publish
from whole_runs import ANDON, andon

KILLS = 50
RESTARTS = 5
ROWS_A_ROUND = 200
CLIENTS = 32
REQUESTS = 3200
COMPARED = ("id", "revision", "state", "start", "end", "alarms", "peak_score")


def plant_rows(first: int, count: int, faulty: bool) -> list[dict[str, float]]:
    noise = random.Random(first)
    return [
        {"time": 1_700_000_000 + row}
        | {
            f"s{j}": round(noise.gauss(9 if faulty and row % 70 < 8 and row // 70 % 4 == j else 0, 1), 3)
            for j in range(4)
        }
        for row in range(first, first + count)
    ]


def as_lines(rows: list[dict[str, float]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def events_in(lines: str) -> list[tuple[Any, ...]]:
    return [tuple(event.get(key) for key in COMPARED) for event in map(json.loads, lines.splitlines())]


class Broker:
    def __init__(self, work: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.port = taken.getsockname()[1]
        self.config = work / "mosquitto.conf"
        self.config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser root\nmax_queued_messages 0\n"
            f"persistence true\npersistence_location {work}/\n"
        )
        self.start()

    def start(self) -> None:
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin") or "mosquitto"
        self.process = subprocess.Popen([program, "-c", str(self.config)], stderr=subprocess.DEVNULL)
        while subprocess.run(self.client("pub", "ping", "-n"), stderr=subprocess.DEVNULL).returncode:
            time.sleep(0.02)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def client(self, name: str, topic: str, *options: str) -> list[str]:
        return [f"mosquitto_{name}", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic, *options]


def kills_in_words(work: Path, model: Path) -> str:
    rounds = [as_lines(plant_rows(5000 + ROWS_A_ROUND * n, ROWS_A_ROUND, n < KILLS)) for n in range(KILLS + 1)]
    watch = [str(ANDON), "watch", str(model), "--asset", "pump", "--events-only"]
    undisturbed = subprocess.check_output([*watch, "--state", str(work / "calm")], input="".join(rounds), text=True)
    broker, chance = Broker(work), random.Random(0)
    url = f"mqtt://127.0.0.1:{broker.port}"
    watch += [f"{url}/rows", "--to", f"{url}/out", "--state", str(work / "state")]
    listen = broker.client("sub", "out/events", "-c", "-i", "listener")
    subprocess.run([*listen, "-E"], check=True)
    process = subprocess.Popen(watch, stderr=subprocess.DEVNULL)
    time.sleep(1)  # a broker keeps nothing for a client that has never subscribed
    for number, lines in enumerate(rounds):
        subprocess.run(broker.client("pub", "rows", "-l"), input=lines, text=True, check=True)
        if number == KILLS:
            process = subprocess.Popen(watch, stderr=subprocess.DEVNULL)
            break
        if number > 0:
            process = subprocess.Popen(watch, stderr=subprocess.DEVNULL)
        time.sleep(chance.uniform(0, 0.15))
        if number % (KILLS // RESTARTS) == RESTARTS:
            broker.stop()
            broker.start()
            time.sleep(chance.uniform(0, 0.3))
        process.kill()
        process.wait()
    heard = events_in(subprocess.run([*listen, "-W", "10"], capture_output=True, text=True).stdout)
    process.terminate()
    process.wait()
    broker.stop()
    expected = set(events_in(undisturbed))
    return (
        f"Through {KILLS} kills and {RESTARTS} broker restarts, {len(expected - set(heard))} of {len(expected)} event "
        f"messages were lost and {len(set(heard) - expected)} differed from an\nundisturbed watch's; "
        f"{len(heard) - len(set(heard))} came twice."
    )


def clients_in_words(work: Path, model: Path) -> str:
    bodies = [as_lines(plant_rows(9000 + 100 * n, 100, True)) for n in range(CLIENTS)]
    expected = []
    for body in bodies:
        (work / "body.jsonl").write_text(body)
        andon("score", model, work / "body.jsonl", "--out", work / "scores")
        expected.append(
            [float(row["score"]) for row in csv.DictReader((work / "scores/scores.csv").read_text().splitlines())]
        )
    command = [str(ANDON), "serve", "--port", "0", "--state", str(work / "state"), "--no-memory"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert server.stdout
    url = server.stdout.readline().split()[-1].split("/#")[0]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.addheaders = [("Authorization", "Bearer " + (work / "state/token").read_text().strip())]

    def call(path: str, body: str | None = None) -> Any:
        with opener.open(url + path, None if body is None else body.encode()) as reply:
            return json.load(reply)

    dataset = call("/api/datasets", (work / "healthy.jsonl").read_text())["id"]
    event = call("/api/events?limit=1")["events"][0]["id"]

    def outcome(number: int) -> str:
        body, wanted = bodies[number % CLIENTS], expected[number % CLIENTS]
        try:
            if number % 50 == 0:
                return "right" if call("/api/runs", json.dumps({"dataset": dataset}))["status"] == "queued" else "wrong"
            if number % 200 == 1:
                return "right" if call(f"/api/events/{event}/feedback", '{"answer": "fault"}')["promoted"] else "wrong"
            if number % 10 == 2:
                return "right" if call("/api/board")["assets"][0]["name"] == "pump" else "wrong"
            if number % 3:
                scores = [item["score"] for item in call("/api/models/pump/score", body)["scores"]]
            else:
                rows = [list(json.loads(line).values())[1:] for line in body.splitlines()]
                tensor = {"name": "x", "datatype": "FP64", "shape": [len(rows), 4], "data": rows}
                scores = call("/v2/models/pump/infer", json.dumps({"inputs": [tensor]}))["outputs"][0]["data"]
        except urllib.error.HTTPError as error:
            return "full" if error.code == 503 else "failed"
        except OSError:
            return "failed"
        return "right" if all(abs(a - b) <= 1e-4 * max(1, b) for a, b in zip(scores, wanted, strict=True)) else "wrong"

    with ThreadPoolExecutor(CLIENTS) as pool:
        counts = Counter(pool.map(outcome, range(REQUESTS)))
    server.terminate()
    server.wait()
    return (
        f"Of {REQUESTS:,} requests from {CLIENTS} clients at once (scores, tensors, runs, feedback, the board), "
        f"{counts['wrong']} got a wrong answer,\n"
        f"{counts['full']} a 503 for a full queue, and {counts['failed']} any other error."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    write = parser.parse_args().write
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "healthy.jsonl").write_text(as_lines(plant_rows(0, 3000, False)))
        andon("run", work / "healthy.jsonl", "--healthy", 2500, "--no-memory", "--out", work / "fit")
        publish("kills", kills_in_words(work, work / "fit/model.andon"), write)
        publish("clients", clients_in_words(work, work / "fit/model.andon"), write)


if __name__ == "__main__":
    main()
