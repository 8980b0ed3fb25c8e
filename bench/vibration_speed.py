"""Time the features of waveforms against SciPy's, on one thread, and score recordings of a minute and of an hour."""

import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np
from scipy.io import wavfile

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/python"))
import reference_spectra  # noqa: E402

RATE, FRAME, REPEATS = 25600, 2560, 5
BEARING = ["--rpm", "1500", "--bearing", "balls=9,ball=7.94,pitch=39.04"]


def write_noise(path: Path, seconds: int) -> None:
    random = np.random.default_rng(seconds)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for _ in range(seconds):
            file.writeframes(random.normal(0, 2000, RATE).astype("<i2").tobytes())


def time_features(path: Path) -> None:
    frames = (wavfile.read(path)[1] / np.float32(32768)).reshape(-1, FRAME)
    print("| Features | Andon | SciPy | Ratio | Largest difference |\n|---|---|---|---|---|")
    for name in ("levels", "band_spectrum", "envelope_spectrum"):
        ours, theirs = [], []
        for _ in range(REPEATS):
            seconds, values = subprocess.check_output(
                [ROOT / "build/andon_curve_features", name, path, str(FRAME)], text=True
            ).splitlines()
            ours.append(float(seconds))
            start = time.perf_counter()
            expected = getattr(reference_spectra, name)(frames)
            theirs.append(time.perf_counter() - start)
        difference = abs(np.array(values.split(), float) - expected.ravel()).max()
        own, peer = 1e3 * min(ours), 1e3 * min(theirs)
        print(f"| `{name}` | {own:.1f} ms | {peer:.1f} ms | {own / peer:.2f} | {difference:.0e} |")


def time_scoring(folder: Path) -> None:
    andon = str(ROOT / "build/andon")
    subprocess.run(
        [andon, "run", "60.wav", "--healthy", "40", *BEARING, "--no-memory", "--out", "run"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    print("\n| Recording | Time | Peak memory |\n|---|---|---|")
    for name in ("60.wav", "3600.wav"):
        command = ["/usr/bin/time", "-f", "%e %M", andon, "score", "run/model.andon", name, "--out", "scores"]
        seconds, kilobytes = subprocess.run(
            command, cwd=folder, check=True, capture_output=True, text=True
        ).stderr.split()[-2:]
        print(f"| {Path(name).stem} s | {seconds} s | {int(kilobytes) / 1024:.0f} MB |")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for seconds in (60, 3600):
            write_noise(folder / f"{seconds}.wav", seconds)
        time_features(folder / "60.wav")
        time_scoring(folder)


if __name__ == "__main__":
    main()
