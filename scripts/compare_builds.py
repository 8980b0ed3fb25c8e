"""Run two builds through every front end on the same generated inputs, and list the outputs that differ.

Use it to show that a change of structure leaves behaviour alone. Each build is a folder with `andon`, and with
`python/andon` if the Python package is to be compared too.
"""

import argparse
import difflib
import hashlib
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

TOKEN = "t" * 32
COMMANDS = """
run history.csv --test day.csv --label fault --out series
run day.csv --out unsupervised
run parts.csv --healthy 400 --ignore result,weight --out table
run parts.csv --target result --out binary
run parts.csv --target weight --method ridge --out number
run history.csv --forecast 6 --target flow --out forecast
run nodes.csv --edges links.csv --out graph
run plant.csv --group-by pump --healthy 300 --out fleet
run plates --offline --out images
inspect plates/test --class plate --normal plates/train/good --offline --out inspection
score series/model.andon day.csv --out series-scores
score table/model.andon parts.csv --false-alarm-rate 0.05 --out table-scores
score binary/model.andon parts.csv --out binary-scores
score number/model.andon parts.csv --out number-scores
score forecast/model.andon day.csv --out forecast-scores
score graph/model.andon nodes.csv --edges links.csv --out graph-scores
score images/model.andon plates/test --offline --out image-scores
score fleet plant.csv --out fleet-scores
export series --out exported
watch series/model.andon day.csv --once --asset pump
watch table/model.andon parts.csv --once --asset press
feedback events pump
run day.csv --healthy 10 --test day.csv
run day.csv --forecast 3 --healthy 100
run plates --time when
"""
PYTHON = """
import andon
for options in ({"test": "day.csv"}, {"forecast": 3}, {"target": "temp", "method": "ridge"}):
    result = andon.run("history.csv", **options)
    for own in (result, result.model.score("day.csv")):
        print(own.summary)
        for table in (own.table, own.events, own.predictions, own.forecast):
            for name, cells in table.columns.items():
                print(name, cells.dtype, cells.tolist())
"""
# These differ from run to run.
UNSTEADY = re.compile(
    r'"timings": \{.*?\}|"(raised|created|report.html|run.json)": ?"[^"]*"'
    r"|<small>.*?</small>|<dt>Timings</dt><dd>.*?</dd>|/\S*/(old|new)/",
    re.DOTALL,
)


def write_inputs(folder: Path) -> None:
    noise = random.Random(1)

    def write(name: str, header: str, lines: list[str]) -> None:
        (folder / name).write_text("\n".join([header, *lines, ""]))

    def log(first: int, count: int, fault: range) -> list[str]:
        return [
            f"{datetime(2024, 3, 1) + timedelta(minutes=first + i)},"
            f"{50 + 2 * math.sin((first + i) / 9) + noise.gauss(0, 0.5) - 8 * (i in fault):.3f},"
            f"{noise.gauss(70, 1):.2f},{'auto' if i % 90 else 'hand'},{int(i in fault)}"
            for i in range(count)
        ]

    header = "time,flow,temp,mode,fault"
    write("history.csv", header, log(0, 1500, range(0)))
    write("day.csv", header, log(1500, 500, range(300, 340)))
    write(
        "plant.csv",
        "pump," + header,
        [f"P{p},{line}" for p in range(3) for line in log(0, 500, range(400, 400 + 30 * p))],
    )
    sizes = [(noise.gauss(20, 0.01) + 0.06 * (i > 400 and i % 7 == 0), noise.gauss(50, 0.02)) for i in range(600)]
    parts = [f"S{i},{b:.4f},{n:.4f},{b * n:.2f},{'nok' if b > 20.03 else 'ok'}" for i, (b, n) in enumerate(sizes)]
    write("parts.csv", "serial,bore,length,weight,result", parts)
    write("nodes.csv", "id,load", [f"n{i},{noise.gauss(5, 1):.2f}" for i in range(200)])
    write("links.csv", "source,target", [f"n{i % 200},n{noise.randrange(200) if i < 700 else 7}" for i in range(760)])


