"""Publishes `andon judge eval`, and checks it by whole runs under judges that have not seen the set's group."""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from page import Figures, publish, table
from public_sets import public_sets
from whole_runs import andon, judge_without, whole_run

KINDS = {"tabular": "Tables", "timeseries": "Series", "graph": "Graphs", "image": "Images"}


def standing(figures: Figures, first: bool) -> str:
    least, most = figures["lead_interval"]
    lead = "" if first else f"<br>{figures['lead']:+.3f} ({least:+.3f}, {most:+.3f})"
    return f"{figures['auroc']:.4f}; {figures['regret']:.3f}{lead}"


def publish_evaluation(write: bool) -> None:
    evaluation = json.loads(andon("judge", "eval", "--no-memory", "--json"))
    sections = evaluation["sections"]
    header = ["", *(f"{title.capitalize()}: {section['sets']} sets" for title, section in sections.items())]
    names = list(next(iter(sections.values()))["contenders"])
    rows = [
        [name.capitalize(), *(standing(part["contenders"][name], name == names[0]) for part in sections.values())]
        for name in names
    ]
    unfamiliar = sum(entry["unfamiliar"] for entry in evaluation["sets"])
    words = (
        f"The winner is the {evaluation['winner']}. The profile judge found {unfamiliar} sets unlike its experience. "
        f"On the others, {evaluation['within_uncertainty']:.0%} of the candidates came within its uncertainty."
    )
    publish("evaluation", f"{table(header, rows)}\n\n{words}", write)


def held_out_runs(data: Path, kind: str, judges: Path) -> list[str]:
    judged: dict[str, list[float]] = defaultdict(list)
    unjudged: dict[str, list[float]] = defaultdict(list)
    ranking = []
    entries = public_sets(data, kind)
    for entry in entries:
        del entry["task"]
        run = whole_run(entry, "--judge", judge_without(entry["group"], judges / entry["group"]))
        if "metrics" in run:
            family = entry["group" if kind == "timeseries" else "name"]
            judged[family].append(run["metrics"]["auroc"])
            unjudged[family].append(whole_run(entry, "--judge", "none")["metrics"]["auroc"])
            ranking.append(1000 * run["timings"]["improve"])
    means = [f"{statistics.mean(map(statistics.mean, aurocs.values())):.4f}" for aurocs in (judged, unjudged)]
    times = f"{statistics.median(ranking):.1f} ms, at most {max(ranking):.1f}"
    return [KINDS[kind], f"{len(ranking)} of {len(entries)}", *means, times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folders tabular, timeseries, graph and image")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=["tabular", "timeseries", "graph"])
    parser.add_argument("--write", action="store_true", help="rewrite the tables of docs/reference/benchmarks/judge.md")
    options = parser.parse_args()
    publish_evaluation(options.write)
    with tempfile.TemporaryDirectory() as judges:
        rows = [held_out_runs(options.data, kind, Path(judges)) for kind in options.kinds]
    header = ["", "Ended in a report", "Mean AUROC", "With no judge", "Ranking ten plans, median"]
    publish("held-out runs", table(header, rows), options.write)


if __name__ == "__main__":
    main()
