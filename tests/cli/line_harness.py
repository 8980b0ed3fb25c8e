"""A small plant, and watches, servers and brokers on loopback that the tests start and stop."""

import http.client
import json
import os
import random
import shutil
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from datetime import datetime, timedelta
from urllib.parse import quote, urlsplit

from harness import CommandLineTest

COLUMNS = ["flow", "pressure", "<b>heat</b>"]
HEADER = ",".join(["time", *COLUMNS])


def stamp(row):
    return str(datetime(2024, 3, 4) + timedelta(minutes=row))


def readings(first, count, *changes):
    """Lines of CSV. A change is (column, from, to, shift), by rows from `first`."""
    lines = []
    for row in range(first, first + count):
        noise = random.Random(row)
        values = [level + noise.gauss(0, 1) for level in (50, 20, 70)]
        for column, begin, end, shift in changes:
            values[column] += shift if begin <= row - first < end else 0
        lines.append(",".join([stamp(row), *(f"{value:.3f}" for value in values)]))
    return lines


def two_pumps():
    """A CSV file with the column `pump`. Only "P 2" has a fault, after its first 400 rows."""
    pumps = {"P1": readings(2000, 600), "P 2": readings(2000, 600, (0, 500, 550, -8))}
    return "\n".join([f"pump,{HEADER}", *(f"{name},{line}" for name, lines in pumps.items() for line in lines), ""])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("it did not happen in time")
        time.sleep(0.03)
    return result


def of_type(lines, type, **fields):
    return [line for line in list(lines) if line["type"] == type and fields.items() <= line.items()]


class Running:
    """A process whose JSON Lines are gathered as they come."""

    def __init__(self, process):
        self.process, self.lines = process, []
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            if line.endswith("\n"):
                self.lines.append(json.loads(line))

    def send(self, lines):
        self.process.stdin.write("".join(line + "\n" for line in lines))
        self.process.stdin.flush()

    def scores(self, count):
        return until(lambda: len(scores := of_type(self.lines, "score")) >= count and scores)

    def event(self, **fields):
        return until(lambda: of_type(self.lines, "event", **fields))[-1]

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait()
        self.reader.join()
        for pipe in (self.process.stdin, self.process.stdout):
            pipe and pipe.close()


class Broker:
    def __init__(self, folder):
        self.program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        self.port, self.config = free_port(), folder / "mosquitto.conf"
        self.config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser root\nmax_queued_messages 0\n"
            f"persistence true\npersistence_location {folder}/\n"
        )

    def allow(self, access):
        """Restarts it with an ACL."""
        self.stop()
        acl = self.config.with_name("acl")
        if not acl.exists():
            self.config.write_text(f"{self.config.read_text()}acl_file {acl}\n")
        acl.write_text(f"topic readwrite ping\ntopic {access} #\n")
        self.start()

    def start(self):
        self.process = subprocess.Popen([self.program, "-c", self.config], stderr=subprocess.DEVNULL)
        until(lambda: subprocess.run(self.client("pub", "ping", "-n"), stderr=subprocess.DEVNULL).returncode == 0)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def url(self, topic):
        return f"mqtt://127.0.0.1:{self.port}/{topic}"

    def client(self, name, topic, *options):
        return [f"mosquitto_{name}", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic, *options]

    def publish(self, topic, messages):
        subprocess.run(self.client("pub", topic, "-l"), input="\n".join(messages), text=True, check=True)

    def listen(self, topic):
        """The broker keeps its messages through a restart."""
        command = self.client("sub", topic, "-c", "-i", "listener")
        subprocess.run([*command, "-E"], check=True)
        return Running(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))


class LineTest(CommandLineTest):
    def write(self, name, lines, header=HEADER):
        (self.folder / name).write_text("".join(line + "\n" for line in [header, *lines]), encoding="utf-8")
        return name

    def fit(self, *options):
        self.write("healthy.csv", readings(0, 1200))
        self.andon("run", "healthy.csv", "--healthy", 1000, *(options or ("--method", "var")), "--out", "fit")
        return "fit/model.andon"

    def scored(self, file, model="fit/model.andon"):
        self.andon("score", model, file)
        return self.rows("andon-scores/scores.csv")

    def watched(self, lines, *options, model="fit/model.andon", code=0):
        done = self.andon("watch", model, *options, stdin="\n".join(lines), code=code)
        self.log = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def watching(self, *arguments):
        log = self.enterContext((self.folder / "watch.log").open("a"))
        running = Running(self.start("watch", *arguments, stderr=log))
        self.addCleanup(running.stop, kill=True)
        return running

    def await_log(self, text):
        until(lambda: text in (self.folder / "watch.log").read_text())

    def sql(self, statement, state="home/andon/line"):
        with closing(sqlite3.connect(self.folder / state / "line.sqlite", 60, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def feedback(self, *arguments):
        return json.loads(self.andon("feedback", *arguments, "--json").stdout)

    def assert_scores(self, lines, expected):
        self.assert_same_scores([line | {"alarm": str(line["alarm"])} for line in of_type(lines, "score")], expected)

    def serve(self, *options, log=None):
        self.server = self.start("serve", *(() if "--port" in options else ("--port", 0)), *options, stderr=log)
        self.addCleanup(self.stop_server, self.server)
        self.link = self.server.stdout.readline().split()[-1]
        self.port = urlsplit(self.link).port
        self.url = f"http://127.0.0.1:{self.port}"
        token = self.environment.get("ANDON_TOKEN") or (self.folder / "home/andon/line/token").read_text().strip()
        self.credential = {"Authorization": f"Bearer {token}"}

    def stop_server(self, server):
        if server.returncode is None:
            server.terminate()
            server.communicate()

    def call(self, route, body=None, status=200, headers=None):
        """The reply's JSON, or else its bytes. A dict is sent as JSON."""
        method, path = route.split(" ", 1)
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(
            method,
            quote(path, "/?=&%"),
            json.dumps(body) if isinstance(body, dict) else body,
            self.credential | (headers or {}),
        )
        reply = connection.getresponse()
        content, self.reply = reply.read(), reply
        connection.close()
        self.assertIn(reply.status, status if isinstance(status, tuple) else (status,), content[:500])
        return json.loads(content) if reply.getheader("Content-Type").startswith("application/json") else content

    def condition(self):
        """What the board says of its first asset."""
        return self.call("GET /api/board")["assets"][0]["condition"]

    def add_model(self, name, file="fit/model.andon"):
        return self.call(f"POST /api/models/{name}/versions", (self.folder / file).read_bytes(), 201)
