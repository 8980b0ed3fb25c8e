"""A service with a configuration, and the receivers, databases and OPC UA servers on loopback that it talks to."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from line_harness import COLUMNS, Broker, LineTest, free_port, of_type, readings, until

Json = dict[str, Any]
FAULTY = readings(2000, 400, (0, 100, 160, -9))


def samples(lines: list[str]) -> list[tuple[int, dict[str, str]]]:
    """Gives each line of `readings` as its seconds since 1970, and its cells by column."""
    rows = [line.split(",") for line in lines]
    return [
        (int(datetime.fromisoformat(row[0]).replace(tzinfo=UTC).timestamp()), dict(zip(COLUMNS, row[1:], strict=True)))
        for row in rows
    ]


def table(name: str, **keys: Any) -> str:
    """Writes a table of TOML."""

    def value(own: Any) -> str:
        if isinstance(own, dict):
            return "{" + ", ".join(f"{json.dumps(key)} = {value(inner)}" for key, inner in own.items()) + "}"
        return json.dumps(own)

    return f"[{name}]\n" + "".join(f"{key} = {value(own)}\n" for key, own in keys.items())


class Hooks(ThreadingHTTPServer):
    """Stands in for any number of webhooks, which differ in their paths."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.taken.setdefault(self.path[1:], []).extend(body if isinstance(body, list) else [body])  # type: ignore[attr-defined]
            self.send_response_only(204)
            self.end_headers()

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.taken: dict[str, list[Json]] = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """A service that is killed leaves a request cut short."""

    def url(self, name: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def __getitem__(self, name: str) -> list[Json]:
        return list(self.taken.get(name, []))


class Postgres:
    """Debian's PostgreSQL. It refuses to run as root, and so gets a folder of its own."""

    PASSWORD = "s3cret;{pw}"

    def __init__(self) -> None:
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.folder, self.port = Path(tempfile.mkdtemp()), free_port()
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.call("initdb", "--no-sync", "--auth=trust", "--username=admin", "--encoding=UTF8", "--locale=C", "data")
        (self.folder / "data/pg_hba.conf").write_text(
            "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.start()
        self.sql(f"CREATE USER andon PASSWORD '{self.PASSWORD}'; GRANT pg_read_all_data, pg_write_all_data TO andon")

    def call(self, program: str, *arguments: str, given: str = "") -> str:
        command = [str(self.programs / program), *arguments]
        return subprocess.run(
            command, cwd=self.folder, user=self.user, input=given, text=True, check=True, stdout=subprocess.PIPE
        ).stdout

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c timezone=Asia/Tokyo"
        self.call("pg_ctl", "start", "--pgdata=data", "--log=log", "--options", options)

    def stop(self) -> None:
        self.call("pg_ctl", "stop", "--pgdata=data", "--mode=fast")

    def close(self) -> None:
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def sql(self, statements: str) -> list[list[str]]:
        address = f"host=127.0.0.1 port={self.port} user=admin dbname=postgres client_encoding=UTF8"
        return [
            line.split("|")
            for line in self.call("psql", "-XAtq1", "-vON_ERROR_STOP=1", "-f-", address, given=statements).splitlines()
        ]

    def keys(self) -> Json:
        connection = f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={self.port};Database=postgres"
        return {"type": "sql", "connection": connection, "user": "andon", "password_env": "SQL_PASSWORD"}


class OpcUaServer:
    """Runs opcua_server.py, whose history outlasts a restart."""

    def __init__(self, *options: str) -> None:
        self.port, self.options = free_port(), options
        self.url = f"opc.tcp://127.0.0.1:{self.port}"
        self.stored: list[Json] = []

    def start(self) -> None:
        command = [
            sys.executable,
            "-B",
            str(Path(__file__).with_name("opcua_server.py")),
            str(self.port),
            *self.options,
        ]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.tell(self.stored)

    def tell(self, rows: list[Json]) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(rows) + "\n")
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "done\n"

    def write(self, lines: list[str], bad: str = "") -> None:
        """While the server is down, the rows go only into its history. `bad` names a column of bad quality."""
        rows = [{"time": time, "values": values, "bad": bad} for time, values in samples(lines)]
        self.stored += rows
        if hasattr(self, "process") and self.process.returncode is None:
            self.tell(rows)

    def stop(self) -> None:
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


def make_certificate(folder: Path, name: str, *alternative_names: str) -> tuple[str, str]:
    """Gives the paths of a certificate that signs itself, and of its key."""
    files = str(folder / f"{name}.pem"), str(folder / f"{name}.key")
    names = ",".join(["IP:127.0.0.1", "DNS:localhost", *alternative_names])
    request = f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -addext subjectAltName={names}"
    subprocess.run(
        ["openssl", *request.split(), "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files


class PlantTest(LineTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment |= {"SQL_PASSWORD": Postgres.PASSWORD, "ANDON_PYTHON": sys.executable}
        self.hooks = self.enterContext(Hooks())
        self.addCleanup(self.hooks.shutdown)
        self.model = self.fit()
        self.dismissed: set[str] = set()
        self.all = table("receivers.all", type="webhook", url=self.hooks.url("all"), scores=True)

    def broker(self) -> Broker:
        broker = Broker(self.folder)
        broker.start()
        self.addCleanup(broker.stop)
        return broker

    def configure(self, *tables: str) -> None:
        (self.folder / "plant.toml").write_text("\n".join(tables), encoding="utf-8")

    def run_plant(self, *tables: str) -> None:
        if tables:
            self.configure(*tables)
        self.serve("--config", "plant.toml", log=self.enterContext((self.folder / "watch.log").open("a")))

    def kill_plant(self) -> None:
        self.server.kill()
        self.server.communicate()

    def asset(self, name: str) -> Json:
        return self.call(f"GET /api/assets/{name}")

    def await_asset(self, name: str, **fields: Any) -> Json:
        return self.eventually(
            lambda: fields.items() <= ({"trouble": None} | (asset := self.asset(name))).items() and asset
        )

    def await_source(self, *names: str) -> None:
        """Waits until each asset's source has answered, and its watch runs."""
        for name in names:
            self.await_asset(name, watched=True, trouble=None, condition="No readings yet")

    def eventually(self, condition: Callable[[], Any]) -> Any:
        try:
            return until(condition)
        except AssertionError:
            self.fail((self.folder / "watch.log").read_text() + json.dumps(self.call("GET /api/board"))[:1500])

    def dismiss_skipped(self, asset: str, words: str) -> Json:
        """Waits until the board and the receiver `all` have such an event, and answers it."""

        def told() -> list[Json]:
            events = of_type(self.hooks["all"], "event", asset=asset, kind="skipped", state="open")
            return [event for event in events if event["id"] not in self.dismissed]

        [event] = self.eventually(told)
        self.assertIn(words, event["text"])
        self.assertIn(event["id"], [shown["id"] for shown in self.asset(asset)["events"]])
        self.assertNotEqual(self.asset(asset)["light"], "green")
        self.call(f"POST /api/events/{event['id']}/feedback", {"answer": "false_alarm"})
        self.dismissed.add(event["id"])
        return event

    def assert_scored_as_a_file(self, asset: str, lines: list[str] = FAULTY, waiting: int = 0) -> None:
        """The last row of single readings is `waiting` for the next."""
        expected = self.scored(self.write("expected.csv", lines))[: len(lines) - waiting]

        def scores() -> list[Json]:
            return list({score["id"]: score for score in of_type(self.hooks["all"], "score", asset=asset)}.values())

        self.eventually(lambda: len(scores()) >= len(expected))
        self.assert_scores(scores()[: len(lines) - waiting], expected)
        self.assertEqual([score["time"] for score in scores()[: len(expected)]], [row["time"] for row in expected])
