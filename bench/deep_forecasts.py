"""The nine networks beside neuralforecast's of the same name, sizes, batch, steps and rate, on one thread."""

import argparse
import logging
import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import torch
from bare import PROGRAM, Array
from neuralforecast import NeuralForecast, models
from page import Figures, kept, publish, table
from pytorch_lightning.callbacks import LambdaCallback

HORIZON, WINDOW, WIDTH, LAYERS, BATCH, STEPS, RATE = 24, 96, 16, 2, 32, 400, 0.005
FITTED_SHARE, VALIDATION_SHARE = 0.75, 0.15
TRANSFORMER = {"hidden_size": WIDTH, "conv_hidden_size": 2 * WIDTH, "encoder_layers": LAYERS, "scaler_type": "standard"}
ACROSS_SENSORS = {"hidden_size": WIDTH, "d_ff": 2 * WIDTH, "e_layers": LAYERS, "n_heads": 2}
PEERS: dict[str, dict[str, Any]] = {
    "DLinear": {"scaler_type": "standard"},
    "PatchTST": {"hidden_size": WIDTH, "linear_hidden_size": 2 * WIDTH, "encoder_layers": LAYERS, "n_heads": 2},
    "iTransformer": ACROSS_SENSORS,
    "TimeXer": ACROSS_SENSORS,
    "TimeMixer": {"d_model": WIDTH, "d_ff": 2 * WIDTH, "e_layers": LAYERS, "down_sampling_layers": 2},
    "TimesNet": {**TRANSFORMER, "conv_hidden_size": WIDTH, "top_k": 2, "num_kernels": 2},
    "Informer": {**TRANSFORMER, "n_head": 2},
    "Autoformer": {**TRANSFORMER, "n_head": 2, "factor": 1},
    "FEDformer": {**TRANSFORMER, "modes": 16},  # it takes eight heads only
}


def read_series(folder: Path) -> Array:
    """Both files joined, in deviations of the rows that are fitted on."""
    joined = pd.concat([pd.read_csv(folder / name) for name in ("train.csv.gz", "test.csv.gz")])
    rows = joined.drop(columns="label").select_dtypes("number").to_numpy()
    fitted = rows[: int(FITTED_SHARE * len(rows))]
    return ((rows - fitted.mean(0)) / fitted.std(0)).astype(np.float32)


def ours(name: str, rows: Array) -> Figures:
    fitted = int(FITTED_SHARE * len(rows))
    sizes = {} if name == "DLinear" else {"width": WIDTH, "layers": LAYERS}
    params = {"window": WINDOW, "batch": BATCH, "steps": STEPS, "rate": RATE, **sizes}
    with tempfile.TemporaryDirectory() as folder:
        rows.tofile(f"{folder}/rows")
        command = [PROGRAM.with_name("andon_bare_forecaster"), name, rows.shape[1], f"{folder}/rows", fitted, HORIZON]
        command += [f"{folder}/out", 0, *(f"{key}={value}" for key, value in params.items())]
        seconds, steps, weights = map(float, subprocess.check_output([str(part) for part in command]).split())
        forecasts = np.fromfile(f"{folder}/out", np.float32).reshape(-1, HORIZON, rows.shape[1])
    actual = np.array([rows[origin : origin + HORIZON] for origin in range(fitted, len(rows) - HORIZON + 1)])
    return {"mae": float(np.abs(forecasts - actual).mean()), "step": seconds / steps, "weights": weights}


def peer(name: str, rows: Array) -> Figures:
    """Its time is that inside its training steps alone, while Andon's includes sampling and validation."""
    fitted, sensors = int(FITTED_SHARE * len(rows)), rows.shape[1]
    marks: list[float] = []
    timer = LambdaCallback(
        on_train_batch_start=lambda *_: marks.append(-time.process_time()),
        on_train_batch_end=lambda *_: marks.append(time.process_time()),
    )
    kind = getattr(models, name)
    model = kind(
        h=HORIZON,
        input_size=WINDOW,
        max_steps=STEPS,
        learning_rate=RATE,
        num_lr_decays=3,
        windows_batch_size=BATCH * (sensors if name in ("DLinear", "PatchTST") else 1),
        inference_windows_batch_size=256,
        val_check_steps=STEPS // 12,
        early_stop_patience_steps=4,
        callbacks=[timer],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        **({"n_series": sensors} if kind.MULTIVARIATE else {}),
        **PEERS[name],
    )
    long = pd.DataFrame(rows).reset_index(names="ds").melt("ds", var_name="unique_id", value_name="y")
    found = NeuralForecast([model], freq=1).cross_validation(
        long.astype({"unique_id": int}),
        n_windows=None,
        val_size=int(VALIDATION_SHARE * fitted),
        test_size=len(rows) - fitted,
    )
    weights = sum(part.numel() * (2 if part.is_complex() else 1) for part in model.parameters())
    return {
        "mae": float((found[name] - found["y"]).abs().mean()),
        "step": 2 * sum(marks) / len(marks),
        "weights": weights,
    }


def row(name: str, series: dict[str, Array], keep: Path | None) -> list[str]:
    pairs = [
        [kept(keep, f"{title}.{name}.{side.__name__}", partial(side, name, rows)) for side in (ours, peer)]
        for title, rows in series.items()
    ]
    leads = [theirs["step"] / own["step"] for own, theirs in pairs]
    return [
        f"`{name.lower()}`",
        *(f"{own['mae']:.3f} / {theirs['mae']:.3f}" for own, theirs in pairs),
        " / ".join(f"{side['weights']:,.0f}" for side in pairs[0]),
        f"{geometric_mean(leads):.1f}×, at least {min(leads):.1f}×",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", type=Path, nargs="+", help="folders, each with train.csv.gz and test.csv.gz")
    parser.add_argument("--keep", type=Path, help="a folder in which finished runs are kept and found")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    series = {folder.name: read_series(folder) for folder in options.series}
    header = ["Andon / neuralforecast", *(f"Error on {title}" for title in series), "Weights", "A step is faster by"]
    publish("deep forecasts", table(header, [row(name, series, options.keep) for name in PEERS]), True)


if __name__ == "__main__":
    main()
