"""What the estimators of `andon.detectors` share: PyOD's interface, over a run."""

import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binom
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from andon import _core
from andon._errors import InputError, warn
from andon._frames import plain_frame
from andon._option_types import Data, PathLike
from andon._options import call_of
from andon._run import Model, Result

_NO_BUDGET = 1e9  # seconds
_NOT_OF_THE_SCORES = {"algorithm", "behaviour", "cache_size", "copy", "leaf_size", "n_features", "novelty", "verbose"}


@dataclass(kw_only=True, repr=False, eq=False)
class Detector(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no types
    """Rows of numbers in, scores out: higher is more unusual. NaN is a gap, which is filled.

    `fit` may be given faults among the rows. It sets aside what stands out, and scores each row without its own help.

    Attributes after `fit`:
        decision_scores_: of the rows that were fitted on.
        threshold_: the score above which `contamination` of those lie.
        labels_: 1 for those, else 0.
        model_: the `andon.Model`, which `andon score` and `andon watch` take once it is saved.
        plan_: the plans in it.
    """

    contamination: float = 0.1
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    _method: ClassVar[str]
    _kind: ClassVar[str] = "table"
    _catalogue_names: ClassVar[Mapping[str, str]] = {}  # of the parameters
    _most_samples: ClassVar[int]

    def _planning(self, rows: int) -> dict[str, Any]:
        given = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        if isinstance(given.get("max_samples"), float) and 0 < given["max_samples"] <= 1:
            given["max_samples"] = min(max(int(given["max_samples"] * rows), 2), self._most_samples)
        if "variance" in self._catalogue_names and isinstance(given.get("n_components"), float):
            given["variance"] = given.pop("n_components")
        params = {
            theirs: given[ours] for ours, theirs in self._catalogue_names.items() if given.get(ours, "auto") != "auto"
        }
        idle = given.keys() - self._catalogue_names.keys() - Detector.__dataclass_fields__.keys() - _NOT_OF_THE_SCORES
        if idle:
            ours = f"Its own are {', '.join(self._catalogue_names)}; `andon methods {self._method}` describes it."
            warn([f"Andon's {type(self).__name__} does not use PyOD's {', '.join(sorted(idle))}. {ours}"])
        return {"method": self._method, "params": params, "budget": _NO_BUDGET, "no_sop": True, "kind": self._kind}

    def _machine(self) -> dict[str, Any]:
        return {"threads": None if self.n_jobs is None or self.n_jobs < 0 else self.n_jobs}

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, numbers.Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31))

    def _rows(self, X: ArrayLike, reset: bool) -> dict[str, Any]:
        matrix = validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan", ensure_min_samples=2 if reset else 1
        )
        names = getattr(self, "feature_names_in_", [f"column_{j + 1}" for j in range(matrix.shape[1])])
        return {"data": "<X>", "frames": {"<X>": plain_frame(np.require(matrix, requirements="A"), names)}}

    def _fit(self, inputs: dict[str, Any], rows: int = 0) -> Self:
        if not isinstance(self.contamination, numbers.Real) or not 0 < float(self.contamination) <= 0.5:
            raise InputError(f"contamination is {self.contamination!r}. Give a share above 0 and up to 0.5.")
        result = Result(
            _core.run(*call_of(**inputs, **self._planning(rows), **self._machine(), seed=self._seed(), no_memory=True))
        )
        warn(text for text in result.warnings if text.startswith("The plan ") or self._kind == "image")
        self.model_: Model = result.model
        self.plan_: list[dict[str, Any]] = result.record["plan"]
        scores = result.scores
        self.threshold_: float = float(np.nanpercentile(scores, 100 * (1 - self.contamination)))
        self.decision_scores_: NDArray[np.float64] = scores
        self.labels_: NDArray[np.int64] = self._labels(scores)
        return self

    def _labels(self, scores: NDArray[np.float64]) -> NDArray[np.int64]:
        """A row without readings is never called normal."""
        return (~(scores <= self.threshold_)).astype(np.int64)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """`y` is not used."""
        inputs = self._rows(X, reset=True)
        return self._fit(inputs, len(inputs["frames"]["<X>"][1][0][2]))

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """-log10 of the chance that a normal row scores as high; NaN for a row of nothing but NaN."""
        check_is_fitted(self, "model_")
        scores = self.model_._core.plain_scores(*call_of(**self._rows(X, reset=False), **self._machine()))
        return np.frombuffer(scores, np.float32).astype(np.float64)

    @overload
    def predict(self, X: ArrayLike, return_confidence: Literal[False] = False, **inputs: Any) -> NDArray[np.int64]: ...
    @overload
    def predict(
        self, X: ArrayLike, return_confidence: Literal[True], **inputs: Any
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
    def predict(self, X: ArrayLike, return_confidence: bool = False, **inputs: Any) -> Any:
        """1 for an outlier, else 0."""
        labels = self._labels(self.decision_function(X, **inputs))
        return (labels, self.predict_confidence(X, **inputs)) if return_confidence else labels

    def predict_confidence(self, X: ArrayLike, **inputs: Any) -> NDArray[np.float64]:
        """The chance that a fit on other such rows would predict the same: ExCeeD, by Perini and others (2020)."""
        scores = self.decision_function(X, **inputs)
        rows = len(self.decision_scores_)
        below = (1 + np.searchsorted(np.sort(self.decision_scores_), scores, side="right")) / (2 + rows)
        outlier = binom.sf(rows - int(rows * self.contamination), rows, below)
        return np.asarray(np.where(self._labels(scores), outlier, 1 - outlier), np.float64)

    def fit_predict(self, X: ArrayLike, y: object = None, **inputs: Any) -> NDArray[np.int64]:
        return self.fit(X, y, **inputs).labels_

    def predict_proba(
        self, X: ArrayLike, method: Literal["linear", "unify"] = "linear", **inputs: Any
    ) -> NDArray[np.float64]:
        """Columns for normal and outlier, on PyOD's two scales. They order rows, and are not calibrated chances."""
        scores = self.decision_function(X, **inputs)
        fitted = self.decision_scores_
        if method == "linear":
            outlier = (scores - np.nanmin(fitted)) / (np.nanmax(fitted) - np.nanmin(fitted) or 1)
        elif method == "unify":
            outlier = np.vectorize(math.erf)((scores - np.nanmean(fitted)) / (np.nanstd(fitted) * math.sqrt(2) or 1))
        else:
            raise InputError(f"method is {method!r}. Give 'linear' or 'unify'.")
        outlier = np.clip(outlier, 0, 1)
        return np.column_stack([1 - outlier, outlier])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class SeriesDetector(Detector):
    """Rows are in time order, and a row's score also depends on those before it in the same call."""

    _kind = "series"


class GraphDetector(Detector):
    """`X` has a row for each node. `edges` has a source and a target in each row, as places in `X`."""

    _kind = "graph"

    def _graph(self, X: ArrayLike, edges: ArrayLike | None, reset: bool) -> dict[str, Any]:
        links = np.asarray([] if edges is None else edges)
        if links.ndim != 2 or links.shape[1] != 2:
            raise InputError("A graph needs `edges`, with a source and a target in each row.")
        nodes = {name: cells for name, _, cells, _ in self._rows(X, reset)["frames"]["<X>"][1]}
        places = np.arange(len(next(iter(nodes.values()))))
        return {"data": nodes | {"id": places}, "edges": {"source": links[:, 0], "target": links[:, 1]}}

    def fit(self, X: ArrayLike, y: object = None, edges: ArrayLike | None = None) -> Self:
        return self._fit(self._graph(X, edges, reset=True))

    def decision_function(self, X: ArrayLike, edges: ArrayLike | None = None) -> NDArray[np.float64]:
        check_is_fitted(self, "model_")
        return self.model_.score(**self._graph(X, edges, reset=False), **self._machine()).scores


class ImageDetector(Detector):
    """`X` is a folder of images, whose scores come in the order of their paths."""

    _kind = "image"

    def fit(self, X: PathLike | Data, y: object = None) -> Self:
        return self._fit({"data": os.fspath(X)})

    def decision_function(self, X: PathLike | Data) -> NDArray[np.float64]:
        check_is_fitted(self, "model_")
        return self.model_.score(os.fspath(X), **self._machine()).scores


@dataclass(kw_only=True, repr=False, eq=False)
class Auto(Detector):
    """The whole loop: drafts ten plans, judges them without running them, and averages the best.

    Parameters:
        task: a sentence on the equipment and the faults to find.
        kind: "table", or "series" for rows in time order.
        top: the most plans to average.
        budget: a limit on their estimated cost, in seconds.
    """

    task: str = ""
    kind: Literal["table", "series"] = "table"
    top: int | None = None
    budget: float | None = None

    def _planning(self, rows: int) -> dict[str, Any]:
        return {"task": self.task, "kind": self.kind, "top": self.top, "budget": self.budget}


Auto.__module__ = Detector.__module__ = "andon.detectors"
