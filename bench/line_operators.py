"""Replays faults through a watch, with an operator who answers its cases carelessly or from labels."""

import argparse
import csv
import gzip
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import median

from page import Figures, publish, table
from whole_runs import ANDON

Rows = list[list[str]]

ROWS_A_DAY = 144  # of both the pumps and the turbines
ANSWERS = 5
PUMP_HISTORY, PUMP_ONSET = 120 * ROWS_A_DAY, 250 * ROWS_A_DAY
PUMP_FAULTS = {"bearing": ["Bearing DE temp"], "impeller": ["Flow", "Discharge pressure"]}
TURBINE_ONSET = datetime.fromisoformat("2017-09-20T00:00:00+00:00")
KELVIN_A_DAY, MOST_KELVIN = 0.25, 20
TURBINE_FAULTS = [
    ["Gear_Bear_Temp_Avg"],
    ["Gen_Bear_Temp_Avg"],
    ["Gen_Phase1_Temp_Avg", "Gen_Phase2_Temp_Avg", "Gen_Phase3_Temp_Avg"],
    ["Hyd_Oil_Temp_Avg"],
    ["Cont_VCP_WtrTemp_Avg"],
]


def quietly(*arguments: object) -> str:
    return subprocess.run([ANDON, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def read(path: Path) -> Rows:
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.reader(file))


def fitted(header: list[str], history: Rows, later: Rows, work: Path, *options: object) -> Path:
    for name, rows in (("history.csv", history), ("later.csv", later[:200])):
        with (work / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
    quietly("run", work / "history.csv", "--test", work / "later.csv", "--no-memory", "--out", work / "fit", *options)
    return work / "fit/model.andon"


class Line:
    """An asset whose log grows, and is watched after each addition."""

    def __init__(self, model: Path, header: list[str], rows: Rows, state: str) -> None:
        self.model, self.rows, self.state, self.row = model, rows, Path(state), 0
        self.append([header])

    def append(self, rows: Rows) -> None:
        with (self.state / "live.csv").open("a", newline="") as file:
            csv.writer(file).writerows(rows)

    def advance(self, end: int) -> list[Figures]:
        """Gives the messages on cases that call someone out."""
        self.append(self.rows[self.row : end])
        self.row = min(end, len(self.rows))
        options = "--once", "--events-only", "--asset", "a", "--state", self.state
        lines = map(json.loads, quietly("watch", self.model, self.state / "live.csv", *options).splitlines())
        return [line for line in lines if line["type"] == "case" and line["severity"] != "notice"]

    def feedback(self, *arguments: object) -> Figures:
        reply: Figures = json.loads(quietly("feedback", *arguments, "--state", self.state, "--json"))
        return reply


@dataclass
class GrowingFault:
    model: Path
    header: list[str]
    rows: Rows
    sensors: list[str]
    ages: Sequence[float]  # for each row; the fault's size is proportional to it
    step: int  # rows from one of the operator's visits to the next
    retraining_steps: int


@dataclass
class Outcome:
    """The fault's size when it was first raised, dismissed and raised again. Each is infinite if that never was."""

    raised: float = math.inf
    dismissed: float = math.inf
    reopened: float = math.inf
    fits: int = 0  # that were put in use


def replayed(fault: GrowingFault, has_operator: bool) -> Outcome:
    onset = next(row for row, age in enumerate(fault.ages) if age > 0)
    visits = [*range(onset % (30 * ROWS_A_DAY), onset, 30 * ROWS_A_DAY), *range(onset, len(fault.rows), fault.step)]
    answered: set[str] = set()
    outcome = Outcome()
    with tempfile.TemporaryDirectory() as state:
        line = Line(fault.model, fault.header, fault.rows, state)
        for visit, end in enumerate([*filter(None, visits if has_operator else []), len(fault.rows)]):
            news = [case for case in line.advance(end) if case["status"] == "new" and case["state"] != "closed"]
            own = [case for case in news if case["sensor_1"] in fault.sensors and case["last_seen_row"] > onset]
            size = fault.ages[own[0]["last_seen_row"] - 1] if own else math.inf
            if own and outcome.raised < math.inf:
                outcome.reopened = size
                break
            if own:
                outcome.raised, outcome.dismissed = size, fault.ages[end - 1]
            if not has_operator:
                break
            firsts = {case["id"] for case in news} - answered
            for id in sorted(firsts):
                line.feedback("false-alarm", id, "--no-memory")
            answered |= firsts
            if end > 10 * ROWS_A_DAY and (firsts or end <= onset or visit % fault.retraining_steps == 0):
                outcome.fits += line.feedback("retrain", "a")["promoted"]
    return outcome


def pump_log(generator: Path, seed: int, change: str) -> Rows:
    done = subprocess.run([sys.executable, "-B", generator, str(seed), change], capture_output=True, check=True)
    return list(csv.reader(done.stdout.decode().splitlines()))


def pump_faults(generator: Path, work: Path) -> Iterator[GrowingFault]:
    for seed in range(3):
        header, *healthy = pump_log(generator, seed, "none")
        model = fitted(header, healthy[:PUMP_HISTORY], healthy[PUMP_HISTORY:], work, "--task", "Cooling water pump")
        for change, sensors in PUMP_FAULTS.items():
            rows = pump_log(generator, seed, change)[1 + PUMP_HISTORY :]
            ages = [max(0, row + PUMP_HISTORY - PUMP_ONSET) for row in range(len(rows))]
            yield GrowingFault(model, header, rows, sensors, ages, ROWS_A_DAY // 6, 6)


def turbine_faults(data: Path, work: Path) -> Iterator[GrowingFault]:
    for folder in sorted(data.glob("plant/edp_wind_*")):
        header, *later = read(folder / "monitor.csv.gz")
        summer = sum(row[0] < "2017-09" for row in later)
        task = json.loads((folder / "meta.json").read_text())["task"]
        for history, rows in ((read(folder / "history.csv.gz")[1:], later), (later[:summer], later[summer:])):
            model = fitted(header, history, rows, work, "--task", task)
            days = [(datetime.fromisoformat(row[0]) - TURBINE_ONSET).total_seconds() / 86400 for row in rows]
            rises = [min(MOST_KELVIN, max(0, day) * KELVIN_A_DAY) for day in days]
            for sensors in TURBINE_FAULTS:
                heated = [list(row) for row in rows]
                for (row, rise), column in itertools.product(
                    zip(heated, rises, strict=True), map(header.index, sensors)
                ):
                    row[column] = row[column] and str(round(float(row[column]) + rise))
                yield GrowingFault(model, header, heated, sensors, rises, ROWS_A_DAY, 7)


def careless_row(name: str, faults: Iterator[GrowingFault]) -> list[str]:
    alone, outcomes, growths = [], [], []
    for fault in faults:
        alone.append(replayed(fault, False))
        outcomes.append(own := replayed(fault, True))
        print(name, fault.sensors[0], alone[-1].raised, own, file=sys.stderr, flush=True)
        # A fault that stopped growing before it had doubled need not reopen.
        if 2 * own.dismissed <= fault.ages[-1]:
            growths.append(own.reopened / own.dismissed)
    raised = [f"{sum(own.raised < math.inf for own in some)}" for some in (alone, outcomes)]
    back = f"{sum(growth < 2 for growth in growths)} of {len(growths)}"
    fits = sum(own.fits for own in outcomes)
    return [
        name,
        str(len(outcomes)),
        " → ".join(raised),
        str(fits),
        back,
        f"{median(growths):.2f}",
        f"{max(growths):.2f}",
    ]


def by_labels(model: Path, header: list[str], rows: Rows, labels: list[bool]) -> list[int] | None:
    """Gives the false cases and the faults with a case, without answers and with them, and then all faults."""

    def is_real(case: Figures) -> bool:
        return any(labels[case["onset_row"] - 1 : case["last_seen_row"]])

    def cases_with(answers: int) -> tuple[list[Figures], int]:
        cases: dict[str, Figures] = {}
        last_answer = 0
        with tempfile.TemporaryDirectory() as state:
            line = Line(model, header, rows, state)
            while line.row < len(rows):
                for case in line.advance(line.row + ROWS_A_DAY if answers else len(rows)):
                    if case["state"] == "closed" and answers:
                        line.feedback("fault" if is_real(case) else "false-alarm", case["id"], "--no-memory")
                        answers, last_answer = answers - 1, line.row
            for case in line.feedback("cases", "--all")["cases"]:
                if case["status"] != "silenced" and case["severity"] != "notice":
                    cases[case["id"]] = case
        return list(cases.values()), last_answer

    untaught, _ = cases_with(0)
    if len(untaught) <= ANSWERS:
        return None
    taught, start = cases_with(ANSWERS)
    stretches = [list(own) for real, own in itertools.groupby(range(start, len(rows)), labels.__getitem__) if real]
    figures = []
    for cases in (untaught, taught):
        figures.append(sum(case["opened_row"] > start and not is_real(case) for case in cases))
        figures.append(
            sum(any(c["onset_row"] <= own[-1] + 1 and c["last_seen_row"] > own[0] for c in cases) for own in stretches)
        )
    return [*figures, len(stretches)]


def with_routine_work(header: list[str], rows: Rows, seed: int) -> list[bool]:
    """Adds two harmless routines that the history lacks, and faults in the same sensors. Returns the labels."""
    draw, labels = random.Random(seed), [False] * len(rows)
    # Each is a sensor, its change, its rows, the days from one to the next, and whether it is a fault.
    kinds = [
        ("Flow", -25, 4, 7, False),
        ("Bearing DE temp", -7, 9, 10, False),
        ("Flow", -20, 60, 45, True),
        ("Flow", -60, 4, 55, True),
        ("Bearing DE temp", 7, 9, 50, True),
    ]
    for sensor, change, length, days, is_fault in kinds:
        for day in range(days, len(rows) // ROWS_A_DAY - 2, days):
            first = day * ROWS_A_DAY + draw.randrange(ROWS_A_DAY)
            size = change * draw.uniform(0.7, 1.3)
            own = range(first, first + round(length * draw.uniform(0.7, 1.3)))
            if all(float(rows[row][header.index("Speed")]) > 900 for row in own):
                for row in own:
                    rows[row][header.index(sensor)] = f"{float(rows[row][header.index(sensor)]) + size:.3f}"
                    labels[row] |= is_fault
    return labels


def pumps_by_labels(generator: Path, work: Path) -> Iterator[list[int] | None]:
    for seed in range(3):
        header, *rows = pump_log(generator, seed, "none")
        history, later = rows[:PUMP_HISTORY], rows[PUMP_HISTORY:]
        model = fitted(header, history, later, work, "--task", "Cooling water pump")
        yield by_labels(model, header, later, with_routine_work(header, later, seed))


def series_by_labels(data: Path, work: Path) -> Iterator[list[int] | None]:
    for folder in sorted(data.glob("timeseries/*")):
        header, *rows = read(folder / "test.csv.gz")
        labels = [float(row.pop()) > 0 for row in rows]
        history = [row[: len(header) - 1] for row in read(folder / "train.csv.gz")[1:]]
        model = fitted(header[:-1], history, rows, work, "--kind", "series")
        figures = by_labels(model, header[:-1], rows, labels)
        if figures:
            print(folder.name, figures, file=sys.stderr, flush=True)
        yield figures


def labels_row(name: str, replays: Iterator[list[int] | None]) -> list[str]:
    found = list(filter(None, replays))
    false, caught, false_after, caught_after, faults = map(sum, zip(*found, strict=True))
    return [name, str(len(found)), f"{false} → {false_after}", f"{caught} → {caught_after}", str(faults)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders `plant` and `timeseries`")
    parser.add_argument("pump", type=Path, help="the script that prints a pump's log for a seed and a change")
    parser.add_argument("--only", choices=["careless", "labels"])
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        if arguments.only != "careless":
            rows = [
                labels_row("Generated pumps with routine work", pumps_by_labels(arguments.pump, work)),
                labels_row("Public series", series_by_labels(arguments.data, work)),
            ]
            header = ["Data", "Series", "False cases", "Faults with a case", "Faults"]
            publish("operator with labels", table(header, rows), arguments.write)
        if arguments.only != "labels":
            rows = [
                careless_row("Generated pumps", pump_faults(arguments.pump, work)),
                careless_row("Real turbines, with planted overheating", turbine_faults(arguments.data, work)),
            ]
            header = ["Data", "Faults", "Raised", "New fits", "Back before doubling", "Median growth", "Most growth"]
            publish("careless operator", table(header, rows), arguments.write)


if __name__ == "__main__":
    main()
