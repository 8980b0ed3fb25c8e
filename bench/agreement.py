"""Compare each detector with PyOD's of the same name. Prints the Markdown table of docs/benchmarks.md."""

import argparse
import json
import subprocess
import tempfile
import warnings
from importlib import import_module
from pathlib import Path
from statistics import mean, median
from typing import Any

import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

ROOT = Path(__file__).resolve().parent.parent
# PyOD's class, and the arguments that match Andon's presets.
PEERS: dict[str, tuple[str, dict[str, Any]]] = {
    "knn": ("KNN", {"n_neighbors": 3, "method": "mean"}),
    "lof": ("LOF", {}),
    "hbos": ("HBOS", {}),
    "ecod": ("ECOD", {}),
    "copod": ("COPOD", {}),
    "iforest": ("IForest", {"random_state": 0}),
    "cblof": ("CBLOF", {"random_state": 0}),
    "inne": ("INNE", {"random_state": 0}),
}


def compare(andon: Path, method: str, folder: Path, work: Path) -> tuple[float, float, float]:
    """The rank correlation of the two detectors' scores, then Andon's AUROC and PyOD's."""
    train, test = folder / "train.csv.gz", folder / "test.csv.gz"
    (work / "plan.json").write_text(json.dumps({"detector": method}))
    options = ["--ignore", "label", "--kind", "table", "--no-memory", "--plan", f"{work}/plan.json", "--out", str(work)]
    subprocess.run([andon, "run", train, "--test", test, *options], check=True, capture_output=True)
    ours = pd.read_csv(work / "scores.csv")["score"]

    healthy, scored = pd.read_csv(train), pd.read_csv(test)
    scaler = StandardScaler().fit(healthy)
    name, arguments = PEERS[method]
    peer = getattr(import_module(f"pyod.models.{method}"), name)(**arguments).fit(scaler.transform(healthy))
    theirs = pd.Series(peer.decision_function(scaler.transform(scored[healthy.columns])))
    labels = scored["label"]
    return ours.corr(theirs, method="spearman"), roc_auc_score(labels, ours), roc_auc_score(labels, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of sets, each with train.csv.gz and a labelled test.csv.gz")
    parser.add_argument("--andon", type=Path, default=ROOT / "build/andon")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Detector | Median rank correlation | Sets at 0.99 or more | Mean AUROC | PyOD's |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        for method in PEERS:
            results = [compare(options.andon, method, folder, Path(work)) for folder in sorted(options.data.iterdir())]
            correlations, ours, theirs = zip(*results, strict=True)
            close = sum(correlation >= 0.99 for correlation in correlations)
            print(
                f"| `{method}` | {median(correlations):.3f} | {close} of {len(results)} "
                f"| {mean(ours):.3f} | {mean(theirs):.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
