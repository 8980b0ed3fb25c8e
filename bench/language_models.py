"""Whole runs with each language model, beside the embedded agents.

It rewrites the table of docs/reference/benchmarks/networks.md.
Replaying a run with --llm-plans-only gives the model's own plans without paying for them twice.
"""

import argparse
import shlex
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from page import Figures, kept, publish, table
from public_sets import LabelledSet, described
from whole_runs import judge_without, whole_run

BARE_PROMPTS = Path(__file__).resolve().parent / "bare-prompts"
SETS = ["tabular/ai4i2020", "tabular/fault", "tabular/pageblocks", "tabular/thyroid"]
SETS += ["timeseries/skab_valve1_8", "timeseries/tep_d04", "timeseries/nab_machine_temperature"]
SETS += ["graph/books", "graph/inj_cora", "image/mvtec_toothbrush"]
IMAGE_BUDGET = 30  # reduces the images


def figures_of(entry: LabelledSet, keep: Path, *options: object) -> Figures:
    judge = [] if "--judge" in options else ["--judge", judge_without(entry["group"], keep / f"{entry['group']}.judge")]
    budget = ["--budget", IMAGE_BUDGET] if Path(entry["data"]).is_dir() else []
    run = whole_run(entry, *judge, *budget, *options)
    if "metrics" not in run:
        return {}
    outcomes = [attempt["outcome"] for attempt in run["attempts"]]
    return {
        "auroc": run["metrics"]["auroc"],
        "seconds": run["seconds"],
        "tokens": run["llm"]["tokens"],
        "plans": run["llm"].get("plans") or {},
        "own": all(candidate["by_model"] for candidate in run["candidates"]),
        "fitted": outcomes.count("fitted"),
        "failed": outcomes.count("failed"),
        "handovers": sum("took over" in warning for warning in run["warnings"]),
    }


def column(
    entries: list[LabelledSet], keep: Path, title: str, options: list[str], baseline: list[Figures]
) -> list[str]:
    def runs(variant: str, *more: object, taped: str) -> list[Figures]:
        names = [f"{title} {entry['name']}".replace("/", "_") for entry in entries]
        return [
            kept(keep, f"{name} {variant}", partial(figures_of, entry, keep, *more, taped, keep / f"{name}.tape"))
            for name, entry in zip(names, entries, strict=True)
        ]

    pooled = runs("pooled", *options, taped="--llm-record")
    own = [run for run in runs("own", "--llm-plans-only", taped="--llm-replay") if run.get("own")]
    unjudged = [
        run
        for run in runs("all", "--llm-plans-only", "--judge", "none", "--top", 10, taped="--llm-replay")
        if run.get("own")
    ]
    done = [run for run in pooled if run]
    changes = [run["auroc"] - base["auroc"] for run, base in zip(pooled, baseline, strict=True) if run]
    valid = [
        sum(run["plans"].get(key, 0) for run in done) / (10 * len(done))
        for key in ("valid_at_first", "valid_after_repair")
    ]
    fitted, failed = (sum(run[key] for run in unjudged) for key in ("fitted", "failed"))
    return [
        title,
        f"{len(done)} of {len(entries)}; {sum(run['handovers'] for run in done)}",
        f"{valid[0]:.0%}; {valid[1]:.0%}",
        f"{fitted} of {fitted + failed}",
        f"{mean(run['auroc'] for run in done):.3f} ({min(changes):+.3f})",
        f"{mean(run['auroc'] for run in own):.3f} on {len(own)} sets" if own else "none",
        f"{mean(run['auroc'] for run in unjudged):.3f}" if unjudged else "none",
        f"{mean(run['tokens'] for run in done):,.0f}; {max(run['tokens'] for run in done):,}",
        f"{mean(run['seconds'] for run in done):.0f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folders tabular, timeseries, graph and image")
    parser.add_argument(
        "--model", action="append", required=True, help="options that name one, as in --model='--llm gpt'"
    )
    parser.add_argument("--bare", action="store_true", help="also try each with a Strategist's prompt of one line")
    parser.add_argument("--keep", type=Path, help="a folder for the figures, so that a later call can go on")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    entries = [described(options.data.resolve() / name) for name in SETS]
    with tempfile.TemporaryDirectory() as scratch:
        keep = options.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        baseline = [kept(keep, f"embedded {entry['name']}", partial(figures_of, entry, keep)) for entry in entries]
        variants = {words[-1]: words for words in map(shlex.split, options.model)}
        if options.bare:
            variants |= {f"{name}, bare": [*words, "--prompts", str(BARE_PROMPTS)] for name, words in variants.items()}
        columns = [column(entries, keep, title, words, baseline) for title, words in variants.items()]
    titles = [
        "",
        "Runs that end in a report; handovers",
        "Plans valid at first; after repair",
        "Its plans that ran to scores",
    ]
    titles += [
        "Mean AUROC (worst change on a set)",
        "Its plans alone, judged",
        "Its plans alone, averaged without a judge",
    ]
    titles += ["Tokens a run: mean; most", "Time a run"]
    header, *rows = zip(titles, *columns, strict=True)
    words = f"The embedded agents reach {mean(run['auroc'] for run in baseline):.3f}."
    publish("models", f"{table(header, rows)}\n\n{words}", options.write)


if __name__ == "__main__":
    main()
