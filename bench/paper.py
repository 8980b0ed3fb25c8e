"""Repeats Tables 1, 2 and 6 of the DMAIC-IAD paper. No judge has seen the group of the set that it is tried on."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from page import Figures, kept, publish, table
from public_sets import LabelledSet, described
from whole_runs import andon, judge_without, whole_run

SETS = ["tabular/vertebral", "tabular/arrhythmia", "timeseries/psm_excerpt", "graph/books", "graph/enron"]
SETS += ["image/mvtec_metal_nut"]
IMAGE_BUDGET = 150  # halves the images' sides, which makes 25 runs bearable on a processor

# The judge, and the other options.
VARIANTS = {
    "Andon's default": ("profile", []),
    "DMAIC-IAD": ("semantic", ["--top", "1"]),
    "No judge": ("none", ["--top", "1"]),
    "No SOP": ("semantic", ["--top", "1", "--no-sop"]),
    "Strategist only": ("none", ["--top", "1", "--no-sop"]),
}

# The paper's AUROC and AUPRC on SETS; its success rate, seconds and tokens; and its figures by K and width.
TABLE_1 = {
    "DMAIC-IAD": [(0.962, 0.914), (0.880, 0.591), (0.870, 0.726), (0.576, 0.064), (0.932, 0.011), (0.872, 0.970)],
    "No judge": [(0.728, 0.565), (0.718, 0.321), (0.698, 0.556), (0.522, 0.036), (0.579, 0.004), (0.704, 0.918)],
    "No SOP": [(0.796, 0.694), (0.736, 0.424), (0.500, 0.306), (0.496, 0.027), (0.443, 0.002), (0.500, 0.809)],
    "Strategist only": [(0.619, 0.560), (0.777, 0.265), (0.689, 0.374), (0.462, 0.036), (0.116, 0.001), (0.647, 0.906)],
}
TABLE_2 = {
    "DMAIC-IAD": "78.2%; 298 s; 20,467",
    "No judge": "77.2%; 154 s; 14,868",
    "No SOP": "69.3%; 220 s; 16,867",
    "Strategist only": "53.9%; 125 s; 13,446",
}
TABLE_6 = {
    (10, 128): (0.872, 0.970),
    (5, 128): (0.749, 0.873),
    (1, 128): (0.695, 0.833),
    (10, 64): (0.747, 0.851),
    (10, 256): (0.831, 0.913),
}


def one_run(entry: LabelledSet, variant: str, seed: int, judges: Path) -> Figures:
    judge, options = VARIANTS[variant]
    if judge != "none":
        file = judges / f"{entry['group']}-{seed}.{judge}"
        judge = str(judge_without(entry["group"], file, "--judge", judge, "--seed", seed))
    budget = ["--budget", IMAGE_BUDGET] if Path(entry["data"]).is_dir() else []
    run = whole_run(entry, "--judge", judge, "--seed", seed, *options, *budget)
    if "metrics" not in run:
        return {}
    planning = sum(run["timings"].get(phase, 0) for phase in ("measure", "define", "analyze", "improve"))
    figures = {"seconds": run["seconds"], "planning": planning, "tokens": run["llm"]["tokens"]}
    return figures | {metric: run["metrics"][metric] for metric in ("auroc", "auprc")}


def choices(entries: list[LabelledSet], candidates: int, width: int, seed: int) -> Figures:
    options = ("--judge", "semantic", "--candidates", candidates, "--width", width, "--seed", seed)
    evaluation = json.loads(andon("judge", "eval", "--no-memory", "--json", *options, *(e["group"] for e in entries)))
    by_name = {entry["name"]: entry["contenders"]["semantic judge, one plan"] for entry in evaluation["sets"]}
    return {entry["name"]: by_name[entry["name"]] for entry in entries}


def pair(auroc: float, auprc: float) -> str:
    return f"{auroc:.3f} / {auprc:.3f}"


def mean_pair(runs: list[Figures]) -> str:
    return pair(mean(run["auroc"] for run in runs), mean(run["auprc"] for run in runs)) if runs else "failed"


def publish_runs(entries: list[LabelledSet], seed_count: int, image_seeds: int, keep: Path, write: bool) -> None:
    accuracy, costs = [], []
    seeds_by_set = [range(image_seeds if Path(entry["data"]).is_dir() else seed_count) for entry in entries]
    for variant in VARIANTS:
        by_set = [
            [kept(keep, f"{variant} {e['name']} {seed}", partial(one_run, e, variant, seed, keep)) for seed in seeds]
            for e, seeds in zip(entries, seeds_by_set, strict=True)
        ]
        accuracy.append([variant, *(mean_pair([run for run in runs if run]) for runs in by_set)])
        if variant in TABLE_1:
            accuracy.append(["*the paper's*", *(f"*{pair(*figures)}*" for figures in TABLE_1[variant])])
        done = [run for runs in by_set for run in runs if run]
        planning, seconds, tokens = (mean(run[key] for run in done) for key in ("planning", "seconds", "tokens"))
        ours = [
            f"{len(done)} of {sum(map(len, seeds_by_set))}",
            f"{planning:.2f} s",
            f"{seconds:.1f} s",
            f"{tokens:.0f}",
        ]
        costs.append([variant, *ours, TABLE_2.get(variant, "")])
    publish("table 1", table(["AUROC / AUPRC", *(entry["name"] for entry in entries)], accuracy), write)
    header = ["", "Ended in a report", "Planning", "Whole run", "Tokens", "The paper's success, time and tokens"]
    publish("table 2", table(header, costs), write)


def publish_sizes(entries: list[LabelledSet], seed_count: int, keep: Path, write: bool) -> None:
    rows = []
    for (candidates, width), theirs in TABLE_6.items():
        seeds = [
            kept(keep, f"{candidates} {width} {s}", partial(choices, entries, candidates, width, s))
            for s in range(seed_count)
        ]
        nut = mean_pair([chosen[entries[-1]["name"]] for chosen in seeds])
        six = mean_pair([figures for chosen in seeds for figures in chosen.values()])
        rows.append([str(candidates), str(width), nut, f"*{pair(*theirs)}*", six])
    publish("table 6", table(["K", "Width", "Metal nuts", "The paper's", "Mean of the six sets"], rows), write)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folders tabular, timeseries, graph and image")
    parser.add_argument("--keep", type=Path, help="a folder for the figures, so that a later call can go on")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--image-seeds", type=int, default=5, help="fewer, for the slow runs on images")
    parser.add_argument("--write", action="store_true", help="rewrite the tables of docs/reference/benchmarks/paper.md")
    options = parser.parse_args()
    entries = [described(options.data.resolve() / name) for name in SETS]
    with tempfile.TemporaryDirectory() as scratch:
        keep = options.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        publish_runs(entries, options.seeds, options.image_seeds, keep, options.write)
        publish_sizes(entries, options.seeds, keep, options.write)


if __name__ == "__main__":
    main()
