"""How fast the default plans check a picture, beside another build of Andon, and what a watch adds to that."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from page import publish, table

ANDON = Path(__file__).resolve().parent.parent / "build/andon"
GOOD = 48
SCORED = 21
ROUNDS = 3


def folder_of(files: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, folder / f"{number:03}{file.suffix}")
    return folder


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_an_image(andon: Path, fit: Path, images: Path) -> float:
    """On one thread, less the time that the program takes to start and to score one."""
    score = (andon, "score", fit / "model.andon", "--threads", 1, "--out", fit / "scores")
    return (seconds(*score, images) - seconds(*score, min(images.iterdir()))) / (SCORED - 1)


def watch_seconds(fit: Path, images: Path) -> float:
    """The median time from a picture's arrival in the folder to its line."""
    drop = fit / "drop"
    drop.mkdir()
    command = (ANDON, "watch", fit / "model.andon", drop, "--threads", 1, "--state", fit / "state")
    delays = []
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
        for image in sorted(images.iterdir()):
            start = time.perf_counter()
            shutil.copy(image, drop)
            next(line for line in watch.stdout or () if json.loads(line)["type"] == "score")
            delays.append(time.perf_counter() - start)
            time.sleep(0.25)
        watch.terminate()
    return median(delays)


def row(data: Path, other: Path, work: Path) -> list[str]:
    good = folder_of(sorted(data.glob("train/good/*"))[:GOOD], work / "good")
    tested = sorted(data.glob("test/*/*"))
    images = folder_of([tested[i * len(tested) // SCORED] for i in range(SCORED)], work / "test")
    fits = {ANDON: work / "own", other: work / "other"}
    for andon, fit in fits.items():
        seconds(andon, "run", good, "--test", min(images.iterdir()), "--no-memory", "--out", fit)
    rounds = [[seconds_an_image(andon, fit, images) for andon, fit in fits.items()] for _ in range(ROUNDS)]
    own, others = (median(times) for times in zip(*rounds, strict=True))
    added = watch_seconds(fits[ANDON], images) - own
    return [data.name, f"{own:.3f} s", f"{others:.3f} s", f"{others / own:.1f}×", f"{added:.2f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's program")
    parser.add_argument("sets", type=Path, nargs="+", help="folders in the layout of MVTec AD")
    parser.add_argument("--write", action="store_true", help="update the manual")
    options = parser.parse_args()
    rows = []
    for data in options.sets:
        with tempfile.TemporaryDirectory() as work:
            rows.append(row(data, options.other, Path(work)))
    header = ["Set", "An image", "In release 0.1", "Ratio", "A watch adds"]
    publish("camera speed", table(header, rows), options.write)


if __name__ == "__main__":
    main()
