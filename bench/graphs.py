"""Measures each public graph's AUROC, with a bootstrap interval, for the default and the two detectors of graphs."""

import argparse
import bisect
import csv
import gzip
import random
import statistics
import tempfile
from pathlib import Path

from page import publish, table
from public_sets import LabelledSet, public_sets
from whole_runs import andon, judge_without

METHODS = ("graph_evidence", "graph_autoencoder")
RESAMPLES = 1000


def labels_of(entry: LabelledSet) -> list[bool]:
    with gzip.open(entry["data"], "rt") as file:
        return [float(row[entry["label"]]) == 1 for row in csv.DictReader(file)]


def scores_of(entry: LabelledSet, *options: object) -> list[float]:
    inputs = [entry["data"], "--edges", entry["edges"], "--ignore", entry["label"]]
    with tempfile.TemporaryDirectory() as out:
        andon("run", *inputs, "--no-memory", "--out", out, *options)
        with Path(out, "scores.csv").open(newline="") as file:
            return [float(row["score"] or 0) for row in csv.DictReader(file)]


def auroc(faulty: list[float], healthy: list[float]) -> float:
    ordered = sorted(healthy)
    beaten = sum(bisect.bisect_left(ordered, score) + bisect.bisect_right(ordered, score) for score in faulty)
    return beaten / (2 * len(faulty) * len(healthy))


def resampled(scores: list[float], labels: list[bool], seed: str) -> list[float]:
    """Gives the AUROC, and then that of each resample. Faulty and healthy nodes are drawn apart."""
    faulty = [score for score, label in zip(scores, labels, strict=True) if label]
    healthy = [score for score, label in zip(scores, labels, strict=True) if not label]
    draw = random.Random(seed).choices
    again = (auroc(draw(faulty, k=len(faulty)), draw(healthy, k=len(healthy))) for _ in range(RESAMPLES))
    return [auroc(faulty, healthy), *again]


def with_interval(aurocs: list[float]) -> str:
    cuts = statistics.quantiles(aurocs[1:], n=40)
    return f"{aurocs[0]:.3f} ({cuts[0]:.2f} to {cuts[-1]:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folder graph")
    parser.add_argument("--write", action="store_true", help="rewrite its table in the manual's accuracy.md")
    options = parser.parse_args()
    rows = []
    figures = []
    with tempfile.TemporaryDirectory() as judges:
        for entry in public_sets(options.data, "graph"):
            labels = labels_of(entry)
            judge = judge_without(entry["group"], Path(judges, entry["group"]))
            runs = [("--judge", judge), *(("--method", method) for method in METHODS)]
            figures.append([resampled(scores_of(entry, *run), labels, entry["name"]) for run in runs])
            rows.append([f"`{entry['name']}`", f"{len(labels):,}", str(sum(labels)), *map(with_interval, figures[-1])])
    means = [list(map(statistics.mean, zip(*sets, strict=True))) for sets in zip(*figures, strict=True)]
    rows.append(["Mean", "", "", *map(with_interval, means)])
    header = ["Graph", "Nodes", "Anomalies", "Default", *(f"`{method}`" for method in METHODS)]
    publish("graphs", table(header, rows), options.write)


if __name__ == "__main__":
    main()
