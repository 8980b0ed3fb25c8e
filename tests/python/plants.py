"""Generated plant data, and a test case with a scratch folder."""

import os
import warnings
from unittest import mock

import numpy as np
import pandas as pd
from harness import CommandLineTest

import andon


def pump(rows=900, seed=0, fault=slice(700, 760)):
    random = np.random.default_rng(seed)
    load = np.sin(np.arange(rows) / 9)
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2024-03-01", periods=rows, freq="min"),
            "FT.101": 50 + 5 * load + random.normal(0, 0.3, rows),
            "power": 3 + load + random.normal(0, 0.1, rows),
            "starts": random.integers(0, 4, rows),
            "mode": random.choice(["auto", "hand"], rows),
        }
    )
    frame.iloc[fault, 1] -= 6
    return frame


def parts(rows=400, seed=0):
    """The last ten rows are outliers."""
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, 4))
    matrix[-10:] += 6 * random.choice([-1, 1], (10, 4))
    return matrix


class PackageTest(CommandLineTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, self.environment))
        self.enterContext(warnings.catch_warnings(action="ignore", category=andon.AndonWarning))

    def file_scores(self, name):
        return [float(row["score"]) for row in self.rows(name)]

    def assert_close(self, actual, expected):
        self.assertEqual(np.shape(actual), np.shape(expected))
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)
