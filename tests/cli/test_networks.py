"""Each network's outputs, loss and gradient beside its reference, and the mechanism that defines it."""

import ctypes
import os
import unittest
from dataclasses import astuple, replace

import numpy as np
from harness import BUILD, MODULE
from reference_networks import Blueprint, Designs

PROBE = BUILD / "libandon_network_probe.so"
ROWS = ["autoencoder", "vae", "deep_svdd", "mlp"]
MECHANISMS = {
    "dlinear": ["decomposition"],
    "patchtst": ["patches"],
    "itransformer": ["attention across sensors"],
    "timexer": ["patches", "other sensors"],
    "timemixer": ["mixing of scales"],
    "timesnet": ["folding"],
    "informer": ["sparsity", "distilling"],
    "autoformer": ["auto-correlation", "decomposition"],
    "fedformer": ["frequency attention", "random modes", "decomposition"],
}
TOLERANCE = 1e-4


class Case:
    """Random weights, on windows that each have a period of their own."""

    def __init__(self, probe, blueprint, examples=3):
        self.probe, self.blueprint = probe, blueprint
        self.random = np.random.default_rng(blueprint.seed)
        self.fields = np.array([[*ROWS, *MECHANISMS].index(blueprint.design), *astuple(blueprint)[1:]], np.int64)
        self.weights = self.floats(probe.count_weights(self.fields.ctypes)) * 0.35
        times = np.arange(blueprint.window).repeat(blueprint.inputs)
        self.inputs = self.floats(examples, len(times)) / 2
        self.inputs += np.sin(2 * np.pi * times / (4 + 3 * np.arange(examples))[:, None])
        self.goals = self.floats(examples, blueprint.horizon * blueprint.outputs)
        if blueprint.classifies:
            self.goals = np.eye(examples, blueprint.outputs, dtype=np.float32)

    def floats(self, *shape):
        return self.random.normal(size=shape).astype(np.float32)

    def run(self, inputs=None):
        inputs = self.inputs if inputs is None else np.ascontiguousarray(inputs)
        outputs, slopes, loss = np.zeros_like(self.goals[: len(inputs)]), np.zeros_like(self.weights), np.zeros(1)
        arrays = (array.ctypes for array in (inputs, self.goals, outputs, slopes, loss))
        self.probe.run(self.fields.ctypes, len(self.weights), self.weights.ctypes, len(inputs), *arrays)
        return outputs, loss[0], slopes

    def sample(self, stream, population, count):
        indices = np.zeros(count, np.int64)
        self.probe.sample(self.blueprint.seed, stream, population, count, indices.ctypes)
        return indices

    def reference(self, shift=0, **options):
        return Designs(self.blueprint, self.weights.astype(float) + shift, self.sample, **options)

    def expected(self, without=None):
        return np.array([self.reference(without=without)(example.astype(float)) for example in self.inputs])

    def expected_loss(self, shift=0):
        draws, normal = np.zeros(100), self.blueprint.design == "vae"
        self.probe.draw(self.blueprint.seed, normal, len(draws), draws.ctypes)
        noise = iter(draws if normal else (draws - 0.5) * np.sqrt(12))
        pairs = zip(self.inputs.astype(float), self.goals, strict=True)
        return np.mean([self.reference(shift, noise=noise).loss(*pair) for pair in pairs])


@unittest.skipUnless(PROBE.exists(), "this build has no neural module")
class Networks(unittest.TestCase):
    def case(self, design, **changes):
        os.environ["ANDON_NEURAL_MODULE"] = str(MODULE)
        return Case(ctypes.CDLL(str(PROBE)), replace(Blueprint(design), **changes))

    def cases(self):
        for design in ROWS:
            yield self.case(design, window=1, horizon=1, inputs=5, outputs=5)
        for outputs in (1, 3):
            yield self.case("mlp", window=1, horizon=1, outputs=outputs, classifies=True)
        for design in MECHANISMS:
            yield self.case(design)
            yield self.case(design, window=4, horizon=1, inputs=1, outputs=1, width=5, layers=4)
            yield self.case(design, window=19, horizon=23, outputs=3, width=34, layers=1, rescales=True)

    def test_outputs_losses_and_gradients_match_the_reference(self):
        for case in self.cases():
            with self.subTest(case.blueprint):
                outputs, loss, slopes = case.run()
                expected = case.expected()
                np.testing.assert_allclose(outputs, expected, atol=TOLERANCE * max(1, np.abs(expected).max()))
                self.assertAlmostEqual(loss / case.expected_loss(), 1, delta=TOLERANCE)
                direction = case.random.normal(size=len(slopes))
                slope = (case.expected_loss(1e-8 * direction) - case.expected_loss(-1e-8 * direction)) / 2e-8
                self.assertAlmostEqual(slopes @ direction, slope, delta=1e-3 * np.linalg.norm(slopes))

    def test_no_example_depends_on_its_batch(self):
        for case in self.cases():
            with self.subTest(case.blueprint):
                alone = np.vstack([case.run(example[None])[0] for example in case.inputs])
                np.testing.assert_allclose(alone, case.run()[0], atol=1e-5 * max(1, np.abs(alone).max()))

    def test_the_match_fails_without_each_mechanism(self):
        for design, mechanisms in MECHANISMS.items():
            case = self.case(design)
            for mechanism in mechanisms:
                with self.subTest(design=design, mechanism=mechanism):
                    self.assertGreater(np.abs(case.run()[0] - case.expected(mechanism)).max(), 10 * TOLERANCE)

    def test_timesnet_folds_each_window_at_its_own_period(self):
        case = self.case("timesnet", window=60, horizon=10, layers=1)
        case.inputs[:] = case.floats(3, 180) / 4 + np.sin(
            2 * np.pi * np.arange(60).repeat(3) / np.array([[5], [6], [15]])
        )
        for example, found, period in zip(case.inputs, case.run()[0], (5, 6, 15), strict=True):
            reference = case.reference()
            np.testing.assert_allclose(found, reference(example.astype(float)), atol=TOLERANCE)
            self.assertEqual(reference.periods[0], period)

    def test_only_the_designs_that_mix_sensors_hear_another_one(self):
        for design in MECHANISMS:
            case = self.case(design)
            changed = case.inputs.copy()
            changed[:, 2::3] *= -1
            heard = np.abs(case.run(changed)[0] - case.run()[0]).max() > 0
            self.assertEqual(heard, design not in ("dlinear", "patchtst"), design)
