"""What the estimators of `andon.detectors` share: PyOD's interface, over a run."""

import json
import math
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binom
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from andon import _core
from andon._errors import InputError, warn
from andon._frames import plain_frame
from andon._option_types import Data, PathLike
from andon._options import call_of
from andon._run import Model, Result

_NO_BUDGET = 1e9  # seconds
_NOT_OF_THE_SCORES = {"algorithm", "behaviour", "cache_size", "copy", "leaf_size", "n_features", "novelty", "verbose"}


def _doubles(floats: bytearray) -> NDArray[np.float64]:
    return np.frombuffer(floats, np.float32).astype(np.float64)


class _FittedScores:
    """The scores of the rows that were fitted on. They are computed when first asked for, or when pickled."""

    def __init__(self, source: NDArray[np.float64] | Callable[[], NDArray[np.float64]], contamination: float) -> None:
        self._source = source
        self.contamination = contamination

    def get(self) -> NDArray[np.float64]:
        source = self._source
        self._source = scores = source() if callable(source) else source
        return scores

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get(), self.contamination)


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

    For a long table without gaps, the first three are computed when one of them is first used.
    """

    contamination: float = 0.1
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    _method: ClassVar[str]
    _kind: ClassVar[str] = "table"
    _catalogue_names: ClassVar[Mapping[str, str]] = {}  # of the parameters
    _most_samples: ClassVar[int]

    def _planning(self, rows: int) -> dict[str, Any]:
        given = {name: value for name in self.__dataclass_fields__ if (value := vars(self).get(name)) is not None}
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

    def _matrix(self, X: ArrayLike, reset: bool) -> NDArray[np.float64]:
        """The core refuses infinity, in a pass that it makes anyway."""
        # scikit-learn's checks take as long as the quickest detectors, so an array that needs none is spared them.
        is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and min(X.shape) > 1
        if is_plain and not hasattr(self, "feature_names_in_") and (reset or np.shape(X)[1] == self.n_features_in_):
            self.n_features_in_: int = np.shape(X)[1]
        else:
            least = 2 if reset else 1
            X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=least)
        return np.require(X, np.float64, "A")

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"column_{j + 1}" for j in range(self.n_features_in_)]))

    def _rows(self, matrix: NDArray[np.float64]) -> dict[str, Any]:
        return {"data": "<X>", "frames": {"<X>": plain_frame(matrix, self._names())}}

    def _fit_options(self, rows: int = 0) -> dict[str, Any]:
        if not isinstance(self.contamination, numbers.Real) or not 0 < float(self.contamination) <= 0.5:
            raise InputError(f"contamination is {self.contamination!r}. Give a share above 0 and up to 0.5.")
        return {**self._planning(rows), **self._machine(), "seed": self._seed(), "no_memory": True}

    def _keep(self, model: Model, plans: list[dict[str, Any]], scores: _FittedScores) -> None:
        for name in ("decision_scores_", "threshold_", "labels_"):
            self.__dict__.pop(name, None)
        self.model_ = model
        self.plan_ = plans
        self._fitted_scores = scores

    def _run(self, inputs: dict[str, Any], options: dict[str, Any]) -> Self:
        result = Result(_core.run(*call_of(**inputs, **options)))
        warn(text for text in result.warnings if text.startswith("The plan ") or self._kind == "image")
        self._keep(result.model, result.record["plan"], _FittedScores(result.scores, self.contamination))
        self.labels_ = self._labels(self.decision_scores_)
        return self

    @cached_property
    def decision_scores_(self) -> NDArray[np.float64]:
        return self._fitted_scores.get()

    @cached_property
    def threshold_(self) -> float:
        return float(np.nanpercentile(self.decision_scores_, 100 * (1 - self._fitted_scores.contamination)))

    @cached_property
    def labels_(self) -> NDArray[np.int64]:
        return self._labels(self.decision_scores_)

    def _labels(self, scores: NDArray[np.float64]) -> NDArray[np.int64]:
        """A row without readings is never called normal."""
        return (~(scores <= self.threshold_)).astype(np.int64)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """`y` is not used."""
        matrix = self._matrix(X, reset=True)
        options = self._fit_options(len(matrix))
        fields, _ = call_of(**options)
        is_one_table_method = "method" in options and options["kind"] == "table"
        fit = _core.fit_array(matrix, self._names(), fields) if is_one_table_method else None
        if fit is None:
            return self._run(self._rows(matrix), options)
        scores = _FittedScores(lambda: _doubles(fit.held_out_scores(fields)), self.contamination)
        self._keep(Model(fit.model()), [json.loads(fit.plan())], scores)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """-log10 of the chance that a normal row scores as high; NaN for a row of nothing but NaN."""
        check_is_fitted(self, "model_")
        matrix = self._matrix(X, reset=False)
        fields, _ = call_of(**self._machine())
        scores = self.model_._core.array_scores(matrix, fields)
        if scores is None:
            scores = self.model_._core.plain_scores(*call_of(**self._rows(matrix), **self._machine()))
        return _doubles(scores)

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
        matrix = self._matrix(X, reset)
        assert_all_finite(matrix, allow_nan=True, input_name="X")
        nodes: dict[str, NDArray[Any]] = dict(zip(self._names(), matrix.T, strict=True))
        places = np.arange(len(matrix))
        return {"data": nodes | {"id": places}, "edges": {"source": links[:, 0], "target": links[:, 1]}}

    def fit(self, X: ArrayLike, y: object = None, edges: ArrayLike | None = None) -> Self:
        return self._run(self._graph(X, edges, reset=True), self._fit_options())

    def decision_function(self, X: ArrayLike, edges: ArrayLike | None = None) -> NDArray[np.float64]:
        check_is_fitted(self, "model_")
        return self.model_.score(**self._graph(X, edges, reset=False), **self._machine()).scores


class ImageDetector(Detector):
    """`X` is a folder of images, whose scores come in the order of their paths."""

    _kind = "image"

    def fit(self, X: PathLike | Data, y: object = None) -> Self:
        return self._run({"data": os.fspath(X)}, self._fit_options())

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
