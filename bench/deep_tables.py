"""The deep detectors for tables beside PyOD's, each side with its defaults and one thread."""

import argparse
import contextlib
import io
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import torch
from bare import run_andon
from labelled_sets import Labelled, read_set
from page import Figures, kept, publish, table
from pyod.models.auto_encoder import AutoEncoder
from pyod.models.deep_svdd import DeepSVDD
from pyod.models.vae import VAE
from sklearn.metrics import roc_auc_score

MOST_ROWS, MOST_COLUMNS = 2000, 500
PEERS: dict[str, Callable[[int], Any]] = {
    "autoencoder": lambda _: AutoEncoder(verbose=0),
    "vae": lambda _: VAE(verbose=0),
    "deep_svdd": lambda columns: DeepSVDD(columns, verbose=0, random_state=0),
}


def peer(method: str, data: Labelled) -> Figures:
    detector = PEERS[method](data.healthy.shape[1])
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        detector.fit(data.healthy)
    seconds = time.process_time() - start
    return {"auroc": roc_auc_score(data.labels, detector.decision_function(data.scored)), "seconds": seconds}


def ours(method: str, data: Labelled) -> Figures:
    outcome = run_andon(method, {}, data.healthy, data.scored, 1)
    return {"auroc": roc_auc_score(data.labels, outcome.scores), "seconds": outcome.fit_seconds}


def row(method: str, sets: list[Labelled], keep: Path | None) -> list[str]:
    peer(method, sets[0].shortened(64, 4))  # so that no set pays for PyTorch's start
    sides = [
        [kept(keep, f"{s.name}.{method}.{side.__name__}", partial(side, method, s)) for s in sets]
        for side in (ours, peer)
    ]
    leads = [theirs["seconds"] / own["seconds"] for own, theirs in zip(*sides, strict=True)]
    aurocs = (f"{mean(run['auroc'] for run in side):.3f}" for side in sides)
    return [f"`{method}`", *aurocs, f"{geometric_mean(leads):.1f}×", f"{min(leads):.1f}×"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of sets, each with train.csv.gz and a labelled test.csv.gz")
    parser.add_argument("--keep", type=Path, help="a folder in which finished runs are kept and found")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    sets = [read_set(folder).shortened(MOST_ROWS, MOST_COLUMNS) for folder in sorted(options.data.iterdir())]
    header = ["Detector", "Mean AUROC", "PyOD's", "Training is faster by", "At the least"]
    publish("deep tables", table(header, [row(method, sets, options.keep) for method in PEERS]), True)


if __name__ == "__main__":
    main()
