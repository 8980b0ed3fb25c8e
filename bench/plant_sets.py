"""The public plant data as labelled series, as it is and with planted faults. A language model wrote their tasks.

Each has a healthy history and a later part that is scored. The engines' labels are model-labelled, since no onset is
published: the first 30% of a life counts as healthy, and its last 40 flights as faulty.
"""

import csv
import gzip
import json
import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

from public_sets import LabelledSet, public_sets
from scenarios import plant_faults, split, write

Row = list[str]
Table = tuple[Row, list[Row]]  # the header, and the rows

MOST_ROWS = 8000  # of a series that gets planted faults
LEAST_ROWS = 1000
DRAWS = 2


def read(path: Path, without: Sequence[str] = ()) -> Table:
    with gzip.open(path, "rt", newline="") as file:
        header, *rows = csv.reader(file)
    kept = [at for at, name in enumerate(header) if name not in without]
    return [header[at] for at in kept], [[row[at] for at in kept] for row in rows]


def task_of(folder: Path) -> str:
    return str(json.loads((folder / "meta.json").read_text())["task"])


def labelled(folder: Path, header: Row, history: list[Row], scored: list[tuple[Row, bool]]) -> LabelledSet:
    folder.mkdir(parents=True, exist_ok=True)
    return {
        "name": folder.name,
        "group": folder.name.split("_")[0],
        "data": write(folder / "train.csv", history, header),
        "test": write(folder / "test.csv", ([*row, int(is_faulty)] for row, is_faulty in scored), [*header, "label"]),
        "label": "label",
        "kind": "series",
    }


def wells(source: Path, work: Path) -> Iterator[LabelledSet]:
    """The first half of the normal rows is the history. A fault is scored for as long as the rest of them lasts."""
    spans = json.loads((source / "meta.json").read_text())["healthy"]["rows_inclusive"]
    for number, (file, (_, last)) in enumerate(spans.items(), 1):
        header, rows = read(source / file)
        half = (last + 1) // 2
        if any(cell for row in rows[:half] for cell in row[1:-1]):
            scored = [(row[:-1], float(row[-1]) > 0) for row in rows[half : 3 * half] if row[-1]]
            yield labelled(work / f"wells_{number}", header[:-1], [row[:-1] for row in rows[:half]], scored)


def air_handler(source: Path, work: Path) -> Iterator[LabelledSet]:
    """Every other healthy day is the history, in both of the ways to choose them."""
    header, rows = read(source / "data.csv.gz")
    days = [list(day) for _, day in groupby(rows, key=lambda row: row[0].split()[0])]
    healthy = [day for day in days if day[0][-1] == "0"]
    for first in (0, 1):
        learnt = healthy[first::2]
        scored = [(row[:-1], row[-1] != "0") for day in days if day not in learnt for row in day]
        yield labelled(work / f"lbnl_{first + 1}", header[:-1], [row[:-1] for day in learnt for row in day], scored)


def flow_rig(source: Path, work: Path) -> Iterator[LabelledSet]:
    """Of each normal stretch, every other minute or so is history, so that it holds every set point."""
    alarms = json.loads((source / "meta.json").read_text())["alarm_columns"]
    for file in sorted(source.glob("*.csv.gz")):
        header, rows = read(file, alarms)
        is_learnt = [row[-1] == "Normal" and at // 90 % 2 == 0 for at, row in enumerate(rows)]
        history = [row[:-1] for row, learnt in zip(rows, is_learnt, strict=True) if learnt]
        scored = [(row[:-1], row[-1] != "Normal") for row, learnt in zip(rows, is_learnt, strict=True) if not learnt]
        yield labelled(work / f"pronto_{file.name.split('.')[0]}", header[:-1], history, scored)


def engines(source: Path, work: Path) -> Iterator[LabelledSet]:
    header, rows = read(source / "data.csv.gz")
    lives = [[row[2:] for row in life] for _, life in groupby(rows, key=lambda row: row[0])]
    for number, (learnt, tried) in enumerate([(lives[:40], lives[40:80]), (lives[80:90], lives[90:130])], 1):
        scored = []
        for life in tried:
            scored += [(row, False) for row in life[: len(life) * 3 // 10]] + [(row, True) for row in life[-40:]]
        history = [row for life in learnt for row in life[: len(life) * 3 // 10]]
        yield labelled(work / f"cmapss_{number}", header[2:], history, scored)


def historian(source: Path, work: Path) -> Iterator[LabelledSet]:
    meta = json.loads((source / "meta.json").read_text())
    header, rows = read(source / "data.csv.gz")
    start, end = meta["healthy"]["train"]
    last_healthy, fault = meta["healthy"]["validation"][1], meta["faults"][0]
    scored = [(row, False) for row in rows if end <= row[0] < last_healthy]
    scored += [(row, True) for row in rows if fault["start"] <= row[0] < fault["end"]]
    yield labelled(work / "historian_1", header, [row for row in rows if start <= row[0] < end], scored)


def plant_sets(data: Path, work: Path) -> list[LabelledSet]:
    """Writes their files below `work`."""
    makers = {
        "plant/petrobras_3w": wells,
        "plant/lbnl_ahu_szvav": air_handler,
        "process/pronto": flow_rig,
        "wear/cmapss_fd002": engines,
        "plant/petrobras_historian": historian,
    }
    return [
        entry | {"task": task_of(data / path)} for path, make in makers.items() for entry in make(data / path, work)
    ]


def healthy_series(data: Path) -> Iterator[tuple[str, str, str, list[Row]]]:
    """Gives the name, the group, the task and the rows of each."""
    for entry in public_sets(data, "timeseries"):
        if entry["group"] != "tep":  # its sets share one history
            yield entry["name"], entry["group"], entry["task"], read(Path(entry["data"]), ["timestamp"])[1]
    tep = data / "process/tep"
    yield "tep", "tep", task_of(tep), read(tep / "d00.csv.gz")[1] + read(tep / "d00_te.csv.gz")[1]
    for turbine in sorted(data.glob("plant/edp_wind_*")):
        yield turbine.name, "edp", task_of(turbine), read(turbine / "history.csv.gz", ["Timestamp"])[1]


def planted_sets(data: Path, work: Path) -> list[LabelledSet]:
    """The first half of a real healthy series is the history, and the second gets the faults."""
    sets = []
    for source, group, task, rows in healthy_series(data):
        for draw in range(1, DRAWS + 1 if len(rows) >= LEAST_ROWS else 0):
            name = f"planted_{source}_{draw}"
            random = Random(name)
            start = random.randrange(max(1, len(rows) - MOST_ROWS))
            part = rows[start : start + MOST_ROWS]
            columns = [[float(cell) if cell else math.nan for cell in column] for column in zip(*part, strict=True)]
            columns = [column for column in columns if not any(map(math.isnan, column))]
            labels = plant_faults(random, columns, len(part) // 2)
            (work / name).mkdir(parents=True, exist_ok=True)
            files = split(work / name, [list(row) for row in zip(*columns, strict=True)], len(part) // 2, labels)
            sets.append(files | {"name": name, "group": group, "generated": True, "task": task, "kind": "series"})
    return sets
