"""Scripts from the scripted service, in the real sandbox."""

import shutil

import numpy as np
from scripted_service import Said, ScriptedTest, plan

FIT = "import numpy as np\ndef fit(rows):\n    print('fitting')\n    return np.median(rows, axis=0)\n"
DISTANCE = "np.abs(rows - model).max(axis=1)"
ALLOW = "--allow-generated-code"


def script(score=DISTANCE, first="pass"):
    return {"script": f"{FIT}def score(model, rows):\n    {first}\n    return {score}\n"}


class GeneratedCode(ScriptedTest):
    def setUp(self):
        super().setUp()
        lines = self.start("doctor", "--offline").communicate()[0].splitlines()
        if not (line := next(line for line in lines if " sandbox " in line)).startswith("ok"):
            self.assertTrue(shutil.which("bwrap"), line)
            self.skipTest(line)  # the kernel forbids user namespaces
        self.rows_given = np.random.default_rng(0).normal(size=(400, 3))
        self.rows_given[390:, 1] += 9
        np.savetxt(self.folder / "parts.csv", self.rows_given, delimiter=",", header="a,b,c", comments="")
        self.parts = ("parts.csv", "--healthy", 300)

    def test_a_faulty_script_is_refined_and_then_runs(self):
        self.run_with(llm=None, data=self.parts)
        self.script["strategist"] = [{"plans": [plan("Median gap", idea="The greatest distance from the medians")]}]
        self.script["strategist"].append({"plans": []})
        self.script["script"] = [
            script(first="raise ValueError(f'row {rows[0]} of {len(rows)}')"),
            script("-" + DISTANCE),
            script(f"{DISTANCE} / rows.max()"),
            {"script": f"```python\n{script()['script']}```"},
        ]
        run = self.run_with(ALLOW, "--llm-plans-only", data=self.parts)
        errors = [request.data.get("error", "") for request in self.asked("script")]
        for error, words in zip(
            errors, ("^$", r"(?s)line 6.*row \[[-# ]+\] of 480", "must score higher", "later rows"), strict=True
        ):
            self.assertRegex(error, words)

        healthy, scored = np.split(self.rows_given, [300])
        expected = np.abs((scored - np.median(healthy, axis=0)) / healthy.std(axis=0)).max(axis=1)
        rows = self.rows("andon-run/scores.csv")
        self.assertEqual(
            list(np.argsort([float(row["score"]) for row in rows]))[-50:], list(np.argsort(expected))[-50:]
        )
        self.assertEqual({(row["alarm"], row["cause"]) for row in rows[90:]}, {("1", "b")})
        self.assertIn(script()["script"], (self.folder / "andon-run/generated.py").read_text())
        self.assertEqual(len({attempt["script"] for attempt in run["attempts"]}), 4)
        self.assertNotRegex("".join(errors), "fitting")
        self.assertNotIn("model.andon", self.files("andon-run"))
        self.assertIn('id="generated"', self.report())
        self.assertIn("--llm-replay", self.run_with("--plan", "andon-run/run.json", llm=None, code=2))
        self.run_with(llm=None, data=self.parts)
        self.assertFalse((self.folder / "andon-run/generated.py").exists())

    def test_a_series_gets_its_earlier_rows_and_the_user_can_name_the_method(self):
        self.script["script"] = [script("np.abs(np.diff(rows, axis=0, prepend=rows[:1])).max(axis=1)")]
        run = self.run_with(ALLOW, "--method", "step size", "--kind", "series", data=self.parts)
        self.assertEqual((self.asked("script")[0].data["detector"], run["llm"]["generated_code"]), ("step size", True))
        self.assertEqual(self.rows("andon-run/scores.csv")[90]["cause"], "b")
        self.script["script"] = [script("rows")] * 5
        run = self.run_with(ALLOW, "--method", "step size", data=self.parts)
        self.assertEqual(["script" in attempt for attempt in run["attempts"]], [True] * 5 + [False])

    def test_the_next_plan_follows_a_script_that_never_works_or_fails_late(self):
        never = [
            {"script": "def ("},
            script("rows"),
            script("rows[:, 0] * np.nan"),
            script(first="import os; os._exit(0)"),
            {"script": "pass"},
        ]
        for replies in (never, [script(first="assert len(rows) != 100")], [Said("No.", "refused")]):
            self.script["strategist"] = [{"plans": [plan("Median gap"), plan("hbos")]}, {"plans": []}]
            self.script["script"] = replies.copy()
            run = self.run_with(ALLOW, "--llm-plans-only", "--judge", "none", "--top", 1, data=self.parts)
            self.assertEqual(len(self.asked("script")), len(replies))
            self.assertEqual([attempt["outcome"] for attempt in run["attempts"]][-2:], ["failed", "fitted"])
            self.assertEqual([plan["detector"]["method"] for plan in run["plan"]], ["hbos"])
            self.assertIn("model.andon", self.files("andon-run"))

    def test_it_needs_both_leave_and_the_sandbox(self):
        self.assertIn("no method", self.run_with("--method", "Median gap", data=self.parts, code=2))
        self.environment["PATH"] = str(self.folder)
        self.assertIn("only in a sandbox", self.run_with(ALLOW, data=self.parts, code=2))
        self.assertEqual(self.requests, [])
