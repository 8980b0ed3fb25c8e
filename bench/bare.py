"""Run one of Andon's detectors on arrays, without preparation or calibration."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
PROGRAM = Path(__file__).resolve().parent.parent / "build/andon_bare_method"


@dataclass
class Outcome:
    scores: Array
    seconds: float  # to fit and score, in the quickest repeat
    fit_seconds: float  # in the first


def run_andon(
    method: str,
    params: dict[str, float],
    healthy: Array,
    scored: Array,
    threads: int,
    seed: int = 0,
    repeat_for: float = 0,
) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("healthy", "scored", "scores")]
        healthy.astype(np.float32).tofile(files[0])
        scored.astype(np.float32).tofile(files[1])
        settings = [f"{name}={value}" for name, value in params.items()]
        command = [PROGRAM, method, healthy.shape[1], *files, threads, seed, repeat_for, *settings]
        done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{method}: {done.stderr}")
        seconds = min(sum(map(float, line.split())) for line in done.stdout.splitlines())
        return Outcome(np.fromfile(files[2], dtype=np.float32), seconds, float(done.stdout.split()[0]))
