"""Labelled tables with standardised columns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from bare import Array
from sklearn.preprocessing import StandardScaler


@dataclass
class Labelled:
    name: str
    healthy: Array
    scored: Array
    labels: Array

    def shortened(self, rows: int, columns: int) -> "Labelled":
        """With at most that many columns, and rows in the history and in each class of the test."""
        random = np.random.default_rng(0)
        kept = np.concatenate([random.permutation(np.flatnonzero(self.labels == label))[:rows] for label in (0, 1)])
        healthy = random.permutation(self.healthy)[:rows]
        shown = np.sort(random.permutation(healthy.shape[1])[:columns])
        return Labelled(self.name, healthy[:, shown], self.scored[kept][:, shown], self.labels[kept])


def read_set(folder: Path) -> Labelled:
    healthy, scored = pd.read_csv(folder / "train.csv.gz"), pd.read_csv(folder / "test.csv.gz")
    scaler = StandardScaler().fit(healthy)
    # Both sides get the same numbers; the peers compute in double precision.
    arrays = [scaler.transform(rows[healthy.columns]).astype(np.float32).astype(float) for rows in (healthy, scored)]
    return Labelled(folder.name, arrays[0], arrays[1], scored["label"].to_numpy())
