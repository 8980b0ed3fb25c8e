"""The estimators beside PyOD's: the time of `fit` and `decision_function`, and their accuracy."""

import argparse
import importlib
import math
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas
from numpy.typing import NDArray
from page import publish, table
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

NAMES = ["IForest", "LOF", "COPOD", "ECOD", "CBLOF", "HBOS", "KNN", "PCA", "ABOD"]
ROWS, WIDTHS = 10_000, (10, 100)
PAUSE = 0.15  # seconds, in which the threads of the side before stop spinning
Rows = NDArray[np.float64]


def classes_of(name: str) -> list[Any]:
    modules = ["andon.detectors"] if name == "Auto" else ["andon.detectors", f"pyod.models.{name.lower()}"]
    return [getattr(importlib.import_module(module), name) for module in modules]


def sensors(columns: int, seed: int, faulty: float) -> Rows:
    """Sensors driven by four common factors. In a share of the rows, each sensor is far noisier."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(ROWS, columns)) * np.where(random.random((ROWS, 1)) < faulty, 3, 0.3)
    return random.normal(size=(ROWS, 4)) @ np.random.default_rng(0).normal(size=(4, columns)) + noise


def quickest(work: Callable[[], Any], seconds: float, one_thread: bool) -> float:
    clock = time.process_time if one_thread else time.perf_counter
    time.sleep(0 if one_thread else PAUSE)
    times: list[float] = []
    while sum(times) < seconds:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def timings(estimator: Any, history: Rows, new: Rows, seconds: float, ours: bool, one_thread: bool) -> list[float]:
    """The time to fit and score, and the same with `labels_`, which PyOD's `fit` has always made."""
    # With its own alpha, PyOD refuses clusters of like sizes.
    options = {"alpha": 0.8} if estimator.__name__ == "CBLOF" else {}
    options |= {"n_jobs": 1} if ours and one_thread else {}
    estimator(**options).fit(history[:1000]).decision_function(new[:100])  # PyOD compiles some functions at first use

    def work(with_labels: bool) -> Any:
        fitted = estimator(**options).fit(history)
        return fitted.decision_function(new), with_labels and fitted.labels_

    plain = quickest(lambda: work(False), seconds, one_thread)
    return [plain, quickest(lambda: work(True), seconds, one_thread) if ours else plain]


def speed(names: list[str], faulty: float, seconds: float, one_thread: bool) -> str:
    lines: list[list[str]] = []
    ratios: list[list[float]] = []
    for name in names:
        lines.append([f"`{name}`"])
        for columns in WIDTHS:
            history, new = (sensors(columns, seed, faulty) for seed in (1, 2))
            np.random.seed(0)
            ours, theirs = (
                timings(own, history, new, seconds, place == 0, one_thread)
                for place, own in enumerate(classes_of(name))
            )
            ratios.append([peer / own for own, peer in zip(ours, theirs, strict=True)])
            lines[-1] += [f"{1000 * ours[0]:.1f} / {1000 * theirs[0]:.1f}", "{:.1f} ({:.1f})".format(*ratios[-1])]
    plain, with_labels = zip(*ratios, strict=True)
    lines.append(
        [
            "Geometric mean of both widths",
            "",
            "",
            "",
            f"{geometric_mean(plain):.1f} ({geometric_mean(with_labels):.1f})",
        ]
    )
    lines.append(["Least", "", "", "", f"{min(plain):.1f} ({min(with_labels):.1f})"])
    header = [cell for columns in WIDTHS for cell in (f"{columns} columns, ms", "Ratio")]
    return table([f"Andon / PyOD, {faulty:.0%} faulty rows", *header], lines)


def labelled_tables(folder: Path) -> list[tuple[Rows, NDArray[Any]]]:
    """Each set's rows with their faults among them, as a user of PyOD has them."""
    sets = []
    for own in sorted(path for path in folder.glob("*") if path.is_dir()):
        rows = pandas.concat([pandas.read_csv(file) for file in sorted(own.glob("t*.csv*"))]).select_dtypes("number")
        rows = rows.assign(label=rows["label"].fillna(0)).dropna()
        rows = rows.sample(min(len(rows), ROWS), random_state=0)
        sets.append((rows.drop(columns="label").to_numpy(float), rows["label"].to_numpy()))
    return sets


def auroc(estimator: Any, rows: Rows, labels: NDArray[Any]) -> float:
    np.random.seed(0)
    try:
        return float(roc_auc_score(labels, estimator().fit(rows).decision_scores_))
    except ValueError:  # it refused the rows, or gave scores that are not finite
        return math.nan


def accuracy(names: list[str], folder: Path) -> str:
    sets = labelled_tables(folder)
    lines = []
    for name in names:
        aurocs = np.array([[auroc(estimator, *own) for own in sets] for estimator in classes_of(name)])
        both = aurocs[:, ~np.isnan(aurocs).any(axis=0)]
        lines.append([f"`{name}`", " / ".join(f"{own:.3f}" for own in both.mean(axis=1)), str(both.shape[1])])
    return table(["Andon / PyOD", "Mean AUROC", "Tables"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=Path("../shared/data/tabular"), help="labelled sets, for AUROC")
    parser.add_argument("--only", choices=["speed", "work", "faulty", "accuracy"])
    parser.add_argument("--names", nargs="+", default=NAMES)
    parser.add_argument("--seconds", type=float, default=0.4, help="for which each side is repeated")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for part, faulty, one_thread in [("speed", 0.0, False), ("work", 0.0, True), ("faulty", 0.05, True)]:
        if arguments.only in (None, part):
            with threadpool_limits(1 if one_thread else None):
                figures = speed(arguments.names, faulty, arguments.seconds, one_thread)
            publish(f"estimators' {part}", figures, arguments.write)
    if arguments.only in (None, "accuracy"):
        publish("estimators' accuracy", accuracy([*arguments.names, "Auto"], arguments.tables), arguments.write)


if __name__ == "__main__":
    main()
