"""Generated plant data with known faults, which widens the judge's experience where public sets are few."""

import csv
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, pstdev

from public_sets import LabelledSet

Rows = list[list[float]]
Column = list[float]


def wander(random: Random, length: int, memory: float) -> Column:
    """Of deviation 1, forgetting over `memory` rows."""
    kept = math.exp(-1 / memory)
    values = [random.gauss()]
    while len(values) < length:
        values.append(kept * values[-1] + math.sqrt(1 - kept**2) * random.gauss())
    return values


def mixed(random: Random, causes: Sequence[Column], sensors: int, noise: float) -> list[Column]:
    """Each sensor follows one or two causes, some of them through a saturating gauge."""
    columns = []
    for _ in range(sensors):
        first, second = random.choice(causes), random.choice(causes)
        share, bend, own = random.uniform(-1, 1), random.choice([0.01, 0.01, 0.7]), noise * random.uniform(0.3, 2)
        pairs = zip(first, second, strict=True)
        columns.append([math.tanh(bend * (a + share * b)) / bend + random.gauss(0, own) for a, b in pairs])
    return columns


def process(random: Random, length: int) -> list[Column]:
    causes = [wander(random, length, random.uniform(3, 40)) for _ in range(random.randint(2, 6))]
    return mixed(random, causes, random.randint(6, 30), random.uniform(0.1, 0.6))


def cycles(random: Random, length: int) -> list[Column]:
    period = random.uniform(20, 150)
    phases = [2 * math.pi * row / period + 0.3 * slip for row, slip in enumerate(wander(random, length, 5 * period))]
    columns = []
    for _ in range(random.choice([1, 1, 2, 4])):
        waves = [(order, random.gauss() / order, random.uniform(0, 6)) for order in range(1, 6)]
        noise = random.uniform(0.01, 0.15)
        columns.append([sum(h * math.sin(k * p + s) for k, h, s in waves) + random.gauss(0, noise) for p in phases])
    return columns


def recipes(random: Random, length: int) -> list[Column]:
    settings = [[random.gauss() for _ in range(3)] for _ in range(random.randint(2, 5))]
    causes: list[Column] = [[0], [0], [0]]
    while len(causes[0]) < length:
        goals = random.choice(settings)
        for _ in range(random.randint(30, 120)):
            for cause, goal in zip(causes, goals, strict=True):
                cause.append(cause[-1] + 0.2 * (goal - cause[-1]) + random.gauss(0, 0.03))
    return mixed(random, [cause[:length] for cause in causes], random.randint(4, 16), 0.08)


def daily_load(random: Random, length: int) -> list[Column]:
    day = random.choice([24, 96, 288])
    demand = [math.sin(2 * math.pi * row / day) + 0.4 * x for row, x in enumerate(wander(random, length, day))]
    loads = mixed(random, [demand, wander(random, length, 10)], random.choice([1, 5, 12, 25]), 0.2)
    bursts = random.choice([0, 0.003, 0.01])
    return [[math.exp(0.5 * x) + (random.random() < bursts) * random.expovariate(0.5) for x in load] for load in loads]


def warm_machine(random: Random, length: int) -> list[Column]:
    quick = mixed(random, [wander(random, length, 2), wander(random, length, 6)], random.randint(3, 8), 0.5)
    heat = [wander(random, length, length) for _ in range(2)]
    return quick + mixed(random, heat, random.randint(1, 3), 0.02)


