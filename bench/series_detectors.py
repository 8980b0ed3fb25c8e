"""Every detector for series in a whole run, on the first set of each family: accuracy and processor time."""

import argparse
import json
import resource
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from page import Figures, kept, publish, table

ANDON = Path(__file__).resolve().parent.parent / "build/andon"
DEFAULT = "the default run"


def measure(method: str, folder: Path) -> Figures:
    options = [] if method == DEFAULT else ["--method", method]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as out:
        files = [str(folder / "train.csv.gz"), "--test", str(folder / "test.csv.gz"), "--label", "label"]
        command = [str(ANDON), "run", *files, "--kind", "series", "--no-memory", "--threads", "1", "--out", out]
        subprocess.run([*command, *options], check=True, capture_output=True)
        run = json.loads((Path(out) / "run.json").read_text())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "auroc": run["metrics"]["auroc"],
        "seconds": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        "estimate": sum(candidate["estimated_seconds"] for candidate in run["candidates"] if candidate["chosen"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of sets named FAMILY_NAME")
    parser.add_argument("--keep", type=Path, help="a folder in which finished runs are kept and found")
    parser.add_argument("--methods", nargs="+", help="only print the rows of these")
    options = parser.parse_args()
    families = {folder.name.split("_")[0]: folder for folder in sorted(options.data.iterdir(), reverse=True)}
    sets = sorted(families.values())
    catalogue = json.loads(subprocess.check_output([ANDON, "methods", "--json"]))
    methods = [m["name"] for m in catalogue if m["role"] == "detector" and m["kinds"] == ["series"]]
    rows = []
    for method in options.methods or [DEFAULT, *methods]:
        runs = [kept(options.keep, f"{s.name}.{method}", partial(measure, method, s)) for s in sets]
        aurocs = [run["auroc"] for run in runs]
        cells = [f"{mean(aurocs):.3f}", f"{mean(run['seconds'] for run in runs):.2f}"]
        rows.append([method if method == DEFAULT else f"`{method}`", *cells, *(f"{auroc:.2f}" for auroc in aurocs)])
    rows.sort(key=lambda row: row[1], reverse=True)
    header = ["Detector", "Mean AUROC", "Mean seconds", *(folder.name for folder in sets)]
    publish("series detectors", table(header, rows), write=not options.methods)


if __name__ == "__main__":
    main()
