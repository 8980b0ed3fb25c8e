"""Runs the built program as a user would, in a scratch folder with its own memory."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ANDON_BUILD", ROOT / "build"))
MODULE = Path(os.environ.get("ANDON_NEURAL_MODULE", BUILD / "libandon_neural.so"))


class CommandLineTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {"XDG_DATA_HOME": str(self.folder / "home")}

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE} | options
        command = [BUILD / "andon", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, encoding="utf-8", **options)

    def andon(self, *arguments, code=0, stdin=""):
        process = self.start(*arguments)
        out, errors = process.communicate(stdin)
        self.assertEqual(process.returncode, code, errors)
        return subprocess.CompletedProcess(arguments, code, out, errors)

    def rows(self, name):
        with open(self.folder / name, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def json(self, name):
        return json.loads((self.folder / name).read_text(encoding="utf-8"))

    def files(self, name):
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir() if path.is_file()}

    def demo_log(self, name="log.csv", *rows):
        subprocess.run([BUILD / "andon_demo_log", self.folder / name, *rows], check=True, capture_output=True)
        return name

    def assert_same_scores(self, actual, expected):
        self.assertEqual([row["id"] for row in actual], [row["id"] for row in expected])
        for ours, theirs in zip(actual, expected, strict=True):
            score = float(theirs["score"])
            self.assertAlmostEqual(float(ours["score"]), score, delta=1e-4 * max(score, 1))
            self.assertEqual(ours["alarm"], theirs["alarm"])
            if score > 2:
                self.assertEqual(ours["cause"], theirs["cause"])
