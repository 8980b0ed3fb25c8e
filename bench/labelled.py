"""Compare `andon run --target` with scikit-learn over seeded 80/20 splits.

It prints the table of docs/reference/benchmarks/accuracy.md.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

import pandas as pd
from sklearn import datasets, ensemble, linear_model, svm
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ROOT = Path(__file__).resolve().parent.parent
SETS = ["vertebral", "arrhythmia", "pima", "wpbc", "stamps", "yeast", "fault", "letter", "ai4i2020"]
# These come with scikit-learn, and cover the tasks that the public tables lack.
BUNDLED: dict[str, tuple[str, Callable[[], Any]]] = {
    "digits": ("accuracy", lambda: datasets.load_digits(return_X_y=True)),
    "wine_cultivars": ("accuracy", lambda: datasets.load_wine(return_X_y=True)),
    "diabetes": ("R²", lambda: datasets.load_diabetes(return_X_y=True)),
    "friedman": ("R²", lambda: datasets.make_friedman1(2000, noise=1, random_state=0)),
}
PEERS = ["Linear", "SVM", "Random forest", "Boosting"]


def peers(figure: str, seed: int) -> list[Any]:
    if figure == "R²":
        return [
            linear_model.Ridge(),
            svm.SVR(),
            ensemble.RandomForestRegressor(random_state=seed),
            ensemble.HistGradientBoostingRegressor(random_state=seed),
        ]
    return [
        linear_model.LogisticRegression(max_iter=1000),
        svm.SVC(),
        ensemble.RandomForestClassifier(random_state=seed),
        ensemble.HistGradientBoostingClassifier(random_state=seed),
    ]


def peer_figure(peer: Any, figure: str, train: pd.DataFrame, test: pd.DataFrame) -> float:
    rows, unseen = train.drop(columns="label"), test.drop(columns="label")
    model = make_pipeline(StandardScaler(), peer)
    if figure == "R²":
        centre, spread = train["label"].mean(), train["label"].std()
        model.fit(rows, (train["label"] - centre) / spread)
        return float(r2_score(test["label"], centre + spread * model.predict(unseen)))
    model.fit(rows, train["label"])
    if figure == "accuracy":
        return float(accuracy_score(test["label"], model.predict(unseen)))
    margins = hasattr(peer, "decision_function")
    return float(
        roc_auc_score(test["label"], model.decision_function(unseen) if margins else model.predict_proba(unseen)[:, 1])
    )


def andon_figure(command: list[str], figure: str, train: pd.DataFrame, test: pd.DataFrame, work: Path) -> float:
    """Andon is not shown the test answers; the figure is computed here, from its files."""
    train.to_csv(work / "train.csv", index=False)
    test.drop(columns="label").to_csv(work / "test.csv", index=False)
    options = ["--test", "test.csv", "--target", "label", "--no-memory", "--out", "out"]
    subprocess.run([*command, *options], cwd=work, check=True, capture_output=True)
    assert json.loads((work / "out/run.json").read_text())["kind"] == "table"
    if figure == "AUROC":
        return float(roc_auc_score(test["label"], pd.read_csv(work / "out/scores.csv")["score"]))
    predicted = pd.read_csv(work / "out/predictions.csv")["predicted_label"]
    return float((r2_score if figure == "R²" else accuracy_score)(test["label"], predicted))


def load(name: str, data: Path) -> tuple[str, pd.DataFrame]:
    if name in BUNDLED:
        figure, make = BUNDLED[name]
        rows, answers = make()
        return figure, pd.DataFrame(rows).add_prefix("x").assign(label=answers)
    healthy, mixed = (pd.read_csv(data / name / f"{part}.csv.gz") for part in ("train", "test"))
    return "AUROC", pd.concat([healthy.assign(label=0), mixed], ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*SETS, *BUNDLED])
    parser.add_argument("--andon", type=Path, default=ROOT / "build/andon")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/tabular")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--method", help="run this predictor, and not the default shortlist")
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    command = [str(given.andon.resolve()), "run", "train.csv", *(["--method", given.method] if given.method else [])]

    headings = ["Set", "Rows", "Columns", "Figure", "Andon", *([] if given.no_peers else PEERS), "Andon's seconds"]
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for name in given.sets:
        figure, table = load(name, given.data)
        figures, seconds = [], []
        for seed in range(given.first_seed, given.first_seed + given.splits):
            strata = None if figure == "R²" else table["label"]
            train, test = train_test_split(table, test_size=0.2, random_state=seed, stratify=strata)
            with tempfile.TemporaryDirectory() as work:
                start = time.perf_counter()
                ours = andon_figure(command, figure, train, test, Path(work))
                seconds.append(time.perf_counter() - start)
            others = [] if given.no_peers else peers(figure, seed)
            figures.append([ours, *(peer_figure(peer, figure, train, test) for peer in others)])
        means = " | ".join(f"{mean(column):.3f}" for column in zip(*figures, strict=True))
        print(
            f"| {name} | {len(table)} | {table.shape[1] - 1} | {figure} | {means} | {mean(seconds):.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
