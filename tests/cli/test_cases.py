"""Inputs on which users of other tools have met failures, each with its right result in expect.json."""

import json

from harness import ROOT, CommandLineTest

ECHO_ROWS = 25  # a smoothed score takes time to fall
PUMP = ROOT.parent / "shared/data/raw/skab/valve1_14.csv"


class Cases(CommandLineTest):
    def check(self, case):
        expect = json.loads((case / "expect.json").read_text(encoding="utf-8"))
        refused = expect["outcome"] == "refusal"
        options = expect.get("args", [])
        test = next(case.glob("test.*"))
        done = self.andon(
            "run", next(case.glob("train.*")), "--test", test, "--out", case.name, *options, code=2 if refused else 0
        )
        for word in expect["message_names"]:
            self.assertIn(word.lower(), done.stderr.lower())
        if refused:
            self.assertFalse((self.folder / case.name).exists())
            return

        rows = self.rows(f"{case.name}/scores.csv")
        self.assertEqual(len(rows), expect["rows"])
        echo = ECHO_ROWS if self.json(f"{case.name}/run.json")["kind"] == "series" else 0
        if "alarm_rows" in expect:
            first, last, share = expect["alarm_rows"]
            blamed = [row["cause"] for row in rows[first : last + 1] if row["alarm"] == "1"]
            self.assertGreaterEqual(blamed.count(expect["blame"]), share * (last + 1 - first))
        for fault in expect["top"]:
            others = [float(row["score"]) for i, row in enumerate(rows) if not 0 <= i - fault <= echo]
            self.assertGreater(float(rows[fault]["score"]), max(others, default=0))
            self.assertIn(expect["blame"] or "", rows[fault]["cause"])
        self.assertTrue(rows[0].get("time", "").startswith(expect.get("first_time", "")))
        self.andon("score", f"{case.name}/model.andon", test, "--out", "again", *options)
        self.assertEqual(self.rows("again/scores.csv"), rows)
        done = self.andon("watch", f"{case.name}/model.andon", test, "--once", *options)
        watched = [line for line in map(json.loads, done.stdout.splitlines()) if line["type"] == "score"]
        self.assert_same_scores([line | {"alarm": str(line["alarm"])} for line in watched], rows)

    def test_every_case_holds(self):
        cases = sorted((ROOT / "tests/cases").iterdir())
        self.assertGreater(len(cases), 10)
        for case in cases:
            with self.subTest(case.name):
                self.check(case)

    def test_a_real_pump_shows_its_valve_fault_in_the_flow(self):
        if not PUMP.exists():
            self.skipTest("the public SKAB data is not beside the project")
        task = "Water pump on a test loop; find valve faults"
        done = self.andon(
            "run", PUMP, "--healthy", 400, "--label", "anomaly", "--ignore", "changepoint", "--task", task
        )
        self.assertRegex(done.stdout, r"began at 2020-03-09 15:0[45]:.*Volume Flow RateRMS shows it most")
        self.assertLess(self.json("andon-run/run.json")["metrics"]["false_alarm_rate"], 0.08)
