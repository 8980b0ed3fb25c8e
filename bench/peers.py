"""Each detector's counterparts in other libraries, with matching parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from bare import Array

PYOD, SKLEARN, ISOTREE, FAISS = "PyOD", "scikit-learn", "isotree", "Faiss"
EVERY_ROW = {"max_rows": 1e6}
RIDGE = 1e-6  # scikit-learn's for a mixture, and the least that Andon allows


@dataclass
class Job:
    healthy: Array
    scored: Array
    threads: int
    seed: int = 0


@dataclass
class Peer:
    library: str
    scores: Callable[[Job], Array]  # fits and scores; higher is more anomalous


@dataclass
class Contest:
    peers: list[Peer]  # agreement is measured with the first
    params: dict[str, float] = field(default_factory=dict)
    random: bool = False
    slow: bool = False  # the first peer takes minutes on 10,000 rows
    keeps: int | None = None  # Andon samples a longer history, and the peers do not


def build(path: str, job: Job, arguments: dict[str, Any]) -> Any:
    """An argument that is callable is computed from the job."""
    module, name = path.rsplit(".", 1)
    values = {key: value(job) if callable(value) else value for key, value in arguments.items()}
    return getattr(import_module(module), name)(**values)


def threads(job: Job) -> int:
    return job.threads


def seed(job: Job) -> int:
    return job.seed


def pyod(path: str, **arguments: Any) -> Peer:
    return Peer(
        PYOD, lambda job: build(f"pyod.models.{path}", job, arguments).fit(job.healthy).decision_function(job.scored)
    )


def sklearn(path: str, **arguments: Any) -> Peer:
    return Peer(
        SKLEARN, lambda job: -build(f"sklearn.{path}", job, arguments).fit(job.healthy).score_samples(job.scored)
    )


def isotree(columns: int) -> Peer:
    arguments = {
        "ndim": lambda job: min(columns, job.healthy.shape[1]),
        "sample_size": lambda job: min(256, len(job.healthy)),
        "ntrees": 100,
        "missing_action": "fail",
        "nthreads": threads,
        "random_seed": seed,
    }
    return Peer(
        ISOTREE, lambda job: build("isotree.IsolationForest", job, arguments).fit(job.healthy).predict(job.scored)
    )


def sklearn_neighbours(job: Job) -> Array:
    index = build("sklearn.neighbors.NearestNeighbors", job, {"n_neighbors": 3, "n_jobs": threads}).fit(job.healthy)
    return index.kneighbors(job.scored)[0].mean(axis=1)


def faiss_neighbours(job: Job) -> Array:
    index = import_module("faiss").IndexFlatL2(job.healthy.shape[1])
    index.add(job.healthy)
    return (index.search(job.scored, 3)[0].clip(0) ** 0.5).mean(axis=1)


def sklearn_covariance(job: Job) -> Array:
    return build("sklearn.covariance.EmpiricalCovariance", job, {}).fit(job.healthy).mahalanobis(job.scored)


def local_outlier_factors(job: Job) -> list[Any]:
    return [build("pyod.models.lof.LOF", job, {"n_neighbors": k, "n_jobs": threads}) for k in (10, 20, 30, 40)]


CONTESTS = {
    "knn": Contest(
        [
            pyod("knn.KNN", n_neighbors=3, method="mean", n_jobs=threads),
            Peer(SKLEARN, sklearn_neighbours),
            Peer(FAISS, faiss_neighbours),
        ],
        EVERY_ROW,
    ),
    "lof": Contest(
        [pyod("lof.LOF", n_jobs=threads), sklearn("neighbors.LocalOutlierFactor", novelty=True, n_jobs=threads)],
        EVERY_ROW,
    ),
    "abod": Contest([pyod("abod.ABOD", n_jobs=threads)], EVERY_ROW),
    "ocsvm": Contest([pyod("ocsvm.OCSVM"), sklearn("svm.OneClassSVM", gamma="auto")], EVERY_ROW),
    "hbos": Contest([pyod("hbos.HBOS")]),
    "ecod": Contest([pyod("ecod.ECOD"), pyod("ecod.ECOD", n_jobs=threads)], EVERY_ROW),
    "copod": Contest([pyod("copod.COPOD"), pyod("copod.COPOD", n_jobs=threads)], EVERY_ROW),
    "pca": Contest([pyod("pca.PCA")]),
    "mahalanobis": Contest([Peer(SKLEARN, sklearn_covariance)], {"ridge": RIDGE}),
    "iforest": Contest(
        [
            pyod("iforest.IForest", n_jobs=threads, random_state=seed),
            sklearn("ensemble.IsolationForest", n_jobs=threads, random_state=seed),
            isotree(1),
        ],
        {"beyond": 0},
        random=True,
    ),
    "extended_iforest": Contest([isotree(3)], {"beyond": 0}, random=True),
    "inne": Contest([pyod("inne.INNE", random_state=seed)], random=True),
    # At its preset of 0.9, PyOD refuses clusters of even sizes.
    "cblof": Contest([pyod("cblof.CBLOF", alpha=0.8, random_state=seed)], {"alpha": 0.8}, random=True),
    "gmm": Contest(
        [
            pyod("gmm.GMM", n_components=4, random_state=seed),
            sklearn("mixture.GaussianMixture", n_components=4, random_state=seed),
        ],
        {"ridge": RIDGE},
        random=True,
    ),
    "mcd": Contest(
        [pyod("mcd.MCD", random_state=seed), sklearn("covariance.EllipticEnvelope", random_state=seed)],
        random=True,
        slow=True,
    ),
    "feature_bagging": Contest(
        [pyod("feature_bagging.FeatureBagging", n_jobs=threads, random_state=seed)],
        random=True,
        slow=True,
        keeps=12_000,
    ),
    "lscp": Contest(
        [pyod("lscp.LSCP", detector_list=local_outlier_factors, random_state=seed)],
        random=True,
        slow=True,
        keeps=12_000,
    ),
    "suod": Contest([pyod("suod.SUOD", n_jobs=threads)], random=True, slow=True, keeps=12_000),
}
