"""`andon inspect` on sets in the layout of MVTec AD. It rewrites the tables of docs/reference/benchmarks/images.md.

Without --model: the detectors alone, and their cascade. With it: AnomalyAgent's experiments, for each model given.
With --zero-shot: no good images and no vision model.
"""

import argparse
import json
import os
import random
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean

from page import Figures, kept, publish, table
from whole_runs import ANDON

CLASSES = {
    "mvtec_metal_nut": "metal nut",
    "mvtec_screw": "screw",
    "mvtec_toothbrush": "toothbrush",
    "adfi_hazelnut": "hazelnut",
    "elpv_mono": "solar cell",
    "headct": "CT slice of a head",
    "loco_juice_bottle": "juice bottle",
    "magnetic_tile": "magnetic tile",
}
FEW_SHOT_SETS = ["mvtec_metal_nut", "loco_juice_bottle", "headct"]
TASKS = {"headct": "Only bleeding counts as an anomaly"}  # the paper's run of this set is told so too
DRAWS = 3
PAPER = "--mode paper"
# The good images and the options of each row, which are None for no model.
# K is 5 and N is 3 unless they say otherwise.
EXPERIMENTS: dict[str, tuple[int, str | None]] = {
    **{f"{shots} shots": (shots, PAPER) for shots in (0, 1, 2, 4)},
    "Base": (0, f"{PAPER} --without reflection,tools,templates"),
    "With reflection": (0, f"{PAPER} --without tools,templates"),
    "With reflection and tools": (0, f"{PAPER} --without templates"),
    "4 shots, hard-normal note only": (4, f"{PAPER} --without calibration"),
    "4 shots, calibration only": (4, f"{PAPER} --without hard-normal"),
    **{f"K = {k}": (0, f"{PAPER} --top-k {k}") for k in (1, 3, 7, 9)},
    **{f"N = {n}": (0, f"{PAPER} --confirmations {n}") for n in (1, 2, 4)},
    **{f"Andon, {shots} shots": (shots, "") for shots in (0, 4)},
    **{f"Andon without the trial, {shots} shots": (shots, "--without trial") for shots in (0, 4)},
    **{f"No model, {shots} shots": (shots, None) for shots in (0, 4)},
}


def copy_images(files: Sequence[Path], folder: Path) -> Path:
    for file in files:
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / file.parent.name)
    return folder


def inspected(source: Path, shots: int, draw: int, options: Sequence[str], work: Path, sample: int = 0) -> Figures:
    """Its run.json. Runs in one `work` share the answers to equal questions."""
    tested = sorted(source.glob("test/*/*"))
    if sample:
        sides = [[file for file in tested if (file.parent.name == "good") == good] for good in (True, False)]
        tested = [file for side in sides for file in random.Random(0).sample(side, len(side))[:sample]]
    with tempfile.TemporaryDirectory() as scratch:
        command = [ANDON, "inspect", copy_images(tested, Path(scratch, "test")), "--out", work / "out", *options]
        command += ["--class", CLASSES.get(source.name, source.name.replace("_", " "))]
        command += ["--task", TASKS[source.name]] if source.name in TASKS else []
        if shots:
            good = random.Random(draw).sample(sorted(source.glob("train/good/*")), shots)
            command += ["--normal", copy_images(good, Path(scratch, "normal"))]
        environment = os.environ | {"XDG_DATA_HOME": str(work.resolve())}
        subprocess.run(list(map(str, command)), env=environment, check=True, stdout=subprocess.DEVNULL)
    run: Figures = json.loads((work / "out/run.json").read_text())
    return run


def detector_figures(source: Path, draw: int, work: Path) -> Figures:
    run = inspected(source, 4, draw, [], work / f"{source.name}-{draw}")
    good = [image["verdict"] for image in run["images"] if image["id"].startswith("good/")]
    bad = [image["verdict"] for image in run["images"] if not image["id"].startswith("good/")]
    return {
        "auroc": run["metrics"]["auroc"],
        "f1_max": run["metrics"]["f1_max"],
        "f1_always": run["metrics"]["f1_always_alarm"],
        "good_settled": 1 - good.count("needs_review") / len(good),
        "bad_settled": 1 - bad.count("needs_review") / len(bad),
        "wrong": (good.count("anomalous") + bad.count("normal")) / sum(one != "needs_review" for one in good + bad),
        "bad_passed": bad.count("normal") / len(bad),
    }


