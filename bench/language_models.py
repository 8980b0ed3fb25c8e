"""Whole runs with each language model, beside the embedded agents, and the DMAIC-IAD paper's ablations with it.

It rewrites the tables of docs/reference/benchmarks/networks.md. A model is asked twice for each set, with and without
an SOP, and every figure comes from replaying those recordings. With all of them at hand, no server is needed.
"""

import argparse
import json
import random
import shlex
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

from page import Figures, kept, publish, table
from public_sets import LabelledSet, described
from whole_runs import judge_without, whole_run

BARE_PROMPTS = Path(__file__).resolve().parent / "bare-prompts"
SETS = ["timeseries/skab_valve1_8", "timeseries/nab_machine_temperature", "timeseries/psm_excerpt"]
SETS += ["tabular/ai4i2020", "tabular/thyroid", "graph/books", "graph/inj_cora"]
IMAGE_BUDGET = 30  # reduces the images
PLANS = 10
DRAWS = 5
OWN = "--llm-plans-only"

# The judge, and the other options.
ABLATIONS = {
    "DMAIC-IAD": ("semantic", ["--top", "1"]),
    "No judge": ("none", ["--top", "1"]),
    "No SOP": ("semantic", ["--top", "1", "--no-sop"]),
    "Strategist only": ("none", ["--top", "1", "--no-sop"]),
}


def with_drawn_plans(recording: Path, draw: int, file: Path) -> Path:
    """Replaces the Strategist's replies by plans from its first schema, each with another method and no settings."""
    tape = json.loads(recording.read_text())
    exchange = next(one for one in tape["exchanges"] if one["purpose"] == "strategist")
    forms = exchange["request"]["schema"]["properties"]["plans"]["items"]["anyOf"]
    chance = random.Random(f"{recording.name} {draw}")
    plans = [
        {key: chance.choice(part["enum"]) for key, part in form["properties"].items() if "enum" in part}
        for form in chance.sample(forms, min(PLANS, len(forms)))
    ]
    exchange["reply"] = {"text": json.dumps({"plans": plans}), "ending": "complete"}
    tape["exchanges"] = [one for one in tape["exchanges"] if one is exchange or one["purpose"] != "strategist"]
    file.write_text(json.dumps(tape))
    return file


@dataclass
class Runs:
    """The runs on one set."""

    entry: LabelledSet
    keep: Path
    threads: int

    def run(self, judge: str, *options: object) -> Figures:
        if judge != "none":
            group = self.entry["group"]
            judge = str(judge_without(group, self.keep / f"{group}.{judge}", "--judge", judge))
        budget = ["--budget", IMAGE_BUDGET] if Path(self.entry["data"]).is_dir() else []
        run = whole_run(self.entry, "--judge", judge, "--threads", self.threads, *budget, *options)
        if "metrics" not in run:
            raise RuntimeError(f"The run on {self.entry['name']} with {options} did not end in a report")
        return {
            "auroc": run["metrics"]["auroc"],
            "tokens": run["llm"]["tokens"],
            "plans": run["llm"].get("plans") or {"asked": PLANS, "valid_at_first": 0, "valid_after_repair": 0},
            "handovers": sum("took over" in warning for warning in run["warnings"]),
        }

    def figures(self, title: str, judge: str, *options: object) -> Figures:
        return kept(self.keep, f"{self.entry['name']} {title}", partial(self.run, judge, *options))

    def recording(self, folder: Path, title: str, *options: object) -> Path:
        file = folder / f"{title} {self.entry['name']}.json"
        if not file.exists():
            print(file.name, self.run("profile", OWN, *options, "--llm-record", file), file=sys.stderr, flush=True)
        return file


