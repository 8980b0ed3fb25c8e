"""Replays labelled series through a watch, with an operator who answers from the labels. See docs/line.md."""

import argparse
import gzip
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

from page import Figures, publish, table
from whole_runs import ANDON, andon

ANSWERS = 5


class Replay:
    """A growing file, which a watch takes up where it stopped."""

    def __init__(self, lines: list[str], model: Path, work: Path) -> None:
        self.lines, self.model, self.work = lines, model, work
        work.mkdir()

    def until(self, row: int) -> list[Figures]:
        (self.work / "live.csv").write_text("".join(self.lines[: row + 1]))
        command = [ANDON, "watch", self.model, self.work / "live.csv", "--once", "--asset", "a", "--state", self.work]
        return list(
            map(
                json.loads, subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout.splitlines()
            )
        )

    def next_event(self, row: int) -> tuple[str, int] | None:
        """Its id and the row at which it closes, by a look ahead on a copy of the state."""
        with tempfile.TemporaryDirectory() as scratch:
            ahead = Replay(self.lines, self.model, Path(scratch, "state"))
            subprocess.run(["cp", "-a", f"{self.work}/.", ahead.work], check=True)
            for line in ahead.until(len(self.lines)):
                if line["type"] == "score":
                    row = int(line["id"])
                elif line["kind"] == "anomaly" and line["state"] == "closed":
                    return line["id"], row
        return None


def figures_of(lines: list[Figures], labels: list[bool], row: int) -> list[int]:
    """After that row: false events, healthy rows that alarm, faults caught, and faults."""
    alarms = {int(line["id"]) - 1 for line in lines if line["type"] == "score" and line["alarm"]}
    latest = {line["id"]: line for line in lines if line.get("kind") == "anomaly"}
    events = [event | {"end_row": event["end_row"] or len(labels)} for event in latest.values()]
    stretches = itertools.groupby(range(row, len(labels)), labels.__getitem__)
    caught = [not alarms.isdisjoint(rows) for faulty, rows in stretches if faulty]
    return [
        sum(event["end_row"] > row and not any(labels[event["start_row"] - 1 : event["end_row"]]) for event in events),
        sum(alarm >= row and not labels[alarm] for alarm in alarms),
        sum(caught),
        len(caught),
    ]


def replayed(source: Path, work: Path) -> list[int] | None:
    """The figures without answers and with them; nothing if it has too few events."""
    options = "--kind", "series", "--label", "label", "--no-memory", "--out", work / "fit"
    andon("run", source / "train.csv.gz", "--test", source / "test.csv.gz", *options)
    lines = gzip.decompress((source / "test.csv.gz").read_bytes()).decode().splitlines(keepends=True)
    labels = [float(line.rsplit(",", 1)[1]) > 0 for line in lines[1:]]
    model = work / "fit/model.andon"
    untaught = Replay(lines, model, work / "untaught").until(len(lines))
    if sum(line.get("kind") == "anomaly" and line["state"] == "closed" for line in untaught) < ANSWERS:
        return None
    taught, row = Replay(lines, model, work / "taught"), 0
    for _ in range(ANSWERS):
        if not (found := taught.next_event(row)):
            return None
        id, row = found
        event = [line for line in taught.until(row) if line["id"] == id][-1]
        answer = "fault" if any(labels[event["start_row"] - 1 : event["end_row"]]) else "false-alarm"
        andon("feedback", answer, id, "--state", taught.work, "--no-memory")
    return figures_of(untaught, labels, row) + figures_of(taught.until(len(lines)), labels, row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the series, each with train.csv.gz and test.csv.gz")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    found = {}
    sources = sorted(arguments.folder.iterdir())
    for source in sources:
        with tempfile.TemporaryDirectory() as scratch:
            if figures := replayed(source, Path(scratch)):
                found[source.name] = figures
    found[f"All {len(found)}, of {len(sources)} series"] = [sum(column) for column in zip(*found.values(), strict=True)]
    rows = [[name, *(f"{f[i]:,} → {f[i + 4]:,}" for i in range(3)), str(f[3])] for name, f in found.items()]
    header = ["Series", "False events", "Healthy rows that alarm", "Faults caught", "Faults"]
    publish("learning", table(header, rows), arguments.write)


if __name__ == "__main__":
    main()