def detector_table(sources: Sequence[Path], work: Path) -> str:
    rows = []
    for source in sources:
        draws = [kept(work, f"{source.name}-{d}", partial(detector_figures, source, d, work)) for d in range(DRAWS)]
        means = [mean(figures[key] for figures in draws) for key in draws[0]]
        rows.append([source.name, *(f"{one:.3f}" for one in means[:3]), *(f"{one:.1%}" for one in means[3:])])
    header = ["Set", "AUROC", "F1-max", "F1 of always alarming", "Good settled", "Bad settled"]
    return table([*header, "Settled wrongly", "Bad that pass"], rows)


def zero_shot_figures(source: Path, work: Path) -> Figures:
    batch = inspected(source, 0, 0, [], work / f"{source.name}-batch")
    single = inspected(source, 0, 0, ["--without", "cascade"], work / f"{source.name}-single")
    compared = inspected(source, 0, 0, ["--without", "templates"], work / f"{source.name}-compared")
    good = sum(image["id"].startswith("good/") for image in batch["images"])
    return {
        "aurocs": [run["metrics"]["auroc"] for run in (batch, compared, single)],
        "good": good,
        "bad": len(batch["images"]) - good,
        **batch["verdict"],
    }


def zero_shot_table(sources: Sequence[Path], work: Path) -> str:
    found = {one.name: kept(work, f"{one.name}-zero", partial(zero_shot_figures, one, work)) for one in sources}
    rows = [
        [name, *(f"{auroc:.3f}" for auroc in one["aurocs"])]
        + [f"{one['anomalous'] - one['false_rejects']} of {one['bad']}", f"{one['false_rejects']} of {one['good']}"]
        for name, one in found.items()
    ]
    for title, is_mvtec in (("Mean of MVTec AD's", True), ("Mean of the others", False)):
        if group := [one["aurocs"] for name, one in found.items() if name.startswith("mvtec") == is_mvtec]:
            rows.append([title, *(f"{mean(column):.3f}" for column in zip(*group, strict=True)), "", ""])
    return table(["Set", "In a batch", "Comparison alone", "Single pictures", "Bad rejected", "Good rejected"], rows)


def agent_figures(source: Path, experiment: str, model: str, work: Path, sample: int) -> Figures:
    shots, options = EXPERIMENTS[experiment]
    run = inspected(source, shots, 0, [] if options is None else shlex.split(f"{model} {options}"), work, sample)
    good = [image["verdict"] for image in run["images"] if image["id"].startswith("good/")]
    bad = [image["verdict"] for image in run["images"] if not image["id"].startswith("good/")]
    return {
        **run["metrics"],
        "model": (run["llm"]["models"] or {}).get("vision", "None" if options is None else "Failed its trial"),
        "counts": [
            f"{bad.count('normal')} of {len(bad)}",
            f"{good.count('anomalous')} of {len(good)}",
            f"{run['verdict']['needs_review']} of {len(run['images'])}",
            str(run["llm"]["calls"] + run["llm"]["reused"]),
        ],
    }


def agent_table(sources: Sequence[Path], arguments: argparse.Namespace, work: Path) -> str:
    rows = []
    for number, model in enumerate(arguments.model):
        for experiment in arguments.experiment or EXPERIMENTS:
            for source in sources:
                own = work / f"model{number}-{source.name}"
                own.mkdir(exist_ok=True)
                measure = partial(agent_figures, source, experiment, model, own, arguments.sample)
                found = kept(own, f"{experiment}, sample {arguments.sample}", measure)
                figures = [found.get(key) for key in ("auroc", "verdict_auroc", "f1_max", "f1_always_alarm")]
                rows.append(
                    [experiment, found["model"], source.name]
                    + ["" if figure is None else f"{figure:.3f}" for figure in figures]
                    + found["counts"]
                )
    header = ["Experiment", "Model", "Set", "AUROC", "Of the verdicts", "F1-max", "F1 of always alarming"]
    return table([*header, "Bad that pass", "Good rejected", "For review", "Calls"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the sets")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--zero-shot", action="store_true")
    parser.add_argument("--model", action="append", help="its options, as in --model='--llm gpt'")
    parser.add_argument("--experiment", action="append", choices=EXPERIMENTS, help="only these")
    parser.add_argument("--sample", type=int, default=0, help="only this many good images of a set, and as many bad")
    parser.add_argument("--keep", type=Path, help="a folder for the results, from which a stopped run goes on")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    names = arguments.sets or (list(CLASSES) if arguments.zero_shot else FEW_SHOT_SETS)
    sources = [arguments.folder / name for name in names]
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        if arguments.model:
            publish("agent", agent_table(sources, arguments, work), arguments.write)
        elif arguments.zero_shot:
            publish("zero-shot", zero_shot_table(sources, work), arguments.write)
        else:
            publish("detectors", detector_table(sources, work), arguments.write)


if __name__ == "__main__":
    main()
