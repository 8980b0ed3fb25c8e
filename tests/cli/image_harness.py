"""Tests of images, with an empty cache of weights and no network unless they ask."""

import subprocess

from harness import BUILD, MODULE, CommandLineTest


class ImageTest(CommandLineTest):
    def setUp(self):
        if not MODULE.exists():
            self.skipTest("this build has no neural module")
        super().setUp()
        self.online = self.environment
        self.cache = self.folder / "hub"
        self.environment = self.online | {"HF_HUB_CACHE": str(self.cache), "HF_HUB_OFFLINE": "1"}

    def plates(self):
        subprocess.run([BUILD / "andon_demo_parts", self.folder / "plates"], check=True, capture_output=True)
        return self.folder / "plates"

    def fetch(self, *names):
        """Puts the real weights in the folder `weights`, or skips."""
        isolated, self.environment = self.environment, self.online
        process = self.start("fetch", *names, "--out", "weights")
        errors = process.communicate()[1]
        self.environment = isolated
        if process.returncode == 2:
            self.skipTest(errors)
        self.assertEqual(process.returncode, 0, errors)

    def scores(self, out="andon-run"):
        return {row["id"]: float(row["score"]) for row in self.rows(f"{out}/scores.csv") if row["score"]}
