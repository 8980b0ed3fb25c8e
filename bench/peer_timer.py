"""Time peers in a process of their own, which can be stopped at a time cap."""

import os
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np
from bare import Array
from peers import CONTESTS, Job

REPEAT_SECONDS = 1.0
WARM_UP_ROWS = 400
PRODUCT_SIDE = 4096


def sensor_rows(rows: int, columns: int) -> tuple[Array, Array]:
    """A history and as many rows to score: standardised sensors, driven by four common factors."""
    random = np.random.default_rng(1)
    values = random.normal(size=(2 * rows, 4)) @ random.normal(size=(4, columns))
    values += random.normal(size=values.shape)
    values = (values / values.std(axis=0)).astype(np.float32)
    return values[:rows], values[rows:]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def quickest(work: Callable[[], object]) -> float:
    times = [timed(work)]
    while sum(times) < REPEAT_SECONDS:
        times.append(timed(work))
    return min(times)


def time_peer(started: Callable[[], None], threads: int, method: str, peer: int, rows: int, columns: int) -> float:
    scores = CONTESTS[method].peers[peer].scores
    scores(Job(*sensor_rows(WARM_UP_ROWS, min(columns, 20)), threads))
    job = Job(*sensor_rows(rows, columns), threads)
    started()
    return quickest(lambda: scores(job))


def time_product(started: Callable[[], None], _threads: int) -> float:
    """Of two square matrices of floats: the shape at which BLAS is fastest."""
    left, right, out = (np.ones((PRODUCT_SIDE, PRODUCT_SIDE), dtype=np.float32) for _ in range(3))
    np.matmul(left, right, out=out)
    started()
    return min(quickest(lambda: np.matmul(left, right, out=out)) for _ in range(2))


def share_numpy_kernel() -> None:
    """Faiss bundles an old OpenBLAS, which picks a slow kernel on processors that it does not know."""
    for library in import_module("threadpoolctl").threadpool_info():
        if library["internal_api"] == "openblas":
            os.environ["OPENBLAS_CORETYPE"] = library["architecture"]


def serve(connection: Connection, threads: int) -> None:
    os.setsid()
    share_numpy_kernel()
    with open(os.devnull, "w") as nowhere:
        sys.stdout = sys.stderr = nowhere
        while True:
            measure, arguments = connection.recv()
            try:
                connection.send(measure(lambda: connection.send(None), threads, *arguments))
            except Exception as error:
                connection.send(error)


class PeerTimer:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.worker: tuple[BaseProcess, Connection] | None = None
        # A kernel forced on OpenBLAS would slow the peers.
        for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
            del os.environ[name]
        os.environ["PYTHONWARNINGS"] = "ignore"
        os.environ.update({f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "NUMBA")})

    def seconds(self, cap: float, measure: Callable[..., float], *arguments: Any) -> float | None:
        """None if it passed the cap. Imports and the warm-up do not count."""
        if self.worker is None:
            ours, theirs = get_context("spawn").Pipe()
            process = get_context("spawn").Process(target=serve, args=(theirs, self.threads))
            process.start()
            theirs.close()
            self.worker = process, ours
        connection = self.worker[1]
        connection.send((measure, arguments))
        reply = connection.recv()
        if reply is None:
            # Repeats begin only within REPEAT_SECONDS, so the last one has had the whole cap.
            if not connection.poll(cap + REPEAT_SECONDS):
                self.close()
                return None
            reply = connection.recv()
        if isinstance(reply, Exception):
            raise reply
        return float(reply)

    def close(self) -> None:
        if self.worker is not None and (leader := self.worker[0].pid) is not None:
            os.killpg(leader, signal.SIGKILL)
            self.worker[0].join()
        self.worker = None