@dataclass
class Model:
    title: str
    options: list[str]
    strategist: list[str]  # the options for the runs without an SOP
    prompts: list[str]
    recordings: Path

    def recording(self, runs: Runs, with_sop: bool = True) -> Path:
        if with_sop:
            return runs.recording(self.recordings, self.title, *self.options, *self.prompts)
        return runs.recording(self.recordings, f"{self.title}, no SOP", *self.strategist, *self.prompts, "--no-sop")

    def replayed(self, runs: Runs, title: str, judge: str, *options: str) -> Figures:
        recording = self.recording(runs, "--no-sop" not in options)
        return runs.figures(f"{self.title} {title}", judge, "--llm-replay", recording, *self.prompts, *options)

    def by_chance(self, runs: Runs) -> float:
        tapes = [with_drawn_plans(self.recording(runs), d, runs.keep / f"draw{d}.tape") for d in range(DRAWS)]
        draws = [runs.figures(f"{self.title} {tape.stem}", "profile", OWN, "--llm-replay", tape) for tape in tapes]
        return float(mean(draw["auroc"] for draw in draws))


def with_mean(titles: list[str], columns: list[list[float]]) -> list[list[str]]:
    rows = zip([*titles, "Mean"], *([*column, mean(column)] for column in columns), strict=True)
    return [[title, *(f"{auroc:.3f}" for auroc in aurocs)] for title, *aurocs in rows]


def plans_table(model: Model, sets: list[Runs]) -> str:
    own = [model.replayed(runs, "own", "profile", OWN) for runs in sets]
    columns = [
        [runs.figures("embedded", "profile")["auroc"] for runs in sets],
        [model.replayed(runs, "default", "profile")["auroc"] for runs in sets],
        [run["auroc"] for run in own],
        [model.by_chance(runs) for runs in sets],
    ]
    valid = [run["plans"]["valid_at_first"] / run["plans"]["asked"] for run in own]
    tokens = [run["tokens"] for run in own]
    rows = with_mean([runs.entry["name"] for runs in sets], columns)
    for row, share, count in zip(rows, [*valid, mean(valid)], [*tokens, mean(tokens)], strict=True):
        row += [f"{share:.0%}", f"{count:,.0f}"]
    header = [model.title, "Embedded agents", "With the model", "Its plans alone", "Random plans"]
    repaired = mean(run["plans"]["valid_after_repair"] / run["plans"]["asked"] for run in own)
    handovers = sum(run["handovers"] for run in own)
    words = f"After repair, {repaired:.0%} of its plans are valid. The number of handovers is {handovers}."
    return f"{table([*header, 'Valid at first', 'Tokens'], rows)}\n\n{words}"


def ablations_table(model: Model, sets: list[Runs]) -> str:
    columns = [
        [model.replayed(runs, title, judge, OWN, *options)["auroc"] for runs in sets]
        for title, (judge, options) in ABLATIONS.items()
    ]
    return table([model.title, *ABLATIONS], with_mean([runs.entry["name"] for runs in sets], columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folders tabular, timeseries, graph and image")
    parser.add_argument(
        "--model", action="append", required=True, help="options that name one, as in --model='--llm gpt'"
    )
    parser.add_argument(
        "--strategist", action="append", help="for each model, a team of the Strategist alone, which spares calls"
    )
    parser.add_argument("--bare", action="store_true", help="also try each with a Strategist's prompt of one line")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--recordings", type=Path, help="a folder for the models' replies, which are not asked again")
    parser.add_argument("--keep", type=Path, help="a folder for the figures, so that a later call can go on")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        keep = options.keep or Path(scratch)
        recordings = options.recordings or keep
        for folder in (keep, recordings):
            folder.mkdir(parents=True, exist_ok=True)
        sets = [Runs(described(options.data.resolve() / name), keep, options.threads) for name in options.sets]
        models = []
        for named, alone in zip(options.model, options.strategist or options.model, strict=True):
            words = shlex.split(named)
            for ending, prompts in [("", []), (", bare", ["--prompts", str(BARE_PROMPTS)])][: 1 + options.bare]:
                models.append(
                    Model(words[-1].replace("/", "_") + ending, words, shlex.split(alone), prompts, recordings)
                )
        publish("models", "\n\n".join(plans_table(model, sets) for model in models), options.write)
        publish("model ablations", "\n\n".join(ablations_table(model, sets) for model in models), options.write)


if __name__ == "__main__":
    main()
