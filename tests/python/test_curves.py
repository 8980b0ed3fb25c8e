"""Vibration and cycles from Python, and the features of waveforms against SciPy."""

import subprocess

import numpy as np
import pandas as pd
import reference_spectra
from harness import BUILD, CommandLineTest
from scipy.io import wavfile

import andon


class Curves(CommandLineTest):
    def test_the_features_match_scipy(self):
        random = np.random.default_rng(0)
        clip = (3 + random.standard_t(4, 12000) + np.sin(0.3 * np.arange(12000))).astype("f4")
        wavfile.write(self.folder / "clip.wav", 12000, clip)
        for name in ("levels", "band_spectrum", "envelope_spectrum"):
            for size in (512, 1200, 2560):
                with self.subTest(name=name, size=size):
                    said = subprocess.check_output(
                        [BUILD / "andon_curve_features", name, self.folder / "clip.wav", str(size)], text=True
                    )
                    frames = clip[: clip.size // size * size].reshape(-1, size).astype(float)
                    np.testing.assert_allclose(
                        np.array(said.split()[1:], float), getattr(reference_spectra, name)(frames).ravel(), atol=1e-3
                    )

    def test_a_folder_of_recordings_is_run_and_scored(self):
        motor = self.folder / "motor"
        subprocess.run([BUILD / "andon_demo_bearing", motor], check=True)
        result = andon.run(motor, healthy=30, rpm=1500, fault_orders={"BPFO": 3.585, "BPFI": 5.415}, no_memory=True)
        self.assertEqual(list(result.cases["cause"]), ["outer race"])
        np.testing.assert_allclose(result.model.score(motor).scores[30:], result.scores, rtol=1e-4)

    def test_frames_are_cut_into_cycles(self):
        subprocess.run([BUILD / "andon_demo_press", self.folder / "good.csv", self.folder / "today.csv"], check=True)
        good, today = (pd.read_csv(self.folder / name) for name in ("good.csv", "today.csv"))
        result = andon.run(good, test=today, cycle="Cycle", no_memory=True)
        self.andon("run", "good.csv", "--test", "today.csv", "--cycle", "Cycle")
        expected = [float(row["score"]) for row in self.rows("andon-run/scores.csv")]
        np.testing.assert_allclose(result.scores, expected, rtol=1e-4, atol=1e-4)
        self.assertEqual(list(result.table["cause"])[109], "unfinished")