def spoil(random: Random, column: Column, span: range, usual: Column) -> None:
    centre, spread = fmean(usual), pstdev(usual)
    size = random.choice([-1, 1]) * random.uniform(0.7, 3) * spread
    before = column.copy()
    elsewhere = random.randrange(len(usual) // 2)
    faults: list[Callable[[int], float]] = [
        lambda row: before[row] + size,
        lambda row: before[row] + 2 * size * (row - span.start) / len(span),
        lambda row: before[span.start],
        lambda row: before[row] + random.gauss(0, abs(size) / 2),
        lambda row: centre + 0.4 * (before[row] - centre),
        lambda row: before[row] + size * math.sin(0.7 * row),
        lambda row: usual[(elsewhere + row - span.start) % len(usual)],
    ]
    fault = random.choice(faults)
    for row in span:
        column[row] = fault(row)


def plant_faults(random: Random, columns: list[Column], history: int) -> list[int]:
    """Spoils some sensors in each 500 rows after the history, and gives the labels. Flags are left as they are."""
    labels = [0] * len(columns[0])
    sensors = [column for column in columns if len(set(column[:history])) > 2] or columns[:1]
    for first in range(history, len(labels) - 499, 500):
        start = first + random.randint(100, 300)
        span = range(start, start + random.randint(40, 200))
        for column in random.sample(sensors, random.randint(1, 1 + len(sensors) // 5)):
            spoil(random, column, span, column[:history])
        labels[span.start : span.stop] = [1] * len(span)
    return labels


def write(path: Path, rows: Iterable[Sequence[object]], header: Sequence[str]) -> str:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *([f"{x:.5g}" if isinstance(x, float) else x for x in r] for r in rows)])
    return str(path)


def split(folder: Path, rows: Rows, history: int, labels: Sequence[int]) -> LabelledSet:
    names = [f"tag_{number}" for number in range(len(rows[0]))]
    scored = [[*row, label] for row, label in zip(rows, labels, strict=True)][history:]
    return {
        "data": write(folder / "train.csv", rows[:history], names),
        "test": write(folder / "test.csv", scored, [*names, "label"]),
        "label": "label",
    }


def series(plant: Callable[[Random, int], list[Column]]) -> Callable[[Random, Path], LabelledSet]:
    def make(random: Random, folder: Path) -> LabelledSet:
        history = random.choice([500, 1500, 4000])
        columns = plant(random, history + 4000)
        labels = plant_faults(random, columns, history)
        return split(folder, [list(row) for row in zip(*columns, strict=True)], history, labels) | {"kind": "series"}

    return make


def parts(random: Random, folder: Path) -> LabelledSet:
    history, count = random.choice([100, 500, 3000]), 5000
    products = [[random.gauss(0, 2) for _ in range(4)] for _ in range(random.randint(1, 5))]
    made = [random.choice(products) for _ in range(count)]
    causes = [[product[cause] + random.gauss() for product in made] for cause in range(random.randint(2, 4))]
    columns = mixed(random, causes, random.choice([5, 12, 40]), random.uniform(0.1, 0.8))
    labels = [int(row >= history and random.random() < 0.04) for row in range(count)]
    spreads = [pstdev(column) for column in columns]
    for row in (row for row in range(count) if labels[row]):
        for at in random.sample(range(len(columns)), random.randint(1, 1 + len(columns) // 5)):
            shifted = columns[at][row] + random.choice([-1, 1]) * random.uniform(1, 3) * spreads[at]
            columns[at][row] = random.choice([shifted, random.choice(columns[at])])
    skewed = random.random() / 2
    columns = [[math.exp(x / 3) for x in column] if random.random() < skewed else column for column in columns]
    return split(folder, [list(row) for row in zip(*columns, strict=True)], history, labels) | {"kind": "table"}


def graph(folder: Path, traits: Rows, links: set[tuple[int, int]], odd: set[int]) -> LabelledSet:
    nodes = [[f"n{node}", *row, int(node in odd)] for node, row in enumerate(traits)]
    header = ["id", *(f"tag_{number}" for number in range(len(traits[0]))), "label"]
    edges = [(f"n{a}", f"n{b}") for a, b in sorted({(min(link), max(link)) for link in links}) if a != b]
    return {
        "data": write(folder / "nodes.csv", nodes, header),
        "edges": write(folder / "edges.csv", edges, ["source", "target"]),
        "label": "label",
    }


def devices(random: Random, folder: Path) -> LabelledSet:
    count, cell, width = random.choice([300, 1000, 3000]), random.randint(15, 50), random.choice([4, 10, 30])
    habits = [[random.gauss() for _ in range(width)] for _ in range(count // cell + 1)]
    traits = [[math.exp(0.5 * (x + random.gauss(0, 0.5))) for x in habits[node // cell]] for node in range(count)]
    links = {(node, node - node % cell) for node in range(count)} | {(0, hub) for hub in range(0, count, cell)}
    for node in random.choices(range(count), k=random.randint(1, 3) * count):
        links.add((node, min(count - 1, node - node % cell + random.randrange(cell))))
    odd = random.sample([node for node in range(count) if node % cell], count // 30)
    for node in odd[0::3]:  # scans
        links |= {(node, other) for other in random.sample(range(count), random.randint(2, 8))}
    for node in odd[1::3]:  # acts like a device of another cell
        traits[node] = random.choice(traits).copy()
    for node in odd[2::3]:  # floods
        traits[node][random.randrange(width)] *= random.uniform(2, 6)
    return graph(folder, traits, links, set(odd))


def mains(random: Random, folder: Path) -> LabelledSet:
    side, width = random.choice([15, 30, 50]), random.choice([2, 5, 12])
    waves = [(random.gauss(0, 0.2), random.gauss(0, 0.2), random.uniform(0, 6)) for _ in range(width)]
    noise, nodes = random.uniform(0.05, 0.3), range(side * side)
    traits = [
        [math.sin(a * (n % side) + b * (n // side) + c) + random.gauss(0, noise) for a, b, c in waves] for n in nodes
    ]
    links = {(n, n + 1) for n in nodes if (n + 1) % side} | {
        (n - side, n) for n in nodes[side:] if random.random() < 0.6
    }
    odd = random.sample(nodes, len(nodes) // 30)
    for node in odd[::4]:  # is wrongly joined
        links.add((node, random.choice(nodes)))
    for node in sorted(set(odd) - set(odd[::4])):
        traits[node][random.randrange(width)] += random.choice([-1, 1]) * random.uniform(0.5, 2)
    return graph(folder, traits, links, set(odd))


SCENARIOS: dict[str, tuple[Callable[[Random, Path], LabelledSet], int, str]] = {
    "process": (
        series(process),
        5,
        "Distillation column with coupled flows and temperatures; find failing instruments",
    ),
    "cycles": (series(cycles), 5, "Pressure over each cycle of an injection moulding machine; find bad cycles"),
    "recipes": (series(recipes), 5, "Batch mixer that changes between a few recipes; find when a sensor goes wrong"),
    "daily_load": (series(daily_load), 5, "Power meters of a site with a daily pattern; find unusual consumption"),
    "warm_machine": (series(warm_machine), 5, "Motor with vibration, current and bearing temperatures; find faults"),
    "parts": (parts, 6, "Dimensions of machined parts of several types; find parts that are out of line"),
    "devices": (devices, 5, "Devices that talk on a plant network; find scanners and devices that act out of place"),
    "mains": (mains, 5, "Meters on a water supply grid; find those that disagree with their neighbours"),
}


def generated_sets(folder: Path) -> list[LabelledSet]:
    """Writes their files below `folder`."""
    sets = []
    for scenario, (make, count, task) in SCENARIOS.items():
        for number in range(1, count + 1):
            name = f"generated_{scenario}_{number}"
            (folder / name).mkdir(parents=True, exist_ok=True)
            about = {"name": name, "group": f"generated_{scenario}", "generated": True, "task": task}
            sets.append(about | make(Random(name), folder / name))
    return sets
