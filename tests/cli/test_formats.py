"""What a release stored must open in every later one. A folder of tests/formats is never changed once released."""

import shutil
import sqlite3
from contextlib import closing

from harness import ROOT, CommandLineTest

FORMATS = sorted((ROOT / "tests/formats").iterdir())


class Formats(CommandLineTest):
    def test_models_give_the_scores_that_they_gave(self):
        models = [model for folder in FORMATS for model in folder.glob("*.andon")]
        self.assertGreaterEqual(len(models), 2)
        for model in models:
            with self.subTest(model):
                self.andon("score", model, model.with_name("test.csv"))
                self.assert_same_scores(
                    self.rows("andon-scores/scores.csv"), self.rows(model.with_suffix(".scores.csv"))
                )

    def test_graph_models_give_the_scores_that_they_gave(self):
        for graph in (folder / "graph" for folder in FORMATS):
            self.andon("score", graph / "model.andon", graph / "nodes.csv", "--edges", graph / "edges.csv")
            self.assert_same_scores(self.rows("andon-scores/scores.csv"), self.rows(graph / "scores.csv"))

    def test_plans_run_as_written(self):
        for folder in FORMATS:
            self.andon("run", folder / "test.csv", "--plan", folder / "plans.json")
            self.assertEqual(len(self.json("andon-run/run.json")["plan"]), len(self.json(folder / "plans.json")))

    def test_a_memory_opens_and_keeps_its_answers(self):
        def answers(path):
            with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
                return set(database.execute("SELECT question, answer FROM answers"))

        memory = self.folder / "home/andon/memory.sqlite"
        memory.parent.mkdir(parents=True)
        for folder in FORMATS:
            shutil.copyfile(folder / "memory.sqlite", memory)
            self.assertNotIn("memory", self.andon("run", folder / "test.csv", "--task", "a fan").stderr)
            self.assertLess(answers(folder / "memory.sqlite"), answers(memory))

    def test_experience_opens_whole_and_a_judge_predicts_what_it_did(self):
        for stored in (folder / "judge" for folder in FORMATS):
            done = self.andon("judge", "train", "--experience", stored, "--out", "again.judge")
            self.assertIn("22 records of 2 sets", done.stdout)
            self.andon("run", stored.parent / "test.csv", "--kind", "table", "--judge", stored / "profile.judge")
            self.assertEqual(self.json("andon-run/run.json")["plan"][0]["detector"]["method"], "cross_prediction")
