import json
import os
import pty
import time

from harness import MODULE, ROOT, CommandLineTest

DEMO = ["--healthy", 2000, "--label", "fault", "--task", "Cooling water pump; find blockages and wear"]


class Commands(CommandLineTest):
    def test_the_demo_fault_is_dated_and_blamed(self):
        done = self.andon("run", self.demo_log(), *DEMO, "--out", "out")
        self.assertRegex(done.stdout, r"began at 2024-03-06 04:[45].* ended at 08:[45].*Flow was up to 1\d m3/h below")
        self.assertEqual(
            set(self.files("out")), {"cases.csv", "scores.csv", "events.csv", "run.json", "report.html", "model.andon"}
        )
        self.assertEqual(len(self.rows("out/cases.csv")), 1)
        self.assertEqual(list(self.rows("out/scores.csv")[0]), ["id", "score", "alarm", "cause", "time"])
        run = self.json("out/run.json")
        self.assertLessEqual({"kind", "profile", "sop", "plan", "timings", "llm", "version", "seed"}, set(run))
        self.assertEqual(len(run["candidates"]), 10)
        self.assertEqual(len(run["inputs"][0]["sha256"]), 64)
        self.assertGreater(run["metrics"]["auroc"], 0.95)
        self.assertEqual([f"warning: {text}" for text in run["warnings"]], done.stderr.splitlines())

    def test_score_repeats_a_run_across_many_chunks(self):
        log = self.demo_log("log.csv", "40000")
        self.andon("run", log, *DEMO, "--out", "out")
        self.andon("score", "out/model.andon", "-", "--threads", 1, stdin=(self.folder / log).read_text("utf-8"))
        self.assertEqual(self.rows("andon-scores/scores.csv")[2000:], self.rows("out/scores.csv"))

    def test_a_lower_rate_keeps_the_scores_and_raises_the_threshold(self):
        self.andon("run", self.demo_log(), *DEMO, "--out", "out", "--fail-on-alarm", code=3)
        self.andon("score", "out/model.andon", "log.csv", "--false-alarm-rate", 0.0001, "--fail-on-alarm", code=3)
        for row in self.rows("andon-scores/scores.csv"):
            self.assertEqual(row["alarm"], str(int(float(row["score"]) >= 4)))
        self.assertEqual(self.json("andon-scores/score.json")["threshold"], 4)

    def test_a_run_json_given_as_the_plan_repeats_that_run(self):
        self.andon("run", self.demo_log(), *DEMO, "--out", "first")
        self.andon("run", "log.csv", *DEMO[:4], "--plan", "first/run.json", "--out", "second")
        self.assertEqual(self.files("second")["model.andon"], self.files("first")["model.andon"])

    def test_every_detector_runs_by_name_and_is_documented(self):
        methods = json.loads(self.andon("methods", "--json").stdout)
        manual = "".join(
            (ROOT / "docs" / page).read_text("utf-8")
            for page in ("methods.md", "labelled.md", "images.md", "deep.md", "forecasts.md")
        )
        self.demo_log()
        for method in methods:
            with self.subTest(method["name"]):
                self.assertIn(f"`{method['name']}`", manual)
                self.assertIn(method["summary"], self.andon("methods", method["name"].upper()).stdout)
                deep = any(param["name"] == "steps" for param in method["params"])
                if method["role"] == "detector" and "series" in method["kinds"] and (MODULE.exists() or not deep):
                    self.andon("run", "log.csv", *DEMO, "--method", method["name"], "--budget", 2 if deep else 60)
                    (plan,) = self.json("andon-run/run.json")["plan"]
                    self.assertEqual(plan["detector"]["method"], method["name"])

    def test_planning_can_be_cut_down(self):
        self.andon("run", self.demo_log(), *DEMO, "--no-sop", "--judge", "none", "--top", 1, "--no-memory", "--offline")
        run = self.json("andon-run/run.json")
        self.assertIsNone(run["sop"])
        self.assertEqual(run["plan"], [run["candidates"][0]["plan"]])
        self.assertFalse((self.folder / "home").exists())

    def test_concurrent_runs_share_a_memory_that_changes_nothing(self):
        self.demo_log()
        for process in [self.start("run", "log.csv", *DEMO, "--threads", 1, "--out", f"out{i}") for i in range(6)]:
            self.assertNotIn("memory", process.communicate()[1])
            self.assertEqual(process.returncode, 0)
        self.andon("run", "log.csv", *DEMO, "--out", "recalled")
        self.andon("run", "log.csv", *DEMO, "--out", "fresh", "--no-memory")
        recalled, fresh = self.json("recalled/run.json"), self.json("fresh/run.json")
        self.assertTrue(recalled["agents"]["define"]["from_memory"] and recalled["agents"]["measure"]["from_memory"])
        for part in ("profile", "sop", "candidates"):
            self.assertEqual(recalled[part], fresh[part])

    def test_long_work_shows_progress_on_a_terminal(self):
        log = (self.folder / self.demo_log()).read_text("utf-8")
        screen, terminal = pty.openpty()
        process = self.start("run", "-", *DEMO, stderr=terminal)
        process.stdin.write(log)  # more than a pipe holds, so the program is running when this returns
        time.sleep(0.4)  # a slow source makes the work long
        process.communicate()
        self.assertIn(b"\r\x1b[KFitting [", os.read(screen, 65536))
        os.close(screen)
        os.close(terminal)
