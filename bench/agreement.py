"""Compare each bare detector's scores with its peer's, on labelled tables with standardised columns."""

import argparse
import contextlib
import io
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd
from bare import Array, run_andon
from labelled_sets import Labelled, read_set
from page import publish, table
from peers import CONTESTS, Job, Peer
from sklearn.metrics import roc_auc_score

SLOW_ROWS, SLOW_COLUMNS = 1000, 100
SEEDS = 3
BATCH_DEPENDENT = ("ecod", "copod")


@dataclass
class Comparison:
    correlation: float
    ours: float
    theirs: float


def peer_scores(peer: Peer, job: Job) -> Array | None:
    """None where the peer refuses the data. A score that is not a number stays one."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            return np.asarray(peer.scores(job))
    except (ValueError, AssertionError) as error:
        print(f"{peer.library} refused: {error}", file=sys.stderr)
        return None


def rank_correlation(ours: Array, theirs: Array) -> float:
    return float(pd.Series(ours).corr(pd.Series(theirs), method="spearman"))


def compare(method: str, data: Labelled) -> Comparison | None:
    """The mean over seeds. Rows for which the peer gives no number are left out on both sides."""
    contest = CONTESTS[method]
    if contest.slow:
        data = data.shortened(SLOW_ROWS, SLOW_COLUMNS)
    results = []
    for seed in range(SEEDS if contest.random and not contest.slow else 1):
        theirs = peer_scores(contest.peers[0], Job(data.healthy, data.scored, 1, seed))
        if theirs is None:
            continue
        known = np.isfinite(theirs)
        ours = run_andon(method, contest.params, data.healthy, data.scored, 1, seed).scores[known]
        areas = [roc_auc_score(data.labels[known], scores) for scores in (ours, theirs[known])]
        results.append([rank_correlation(ours, theirs[known]), *areas])
    return Comparison(*np.mean(results, axis=0)) if results else None


def correlation_cells(correlations: list[float]) -> list[str]:
    return [f"{median(correlations):.3f}", f"{sum(value >= 0.99 for value in correlations)} of {len(correlations)}"]


def method_row(method: str, sets: list[Labelled]) -> list[str]:
    results = []
    for data in sets:
        if result := compare(method, data):
            print(method, data.name, result, file=sys.stderr, flush=True)
            results.append(result)
    contest = CONTESTS[method]
    return [
        f"`{method}`" + (", random" if contest.random else ""),
        contest.peers[0].library,
        *correlation_cells([result.correlation for result in results]),
        f"{mean(result.ours for result in results):.3f}",
        f"{mean(result.theirs for result in results):.3f}",
    ]


def history_row(method: str, sets: list[Labelled]) -> list[str]:
    """Scoring the history itself leaves the peer's pooled distributions as they were at fit."""
    contest = CONTESTS[method]
    correlations = [
        rank_correlation(
            run_andon(method, contest.params, data.healthy, data.scored, 1).scores,
            contest.peers[0].scores(Job(data.healthy, data.scored, 1)),
        )
        for data in (replace(data, scored=data.healthy) for data in sets)
    ]
    return [f"`{method}`, scoring its history", contest.peers[0].library, *correlation_cells(correlations), "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of sets, each with train.csv.gz and a labelled test.csv.gz")
    parser.add_argument("--methods", nargs="+", choices=CONTESTS, help="only print the rows of these")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sets = [read_set(folder) for folder in sorted(options.data.iterdir())]
    rows = []
    for method in options.methods or CONTESTS:
        rows.append(method_row(method, sets))
        if method in BATCH_DEPENDENT:
            rows.append(history_row(method, sets))
    header = ["Detector", "Peer", "Median rank correlation", "Sets at 0.99 or more", "Mean AUROC", "The peer's"]
    publish("agreement", table(header, rows), write=not options.methods)


if __name__ == "__main__":
    main()
