"""Loads the board and a case's page in Chromium, for a line of 10 assets and for a fleet of 1,000."""

import argparse
import fcntl
import hashlib
import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from page import publish, table
from playwright.sync_api import Browser, sync_playwright
from whole_runs import ANDON, andon

CASES_AN_ASSET = 100
NEEDY_SHARE = 0.3  # of the assets, which keep a case that is going on
ROUNDS = 21


def watched_pump(work: Path) -> Path:
    """A real watch's state, with one case that is going on."""
    subprocess.run([ANDON.with_name("andon_demo_wear"), work / "pump.csv"], check=True, capture_output=True)
    andon("run", work / "pump.csv", "--healthy", "2024-01-01..2024-04-30", "--no-memory", "--out", work / "fit")
    options = "--once", "--events-only", "--asset", "pump", "--state", work / "one"
    andon("watch", work / "fit/model.andon", work / "pump.csv", *options)
    return work / "one"


def copy_rows(database: sqlite3.Connection, name: str, where: str, changes: dict[str, str], *values: object) -> None:
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({name})") if row[1] != "serial"]
    picked = ", ".join(changes.get(column, column) for column in columns)
    database.execute(f"INSERT INTO {name} ({', '.join(columns)}) SELECT {picked} FROM {name} WHERE {where}", values)


def fleet_of(one: Path, assets: int) -> tuple[Path, list[str]]:
    """Copies the pump so many times, each time with many cases. Only the first copy gets the charts' data."""
    state, draw = one.with_name(f"fleet-{assets}"), random.Random(0)
    shutil.copytree(one, state)
    names = [f"Pump {number}" for number in range(assets)]
    with closing(sqlite3.connect(state / "line.sqlite")) as database, database:
        [case] = database.execute("SELECT serial FROM cases WHERE kind = 'fault'").fetchone()
        for number, name in enumerate(names):
            copy_rows(database, "assets", "name = 'pump'", {"name": "?"}, name)
            copy_rows(database, "standings", "name = 'pump'", {"name": "?", "area": "?"}, name, f"Hall {number % 10}")
            copy_rows(database, "versions", "asset = 'pump'", {"asset": "?"}, name)
        for turn in range(CASES_AN_ASSET):
            for name in names:
                changes = {"id": "?1", "asset": "?2", "body": "json_set(body, '$.id', ?1, '$.asset', ?2)"}
                if turn < CASES_AN_ASSET - 1 or (name != names[0] and draw.random() > NEEDY_SHARE):
                    changes |= {"ongoing": "0", "followed": "0", "attention": "0", "status": "'fault'"}
                    changes |= {
                        "life": "json_set(life, '$.status', 'fault')",
                        "first": f"first - {CASES_AN_ASSET - turn}",
                    }
                copy_rows(database, "cases", f"serial = {case}", changes, f"{name[5:]}-{turn}", name)
        for name in ("traced", "traces"):
            database.execute(f"UPDATE {name} SET asset = ?", names[:1])
        for name, column in (("assets", "name"), ("standings", "name"), ("cases", "asset"), ("events", "asset")):
            database.execute(f"DELETE FROM {name} WHERE {column} = 'pump'")
    return state, names


@contextmanager
def served(state: Path, names: list[str]) -> Iterator[str]:
    """Holds each asset's claim as its watch would, and gives the server's address."""
    with ExitStack() as stack:
        for name in names:
            lock = stack.enter_context(
                (state / f"locks/watch-{hashlib.sha256(name.encode()).hexdigest()[:32]}").open("w")
            )
            fcntl.lockf(lock, fcntl.LOCK_EX)
            os.utime(lock.name, (0, time.time() + 3600))
        command = [str(ANDON), "serve", "--port", "0", "--state", str(state)]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        assert server.stdout
        yield server.stdout.readline().split()[-1].split("/#")[0]


def page_milliseconds(browser: Browser, url: str, token: str, selector: str) -> float:
    """From the start of the navigation until the element is drawn."""
    page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {token}"})
    page.add_init_script(
        "window.drawn = new Promise((resolve) => new MutationObserver(() =>"
        f" document.querySelector({json.dumps(selector)}) &&"
        " requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))))"
        ".observe(document, {childList: true, subtree: true}))"
    )
    page.goto(url)
    milliseconds = float(page.evaluate("window.drawn"))
    page.close()
    return milliseconds


def request_milliseconds(url: str, token: str) -> float:
    start = time.perf_counter()
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})) as reply:
        reply.read()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    case = f"cases/0-{CASES_AN_ASSET - 1}"
    loads = {
        "The board": ("/#/", ".row"),
        "A case's page": (f"/#/{case}", ".evidence"),
        "The board's request alone": ("/api/board?brief=true&order=attention&limit=25", ""),
        "The case's request alone": (f"/api/{case}", ""),
    }
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        one = watched_pump(Path(scratch))
        fleets = [fleet_of(one, assets) for assets in (10, 1000)]
        servers = [(stack.enter_context(served(*own)), (own[0] / "token").read_text().strip()) for own in fleets]
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=shutil.which("chromium"))
        rows = []
        for name, (path, selector) in loads.items():
            times = [
                [
                    page_milliseconds(browser, url + path, token, selector)
                    if selector
                    else request_milliseconds(url + path, token)
                    for url, token in servers
                ]
                for _ in range(ROUNDS)
            ]
            small, large = map(median, zip(*times, strict=True))
            rows.append([name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"])
    header = ["Milliseconds to load", "10 assets, 1,000 cases", "1,000 assets, 100,000 cases", "Ratio"]
    publish("console", table(header, rows), arguments.write)


if __name__ == "__main__":
    main()
