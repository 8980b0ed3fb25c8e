"""Runs in the sandbox: fits and checks a generated detector, or scores with it. The result goes to standard output."""

import importlib
import json
import os
import pickle
import random
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

CHECKED_ROWS = 500
WILD_DEVIATIONS = 6


def scores_of(detector: Any, state: bytes, rows: Any) -> Any:
    scores = np.asarray(detector.score(pickle.loads(state), rows.copy()), dtype=np.float64)
    if scores.shape != (len(rows),):
        raise ValueError(f"score() gave the shape {scores.shape} for {len(rows)} rows, and must give ({len(rows)},)")
    if not np.isfinite(scores).all():
        raise ValueError("score() gave NaN or infinity")
    return scores


def check(detector: Any, state: bytes, healthy: Any) -> None:
    usual = healthy[-CHECKED_ROWS:]
    noise = np.random.default_rng(0).normal(size=usual.shape) * (1 + healthy.std(axis=0))
    both = scores_of(detector, state, np.concatenate([usual, usual + WILD_DEVIATIONS * noise]))
    first, wild = np.split(both, 2)
    if not np.median(wild) > np.median(first):
        raise ValueError("Wild rows must score higher than healthy ones, and they did not")
    if not np.allclose(scores_of(detector, state, usual), first, rtol=1e-4, atol=1e-4 * np.abs(first).max()):
        raise ValueError("A row's score changed when later rows were left out. Do not normalise over the given rows")
    scores_of(detector, state, usual[:1])


def outcome() -> bytes:
    job = json.loads(Path("/in/job.json").read_text())
    rows = np.fromfile("/in/rows", np.float32).reshape(-1, job["columns"]).astype(np.float64)
    random.seed(job["seed"])
    np.random.seed(job["seed"])
    detector = importlib.import_module("detector")
    if job["fit"]:
        state = pickle.dumps(detector.fit(rows.copy()))
        check(detector, state, rows)
        return state
    return bytes(scores_of(detector, Path("/in/state").read_bytes(), rows).tobytes())


def main() -> int:
    output, errors = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(2), "w", errors="replace")
    for printed in (1, 2):  # what the detector prints may be data, and the trace goes to the model
        os.dup2(os.open(os.devnull, os.O_WRONLY), printed)
    try:
        with output:
            output.write(outcome())
    except Exception as error:
        trace = traceback.TracebackException.from_exception(error)
        trace.stack[:] = [frame for frame in trace.stack if frame.filename == "/in/detector.py"]
        with errors:
            errors.writelines(trace.format(chain=False))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
