from plants import PackageTest, parts, pump  # isort: skip

import json
import pickle
import subprocess
import warnings

import numpy as np
import pandas as pd
from harness import BUILD, MODULE
from pyod.models.iforest import IForest as PyodForest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import andon
from andon import detectors

# docs/python.md lists the same.
TOO_FEW_ROWS = "It fits on fewer than 20 rows, which cannot calibrate a score. A test below repeats it with enough."
IN_TIME_ORDER = "A series' score depends on the rows before it."
EXCEPTIONS = dict.fromkeys(["check_fit2d_1feature", "check_n_features_in_after_fitting"], TOO_FEW_ROWS)
SERIES_EXCEPTIONS = dict.fromkeys(
    ["check_methods_sample_order_invariance", "check_methods_subset_invariance"], IN_TIME_ORDER
)

CLASSES = [getattr(detectors, name) for name in detectors.__all__ if name != "Detector"]
ON_ROWS = [own for own in CLASSES if own._kind in ("table", "series")]


def quick(estimator):
    """A network needs the neural module, and few steps to show its interface."""
    if "steps" not in estimator().get_params():
        return estimator()
    return estimator(steps=10) if MODULE.exists() else None


class Estimators(PackageTest):
    def test_each_passes_scikit_learns_checks_but_for_its_listed_exceptions(self):
        for estimator in filter(None, map(quick, ON_ROWS)):
            with self.subTest(type(estimator).__name__), warnings.catch_warnings(action="ignore"):
                allowed = EXCEPTIONS | (SERIES_EXCEPTIONS if estimator._kind == "series" else {})
                results = check_estimator(estimator.set_params(n_jobs=1), expected_failed_checks=allowed, on_fail=None)
                self.assertEqual(
                    {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"}, {}
                )
                self.assertGreater(sum(own["status"] == "passed" for own in results), 30)

    def test_one_column_fits_and_other_columns_are_refused(self):
        self.assertEqual(detectors.KNN().fit(parts()[:, :1]).n_features_in_, 1)
        with self.assertRaisesRegex(ValueError, "X has 1 features, but KNN is expecting 4"):
            detectors.KNN().fit(parts()).predict(parts()[:, :1])
        named = pd.DataFrame(parts(), columns=list("abcd"))
        with self.assertRaisesRegex(ValueError, "feature names"):
            detectors.KNN().fit(named).predict(named.rename(columns={"a": "z"}))

    def test_every_detector_of_the_catalogue_has_one(self):
        catalogue = [
            own["name"] for own in json.loads(self.andon("methods", "--json").stdout) if own["role"] == "detector"
        ]
        self.assertCountEqual([own._method for own in CLASSES if own is not detectors.Auto], catalogue)

    def test_a_pyod_script_runs_with_another_import(self):
        def script(IForest):
            model = IForest(n_estimators=50, max_samples="auto", contamination=0.025, random_state=3, n_jobs=1).fit(
                parts()
            )
            new = parts(seed=1)
            self.assertEqual(list(model.labels_), list(model.decision_scores_ > model.threshold_))
            self.assertEqual(list(model.predict(new)), list(model.decision_function(new) > model.threshold_))
            for scale in ("linear", "unify"):
                chances = model.predict_proba(new, method=scale)
                np.testing.assert_allclose(chances.sum(axis=1), 1)
                self.assertGreater(chances[-10:, 1].min(), 0.5)
            return model.labels_

        np.testing.assert_array_equal(script(detectors.IForest), script(PyodForest))

    def test_pyods_other_parameters_are_translated_or_warned_of(self):
        def params(estimator):
            return estimator.fit(parts()).plan_[0]["detector"]["params"]

        with warnings.catch_warnings(action="error"):
            self.assertEqual(params(detectors.IForest(max_samples=0.5, verbose=0))["samples"], 200)
            self.assertEqual(params(detectors.PCA(n_components=0.8))["variance"], 0.8)
        with self.assertWarnsRegex(andon.AndonWarning, "does not use PyOD's method, metric. Its own are n_neighbors"):
            detectors.KNN(method="largest", metric="cosine").fit(parts())

    def test_confidence_is_pyods_on_the_same_scores(self):
        ours = detectors.KNN().fit(parts())
        theirs = PyodForest().fit(parts())
        theirs.decision_scores_, theirs.threshold_, theirs.decision_function = (
            ours.decision_scores_,
            ours.threshold_,
            ours.decision_function,
        )
        np.testing.assert_allclose(
            ours.predict(parts(seed=1), return_confidence=True),
            theirs.predict(parts(seed=1), return_confidence=True),
            atol=1e-9,
        )

    def test_scores_are_the_commands_and_survive_pickling(self):
        named = pd.DataFrame(parts(), columns=list("abcd"))
        named.to_csv(self.folder / "parts.csv", index=False)
        for estimator, options in [
            (detectors.LOF(), ["--method", "lof"]),
            (detectors.Auto(task="Turned parts"), ["--task", "Turned parts"]),
        ]:
            fitted = pickle.loads(pickle.dumps(estimator.fit(named)))
            self.andon("run", "parts.csv", *options)
            self.assert_close(fitted.decision_scores_, self.file_scores("andon-run/scores.csv"))
            fitted.model_.save(self.folder / "fitted.andon")
            self.andon("score", "fitted.andon", "parts.csv")
            self.assert_close(fitted.decision_function(named), self.file_scores("andon-scores/scores.csv"))

    def long_table(self, seed=0):
        """Its last 60 rows are faulty, and its last column never changes in the others."""
        random = np.random.default_rng(seed)
        rows = 1e6 + random.normal(size=(6000, 2)) @ [[1, 2, 0, 1, 0], [0, 1, 3, -1, 0]]
        rows[:, :4] += 0.2 * random.normal(size=(6000, 4))
        rows[-60:, :4] += 20 * random.choice([-1, 1], size=(60, 4)) * random.uniform(1, 2, size=(60, 4))
        rows[-1, 4] += 1e5
        return rows

    def test_a_long_table_gives_a_calibrated_model_that_the_command_scores_alike(self):
        history = pd.DataFrame(self.long_table(), columns=list("abcde"))
        new = pd.DataFrame(self.long_table(1), columns=list("abcde"))
        new.to_csv(self.folder / "new.csv", index=False)
        for name in ["IForest", "LOF", "COPOD", "ECOD", "CBLOF", "HBOS", "KNN", "PCA", "ABOD", "GMM"]:
            with self.subTest(name):
                fitted = getattr(detectors, name)(contamination=0.05).fit(history)
                scores = fitted.decision_function(new)
                self.assertAlmostEqual((scores[:-60] > 1).mean(), 0.1, delta=0.03)
                self.assertAlmostEqual(fitted.predict(new).mean(), 0.05, delta=0.015)
                self.assertAlmostEqual(fitted.labels_.mean(), 0.05, delta=0.002)
                self.assertGreater(min(scores[-60:].min(), fitted.decision_scores_[-60:].min()), 2)
                fitted.model_.save(self.folder / "fitted.andon")
                self.andon("score", "fitted.andon", "new.csv")
                self.assert_close(scores, self.file_scores("andon-scores/scores.csv"))

    def test_late_scores_depend_on_neither_the_array_the_threads_nor_pickling(self):
        rows = self.long_table()
        expected = detectors.KNN(n_jobs=1).fit(rows).decision_scores_
        own = np.asfortranarray(rows)
        fitted = detectors.KNN(n_jobs=2).fit(own)
        own[:] = 0
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).decision_scores_, expected)
        np.testing.assert_array_equal(fitted.decision_scores_, expected)
        self.assert_close(fitted.decision_function(rows[::-1])[::-1], fitted.decision_function(rows))
        self.assertEqual(len(fitted.fit(rows[:5500]).labels_), 5500)

    def test_a_long_table_may_have_gaps_but_no_infinity(self):
        rows = self.long_table()
        fitted = detectors.HBOS().fit(rows)
        complete = fitted.decision_function(rows)
        rows[3000, 1] = np.nan
        self.assert_close(fitted.decision_function(rows)[:3000], complete[:3000])
        self.assertTrue(np.isfinite(detectors.HBOS().fit(rows).decision_scores_).all())
        rows[3000, 1] = np.inf
        for call in (fitted.decision_function, detectors.HBOS().fit):
            with self.assertRaisesRegex(ValueError, "infinity"):
                call(rows)

    def test_parameters_reach_the_method_and_are_checked(self):
        self.assertEqual(detectors.KNN(n_neighbors=np.int64(7)).fit(parts()).plan_[0]["detector"]["params"]["k"], 7)
        with self.assertWarnsRegex(andon.AndonWarning, "repaired"):
            detectors.KNN(n_neighbors=900).fit(parts())
        for estimator, message in [
            (detectors.KNN(n_neighbors=0), "'k'"),
            (detectors.KNN(contamination=0.7), "contamination"),
        ]:
            with self.assertRaisesRegex(ValueError, message):
                estimator.fit(parts())

    def test_numbers_are_taken_as_they_stand(self):
        rows = np.column_stack([np.arange(400), parts()[:, 0], np.full(400, np.nan)])
        fitted = detectors.KNN().fit(rows)
        self.assertEqual(list(fitted.predict([[200, 0, 1], [5000, 0, 1], [200, -9999, 1], [np.nan] * 3])), [0, 1, 1, 1])

    def test_it_works_in_a_pipeline_and_a_search(self):
        labels = np.arange(400) >= 390
        search = GridSearchCV(
            make_pipeline(StandardScaler(), detectors.KNN()),
            {"knn__n_neighbors": [3, 15]},
            scoring=lambda model, rows, truth: roc_auc_score(truth, model.decision_function(rows)),
            cv=KFold(2, shuffle=True, random_state=0),
        )
        self.assertGreater(search.fit(parts(), labels).best_score_, 0.99)

    def test_a_series_detector_finds_a_shift(self):
        rows = pump()[["FT.101", "power"]]
        scores = detectors.ResidualEWMA().fit(rows[:600]).decision_function(rows[600:])
        self.assertGreater(roc_auc_score(np.isin(np.arange(600, 900), range(700, 760)), scores), 0.95)

    def test_a_graph_detector_finds_a_hub(self):
        ring = [(node, (node + step) % 200) for node in range(200) for step in (1, 2)]
        edges = ring + [(7, node) for node in range(20, 200, 3)]
        fitted = clone(detectors.GraphEvidence()).fit(parts()[:200], edges=edges)
        self.assertEqual(fitted.decision_scores_.argmax(), 7)
        self.assertEqual(pickle.loads(pickle.dumps(fitted)).predict(parts()[:200], edges=edges)[7], 1)

    def test_an_image_detector_takes_folders(self):
        if not MODULE.exists():
            self.skipTest("this build has no neural module")
        subprocess.run([BUILD / "andon_demo_parts", self.folder / "plates"], check=True, capture_output=True)
        if (fetch := self.start("fetch", "resnet18")).communicate() and fetch.returncode:
            self.skipTest("the weights cannot be downloaded")
        scores = detectors.PaDiM().fit(self.folder / "plates/train").decision_function(self.folder / "plates/test")
        faulty = [path.parent.name != "good" for path in sorted(self.folder.glob("plates/test/*/*"))]
        self.assertGreater(roc_auc_score(faulty, scores), 0.8)
