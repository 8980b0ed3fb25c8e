"""`andon watch` row by row beside PyOD called per row, and its memory over ten million rows. See docs/line.md."""

import argparse
import io
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from page import publish, table
from pyod.models.ecod import ECOD
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.pca import PCA
from whole_runs import ANDON, andon

PEERS = {"knn": KNN, "lof": LOF, "iforest": IForest, "pca": PCA, "hbos": HBOS, "ecod": ECOD}
COLUMNS = 10
HEALTHY_ROWS = 5000
WATCHED_ROWS = 100_000
PEER_SECONDS = 1
HEADER = ",".join(f"sensor {column}" for column in range(COLUMNS)) + "\n"


def as_text(rows: Any) -> str:
    text = io.StringIO()
    np.savetxt(text, rows, "%.4f", ",")
    return text.getvalue()


def fitted(work: Path, *options: str) -> Path:
    andon("run", work / "healthy.csv", "--test", work / "healthy.csv", "--no-memory", "--out", work / "fit", *options)
    return work / "fit/model.andon"


def peer_rate(name: str, healthy: Any, rows: Any) -> float:
    """It is handed arrays, and so neither parses nor prints."""
    detector = PEERS[name]().fit(healthy)
    start, count = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < PEER_SECONDS:
        detector.decision_function(rows[count : count + 1])
        count += 1
    return count / seconds


def own_rate(name: str, work: Path) -> float:
    command = [str(ANDON), "watch", str(fitted(work, "--kind", "table", "--method", name)), "--batch", "1"]
    with (work / "rows.csv").open() as rows:
        start = time.perf_counter()
        subprocess.run([*command, "--threads", "1"], stdin=rows, stdout=subprocess.DEVNULL, check=True)
    return WATCHED_ROWS / (time.perf_counter() - start)


def memory_in_words(work: Path, block: str) -> str:
    """With state kept, and so with the history and the events on disk."""
    command = [str(ANDON), "watch", str(fitted(work, "--kind", "series")), "--state", str(work / "state")]
    watch = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
    assert watch.stdin
    watch.stdin.write(HEADER)
    start, megabytes = time.perf_counter(), []
    for _ in range(10_000_000 // WATCHED_ROWS):
        watch.stdin.write(block)
        status = Path(f"/proc/{watch.pid}/status").read_text()
        megabytes.append(int(status.partition("VmHWM:")[2].split()[0]) / 1024)
    watch.communicate()
    stored = sum(file.stat().st_size for file in (work / "state").rglob("*")) / 2**20
    return (
        f"On a series, with its state kept, the peak memory is {megabytes[9]:.0f} MB after one million rows and "
        f"{megabytes[-1]:.0f} MB after ten.\n"
        f"That takes {time.perf_counter() - start:.0f} s, and leaves {stored:.0f} MB on disk."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    write = parser.parse_args().write
    random = np.random.default_rng(0)
    mixing = random.normal(size=(COLUMNS, COLUMNS))
    healthy, rows = (random.normal(size=(count, COLUMNS)) @ mixing for count in (HEALTHY_ROWS, WATCHED_ROWS))
    block = as_text(rows)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "healthy.csv").write_text(HEADER + as_text(healthy))
        (work / "rows.csv").write_text(HEADER + block)
        rates = {name: (own_rate(name, work), peer_rate(name, healthy, rows)) for name in PEERS}
        lines = [
            [f"`{name}`", f"{own:,.0f}", f"{peer:,.0f}", f"{own / peer:.0f}"] for name, (own, peer) in rates.items()
        ]
        publish("speed", table(["Detector", "Andon, rows a second", "PyOD", "Ratio"], lines), write)
        publish("memory", memory_in_words(work, block), write)


if __name__ == "__main__":
    main()
