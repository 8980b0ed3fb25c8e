"""What Python adds to the C++ library's time, and the estimators beside PyOD's."""

import argparse
import importlib
import math
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas
import polars
import pyarrow
from numpy.typing import NDArray
from page import publish, table
from sklearn.metrics import roc_auc_score

import andon

BUILD = Path(__file__).resolve().parent.parent / "build"
ROWS, COLUMNS, REPEATS = 100_000, 10, 25
PAUSE = 0.1  # seconds, in which the threads of the side before stop spinning
ESTIMATORS = ["IForest", "KNN", "LOF", "ECOD", "COPOD", "HBOS", "PCA", "INNE"]


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def correlated(rows: int) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 4)) @ random.normal(size=(4, COLUMNS)) + 0.3 * random.normal(size=(rows, COLUMNS))


def overheads(method: str | None, folder: Path) -> list[list[str]]:
    """The two sides take turns, so that a change in the machine's load falls on both."""
    matrix = correlated(ROWS)
    matrix.T.tofile(folder / "columns")
    named = {f"column_{j + 1}": matrix[:, j].copy() for j in range(COLUMNS)}
    inputs = {
        "NumPy": matrix,
        "pandas": pandas.DataFrame(named),
        "Polars": polars.DataFrame(named),
        "Arrow": pyarrow.table(named),
    }
    options: andon.Options = {"no_memory": True, "method": method} if method else {"no_memory": True}
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in ["C++", *inputs]}
    command = [str(BUILD / "andon_library_calls"), str(folder / "columns"), str(COLUMNS), *filter(None, [method])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as library:
        assert library.stdin and library.stdout
        for _ in range(REPEATS):
            time.sleep(PAUSE)
            print(file=library.stdin, flush=True)
            running, scoring, total = map(float, library.stdout.readline().split())
            seconds["C++"].append((running, scoring))
            for name, data in inputs.items():
                time.sleep(PAUSE)
                start = time.perf_counter()
                fitted = andon.run(data, **options)
                count = len(fitted.scores)
                middle = time.perf_counter()
                scores = fitted.model.score(data).scores
                seconds[name].append((middle - start, time.perf_counter() - middle))
                assert count == ROWS and math.isclose(scores.sum(), total, rel_tol=1e-4)
    lines = []
    for step, call in enumerate(["run", "score"]):
        base, *others = (median(pair[step] for pair in own) for own in seconds.values())
        lines.append(
            [
                f"`{call}`, {method or 'automatic'}",
                f"{1000 * base:.0f} ms",
                *(f"{own / base - 1:+.0%}" for own in others),
            ]
        )
    return lines


def beside_pyod(name: str, sets: list[tuple[NDArray[Any], NDArray[Any]]]) -> list[str]:
    modules = ["andon.detectors"] if name == "Auto" else ["andon.detectors", f"pyod.models.{name.lower()}"]
    classes = [getattr(importlib.import_module(module), name) for module in modules]
    matrix = correlated(ROWS // 5)
    figures: list[list[str]] = []
    all_aurocs = []
    for estimator in classes:
        estimator().fit(matrix[:1000])  # PyOD compiles some functions at first use
        runs = [timed(estimator().fit, matrix) for _ in range(3)]
        scoring = median(timed(fitted.decision_function, matrix)[1] for fitted, _ in runs)
        aurocs = []
        for rows, labels in sets:
            np.random.seed(0)
            try:
                aurocs.append(roc_auc_score(labels, estimator().fit(rows).decision_scores_))
            except ValueError:  # it refused the rows, or gave scores that are not finite
                aurocs.append(math.nan)
        all_aurocs.append(aurocs)
        figures.append([f"{median(own for _, own in runs):.2f}", f"{scoring:.3f}"])
    both = np.array(all_aurocs)[:, ~np.isnan(all_aurocs).any(axis=0)]
    cells = [" / ".join(pair) for pair in zip(*figures, strict=True)]
    return [f"`{name}`", *cells, " / ".join(f"{own:.3f}" for own in both.mean(axis=1)), str(both.shape[1])]


def labelled_tables(folder: Path) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """Each set's rows with their faults among them, as a user of PyOD has them."""
    sets = []
    for own in sorted(path for path in folder.glob("*") if path.is_dir()):
        rows = pandas.concat([pandas.read_csv(file) for file in sorted(own.glob("t*.csv*"))]).select_dtypes("number")
        rows = rows.assign(label=rows["label"].fillna(0)).dropna()
        rows = rows.sample(min(len(rows), 10_000), random_state=0)
        sets.append((rows.drop(columns="label").to_numpy(float), rows["label"].to_numpy()))
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=Path("../shared/data/tabular"), help="labelled sets, for AUROC")
    parser.add_argument("--only", choices=["calls", "estimators"])
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.only != "estimators":
        with tempfile.TemporaryDirectory() as folder:
            lines = [line for method in (None, "iforest") for line in overheads(method, Path(folder))]
        publish("python calls", table(["Call", "C++", "NumPy", "pandas", "Polars", "Arrow"], lines), arguments.write)
    if arguments.only != "calls":
        sets = labelled_tables(arguments.tables)
        header = ["Andon / PyOD", "`fit`, s", "`decision_function`, s", "Mean AUROC", "Tables"]
        publish(
            "estimators", table(header, (beside_pyod(name, sets) for name in [*ESTIMATORS, "Auto"])), arguments.write
        )


if __name__ == "__main__":
    main()
