"""With the real weights, where they can be had."""

import shutil

from harness import ROOT
from image_harness import ImageTest


class Pretrained(ImageTest):
    def test_the_default_plans_find_every_defect_from_a_folder_of_weights(self):
        self.fetch()
        plates = self.plates()
        for image in sorted(plates.glob("train/good/*"))[17:]:
            image.unlink()
        self.andon("run", plates, "--weights", "weights", "--budget", 8)
        run = self.json("andon-run/run.json")
        self.assertEqual([plan["features"]["method"] for plan in run["plan"]], ["dinov2_small"] * 2)
        self.assertEqual(run["metrics"]["auroc"], 1)
        self.assertGreater(run["metrics"]["pixel_auroc"], 0.95)

    def test_a_model_takes_only_the_weights_that_it_was_fitted_with(self):
        self.fetch("resnet18")
        plates = self.plates()
        self.assertIn("resnet18 instead", self.andon("run", plates, "--weights", "weights", "--top", 1).stderr)
        score = ("score", "andon-run/model.andon", plates / "test/stain/042.bmp")
        self.andon(*score, "--weights", "weights")
        self.assertAlmostEqual(self.scores("andon-scores")["042.bmp"] / self.scores()["stain/042.bmp"], 1, delta=1e-4)
        self.assertRegex(self.andon(*score, code=2).stderr, "timm/resnet18.a1_in1k.*offline.*andon fetch")
        self.assertIn("abacus", self.andon(*score, "--weights", "weights", "--device", "abacus", code=2).stderr)

        file = self.folder / "weights/resnet18.a1_in1k/model.safetensors"
        whole = file.read_bytes()
        file.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        self.assertIn(
            self.json("andon-run/run.json")["weights"]["resnet18"],
            self.andon(*score, "--weights", "weights", code=2).stderr,
        )
        shutil.copytree(file.parent, self.folder / "weights/dinov2-small")
        self.assertRegex(self.andon("run", plates, "--weights", "weights", code=2).stderr, "dinov2-small.* do not fit")
        file.write_bytes(whole[:1_000_000])
        done = self.andon("run", plates, "--weights", "weights", "--method", "padim", code=2)
        self.assertRegex(done.stderr, "resnet18.a1_in1k/model.safetensors are cut short")

    def test_stored_models_give_the_scores_that_they_gave(self):
        self.fetch("dinov2_small", "resnet18")
        for stored in sorted((ROOT / "tests/formats").glob("*/images")):
            self.andon("score", stored / "pretrained.andon", stored / "test", "--weights", "weights")
            self.assert_same_scores(self.rows("andon-scores/scores.csv"), self.rows(stored / "pretrained.scores.csv"))
        self.assertTrue(self.scores("andon-scores"))
