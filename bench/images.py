"""Andon beside anomalib's PatchCore: accuracy on every set in a folder, and speed and memory on the smallest."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from page import Figures, kept, publish, table

BENCH = Path(__file__).resolve().parent
ANDON = BENCH.parent / "build/andon"
BACKBONES = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}  # by Andon's name and timm's


def measured(*command: object) -> tuple[str, float]:
    """Its output, and its peak memory in MB."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    done = subprocess.run(["time", "-f", "%M", *map(str, command)], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout, int(done.stderr.splitlines()[-1]) / 1024


def andon(folder: Path, plan: Figures | None = None) -> Figures:
    with tempfile.TemporaryDirectory() as out:
        (Path(out) / "plan.json").write_text(json.dumps(plan))
        options = ["--plan", f"{out}/plan.json"] if plan else []
        _, megabytes = measured(ANDON, "run", folder, "--no-memory", "--out", out, *options)
        run = json.loads((Path(out) / "run.json").read_text())
    score = run["timings"].pop("score")
    return {**run["metrics"], "fit": sum(run["timings"].values()), "score": score, "memory": megabytes}


def anomalib(folder: Path, backbone: str, *options: str) -> Figures:
    output, megabytes = measured(sys.executable, BENCH / "anomalib_patchcore.py", folder, backbone, *options)
    return {**json.loads(output.splitlines()[-1]), "memory": megabytes}


def accuracy(sets: list[Path], keep: Path | None) -> str:
    peers = [
        [kept(keep, f"{s.name}.{name}", partial(anomalib, s, name, "--quick-coreset"))["auroc"] for s in sets]
        for name in BACKBONES.values()
    ]
    ours = [kept(keep, f"{s.name}.andon", partial(andon, s)) for s in sets]
    rows = [
        [
            folder.name,
            *(f"{auroc:.3f}" for auroc in (run["auroc"], *others)),
            *(f"{run[key]:.3f}" if key in run else "" for key in ("pixel_auroc", "aupro")),
            *(f"{run[key]:.1%}" for key in ("false_alarm_rate", "recall")),
        ]
        for folder, run, *others in zip(sets, ours, *peers, strict=True)
    ]
    means = (f"{mean(aurocs):.3f}" for aurocs in ([run["auroc"] for run in ours], *peers))
    pooled = (
        f"{sum(run[rate] * run[count] for run in ours) / sum(run[count] for run in ours):.1%}"
        for rate, count in (("false_alarm_rate", "healthy"), ("recall", "faulty"))
    )
    header = ["Set", "Andon's AUROC", *(f"anomalib, `{name}`" for name in BACKBONES), "Pixel AUROC", "AUPRO"]
    return table([*header, "Good that alarm", "Bad that alarm"], [*rows, ["All", *means, "", "", *pooled]])


def speed(folder: Path) -> str:
    rows = []
    for name, timm_name in BACKBONES.items():
        ours = andon(folder, {"features": {"method": name, "params": {"size": 256}}, "detector": "patchcore"})
        theirs = anomalib(folder, timm_name)
        cells = (
            f"{ours[key]:.{digits}f} / {theirs[key]:.{digits}f} {unit}; {theirs[key] / ours[key]:.1f}×"
            for key, unit, digits in (("fit", "s", 1), ("score", "s", 1), ("memory", "MB", 0))
        )
        rows.append([f"`{name}`", *cells, f"{ours['auroc']:.3f} / {theirs['auroc']:.3f}"])
    return table([f"Andon / anomalib on {folder.name}", "Fitting", "Scoring", "Peak memory", "AUROC"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds sets in the layout of MVTec AD")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--keep", type=Path, help="a folder in which finished accuracy runs are kept and found")
    options = parser.parse_args()
    sets = sorted(good.parent.parent for good in options.folder.glob("*/train/good"))
    if options.only != "speed":
        publish("image accuracy", accuracy(sets, options.keep), True)
    if options.only != "accuracy":
        publish("image speed", speed(min(sets, key=lambda s: len(list(s.glob("train/good/*"))))), True)


if __name__ == "__main__":
    main()
