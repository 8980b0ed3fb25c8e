"""Time fit plus score of each bare detector beside its peers, on the same inputs and threads."""

import argparse
import contextlib
import sys
from dataclasses import dataclass
from statistics import geometric_mean

from bare import run_andon
from page import publish, table
from peer_timer import PRODUCT_SIDE, REPEAT_SECONDS, PeerTimer, sensor_rows, time_peer, time_product
from peers import CONTESTS, ISOTREE, PYOD

Shape = tuple[int, int]
PRODUCT_CAP = 60
SHAPES = [(10_000, 10), (10_000, 100), (100_000, 10), (100_000, 100)]


@dataclass(order=True)
class PeerTime:
    seconds: float
    capped: bool
    library: str

    def bound(self) -> str:
        return ">" if self.capped else ""


@dataclass
class Race:
    method: str
    shape: Shape
    ours: float
    ours_on_one_thread: float
    peers: list[PeerTime]

    def fastest(self, library: str | None = None) -> PeerTime | None:
        return min((peer for peer in self.peers if library in (None, peer.library)), default=None)

    def sampled(self) -> bool:
        return self.shape[0] > (CONTESTS[self.method].keeps or self.shape[0])

    def ratio(self, peer: PeerTime) -> str:
        ratio = peer.seconds / self.ours
        return f"{peer.bound()}{ratio:.{1 if ratio < 10 else 0}f}×"


def race(method: str, shape: Shape, timer: PeerTimer, usual_cap: float, earlier: list[Race]) -> Race:
    contest = CONTESTS[method]
    rows = sensor_rows(*shape)
    ours, alone = (
        run_andon(method, contest.params, *rows, threads, repeat_for=REPEAT_SECONDS).seconds
        for threads in (timer.threads, 1)
    )
    smaller = [r for r in earlier if r.method == method and r.shape[1] == shape[1] and r.shape[0] < shape[0]]
    cap = max(usual_cap, 2 * ours)
    peers = []
    for index, peer in enumerate(contest.peers):
        hopeless = cap == usual_cap and any(other.peers[index].capped for other in smaller)
        seconds = None if hopeless else timer.seconds(cap, time_peer, method, index, *shape)
        peers.append(PeerTime(seconds or cap, seconds is None, peer.library))
    result = Race(method, shape, ours, alone, peers)
    print(result, file=sys.stderr, flush=True)
    return result


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def time_cell(result: Race) -> str:
    parts = [duration(result.ours) + (" (sampled)" if result.sampled() else "")]
    pyod, fastest = result.fastest(PYOD), result.fastest()
    if pyod:
        parts.append(result.ratio(pyod))
    if fastest and not (pyod and pyod.seconds == fastest.seconds):
        parts.append(f"{fastest.library} {result.ratio(fastest)}")
    return "; ".join(parts)


def grid(races: list[Race], cells: list[str]) -> str:
    shapes = dict.fromkeys(result.shape for result in races)
    rows: dict[str, list[str]] = {}
    for result, cell in zip(races, cells, strict=True):
        rows.setdefault(result.method, [f"`{result.method}`"]).append(cell)
    return table(["Detector", *(f"{count:,} by {columns}" for count, columns in shapes)], rows.values())


def mean_over_pyod(races: list[Race]) -> str:
    pairs = [(result, peer) for result in races if (peer := result.fastest(PYOD))]
    if not pairs:
        return "not run"
    capped = sum(peer.capped for _, peer in pairs)
    mean = geometric_mean(peer.seconds / result.ours for result, peer in pairs)
    return f"{'>' if capped else ''}{mean:.1f}× over {len(pairs)} cases, {capped} capped"


def least_lead(races: list[Race], library: str | None = None) -> str:
    pairs = [(result, peer) for result in races if (peer := result.fastest(library))]
    if not pairs:
        return "not run"
    result, peer = min(pairs, key=lambda pair: pair[1].seconds / pair[0].ours)
    return f"{result.ratio(peer)}: `{result.method}`, {result.shape[0]:,} by {result.shape[1]}, beside {peer.library}"


def search_rates(races: list[Race], product_seconds: float | None) -> str:
    searches = [result for result in races if result.method == "knn" and result.shape[1] == 100]
    if not searches or product_seconds is None:
        return "not run"
    rate = 2 * PRODUCT_SIDE**3 / product_seconds
    shares = (f"{2 * r.shape[0] ** 2 * r.shape[1] / r.ours / rate:.0%} at {r.shape[0]:,} rows" for r in searches)
    return f"{', '.join(shares)}, of {rate / 1e9:.0f} GFLOP/s"


def summary(races: list[Race], threads: int, cap: float, product_seconds: float | None) -> str:
    gains = [result.ours_on_one_thread / result.ours for result in races]
    return table(
        [f"On {threads} threads, with peers capped at {cap:g} s", "Aim", "Measured"],
        [
            ["Speed over PyOD's, geometric mean", "10×", mean_over_pyod(races)],
            ["The same, where Andon keeps every row", "", mean_over_pyod([r for r in races if not r.sampled()])],
            ["Least speed over the fastest peer's", "1×", least_lead(races)],
            [
                "`iforest` over isotree, at least",
                "2×",
                least_lead([r for r in races if r.method == "iforest"], ISOTREE),
            ],
            ["`knn` at 100 columns, over NumPy's matrix product", "70%", search_rates(races, product_seconds)],
            [
                "Speed over one thread's, geometric mean",
                "1.7× on two",
                f"{geometric_mean(gains):.2f}×; {sum(gain >= 1.7 for gain in gains)} of {len(gains)} cases reach 1.7×",
            ],
        ],
    )


def shape_of(text: str) -> Shape:
    rows, columns = text.split("x")
    return int(rows), int(columns)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Only a run of every method and shape writes the page."
    )
    parser.add_argument("--methods", nargs="+", choices=CONTESTS)
    parser.add_argument("--shapes", nargs="+", type=shape_of, metavar="ROWSxCOLUMNS")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cap", type=float, default=15, help="seconds after which a peer is stopped")
    options = parser.parse_args()
    races: list[Race] = []
    with contextlib.closing(PeerTimer(options.threads)) as timer:
        product_seconds = timer.seconds(PRODUCT_CAP, time_product)
        for method in options.methods or CONTESTS:
            for shape in options.shapes or SHAPES:
                races.append(race(method, shape, timer, options.cap, races))
    write = not options.methods and not options.shapes
    publish("aims", summary(races, options.threads, options.cap, product_seconds), write)
    publish("times", grid(races, [time_cell(result) for result in races]), write)
    publish("threads", grid(races, [f"{r.ours_on_one_thread / r.ours:.2f}" for r in races]), write)


if __name__ == "__main__":
    main()