def record_server(andon: Path, folder: Path, environment: dict[str, str]) -> str:
    replies = []
    with subprocess.Popen(
        [andon, "serve", "--port", "0"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout is not None
        address = server.stdout.readline().split()[-1].split("/#")[0]

        def call(path: str, body: bytes | None = None) -> Any:
            request = urllib.request.Request(address + path, body, {"Authorization": f"Bearer {TOKEN}"})
            try:
                return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))
            except urllib.error.HTTPError as error:
                return json.load(error)

        dataset = call("/api/datasets", (folder / "day.csv").read_bytes())["id"]
        run = call("/api/runs", json.dumps({"dataset": dataset, "healthy": "250"}).encode())
        while run["status"] in ("queued", "running"):
            time.sleep(0.05)
            run = call(f"/api/runs/{run['id']}")
        replies.append({name: value for name, value in run.items() if name not in ("id", "request")})
        replies.append(call("/api/models/pump/score", (folder / "day.csv").read_bytes()))
        replies.append(call("/api/models/press/score", (folder / "parts.csv").read_bytes()))
        replies.append(call("/v2/models/press"))
        tensor = {"name": "x", "datatype": "FP64", "shape": [2, 2], "data": [20, 50, 21, 50]}
        replies.append(call("/v2/models/press/infer", json.dumps({"inputs": [tensor]}).encode()))
        server.terminate()
    return json.dumps(replies, indent=1)


def record(build: Path, folder: Path, plates: Path | None) -> dict[str, str]:
    folder.mkdir()
    write_inputs(folder)
    if plates:
        (folder / "plates").symlink_to(plates)
    environment = os.environ | {"XDG_DATA_HOME": str(folder / ".data"), "ANDON_TOKEN": TOKEN}
    environment["PYTHONPATH"] = str(build / "python")
    outputs = {}

    def run(name: str, command: list[str], given: str = "") -> None:
        done = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, text=True)
        outputs[name] = f"exit {done.returncode}\n{done.stdout}{done.stderr}"

    for line in COMMANDS.strip().splitlines():
        run(f"andon {line}", [str(build / "andon"), *line.split()])
    calls = [("run", {"data": "day.csv", "healthy": "250", "out": "mcp"}), ("explain", {"out": "mcp"})]
    calls.append(("score", {"model": "binary/model.andon", "data": "parts.csv", "out": "mcp-scores"}))
    for name, arguments in calls:
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        hello = json.dumps(message | {"id": 0, "method": "initialize"})
        run(f"mcp {name}", [str(build / "andon"), "mcp", "."], f"{hello}\n{json.dumps(message)}\n")
    run("python", [sys.executable, "-c", PYTHON])
    outputs["serve"] = record_server(build / "andon", folder, environment)
    for file in sorted(folder.glob("[!.]*/**/*.*")):
        data = file.read_bytes() if file.is_file() else b""
        is_text = file.suffix in (".csv", ".json", ".html", ".py")
        outputs[str(file.relative_to(folder))] = data.decode() if is_text else hashlib.sha256(data).hexdigest()
    return {name: UNSTEADY.sub("", text) for name, text in outputs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        maker, plates = arguments.new / "andon_demo_parts", Path(scratch) / "plates"
        if maker.exists():
            subprocess.run([maker, plates], check=True, capture_output=True)
        old, new = (
            record(getattr(arguments, age).resolve(), Path(scratch) / age, plates if plates.exists() else None)
            for age in ("old", "new")
        )
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    for name in changed:
        lines = difflib.unified_diff(old.get(name, "").splitlines(), new.get(name, "").splitlines(), n=0)
        print(name, *(f"    {line[:200]}" for line in list(lines)[2:10]), sep="\n")
    print(f"{len(changed)} of {len(old | new)} outputs differ.")
    sys.exit(bool(changed))


if __name__ == "__main__":
    main()
