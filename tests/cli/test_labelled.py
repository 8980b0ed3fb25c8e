"""Labelled tasks, on made-up parts: high pressure cracks them, low temperature makes them leak."""

import csv
import json
import random
from typing import Any

from harness import MODULE, ROOT, CommandLineTest

Row = dict[str, object]
READINGS = ["part", "pressure", "temp", "line", "noise"]
QUICK = ["--method", "logistic"]


def parts(count: int, seed: int = 1) -> list[Row]:
    draw = random.Random(seed)
    rows: list[Row] = []
    for number in range(count):
        pressure, temp = draw.gauss(5, 1), draw.gauss(200, 10)
        crack, leak = pressure + draw.gauss(0, 0.3) > 6, temp + draw.gauss(0, 3) < 188
        rows.append(
            {
                "part": f"P{seed}-{number:04}",
                "pressure": round(pressure, 3),
                "temp": round(temp, 2),
                "line": draw.choice("ABC"),
                "noise": round(draw.random(), 3),
                "result": "not ok" if crack or leak else "ok",
                "defect": "crack" if crack else "leak" if leak else "none",
                "crack": int(crack),
                "leak": int(leak),
                "strength": round(1e6 + 20 * pressure - 0.1 * (temp - 200) ** 2 + draw.gauss(0, 4), 1),
            }
        )
    return rows


class LabelledTest(CommandLineTest):
    def write(self, name: str, rows: list[Row], *more: str) -> str:
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, [*READINGS, *more], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        return name

    def learn(self, rows: list[Row], target: str, *options: object, code: int = 0, more: str = "") -> str:
        """Runs on the readings, the targets and `more` columns, and returns what was said on stderr."""
        data = self.write("data.csv", rows, *target.split(","), *more.split())
        return str(self.andon("run", data, "--target", target, "--out", "out", *options, code=code).stderr)

    def result(self) -> dict[str, Any]:
        return self.json("out/run.json")


class Tasks(LabelledTest):
    def test_each_task_is_recognised_learnt_and_scored_again_alike(self) -> None:
        for target, task, figure in [
            ("result", "binary", "auroc"),
            ("defect", "multi_class", "auroc"),
            ("crack,leak", "multi_label", "auroc"),
            ("strength", "regression", "r2"),
        ]:
            with self.subTest(task):
                test = self.write("test.csv", parts(150, 2), *target.split(","))
                self.assertEqual(self.learn(parts(300), target, "--test", test), "")
                run, files = self.result(), self.files("out")
                self.assertEqual(run["profile"]["task_type"], task)
                self.assertEqual([column["name"] for column in run["profile"]["columns"]], READINGS[1:])
                self.assertEqual((len(run["candidates"]), len(run["plan"]), len(run["agents"])), (10, 3, 5))
                self.assertGreater(run["metrics"][figure], 0.9)
                self.assertEqual(run["targets"][0]["metrics"]["measured_on"], "test")
                self.assertIn(run["targets"][0]["importance"][0]["column"], ["pressure", "temp"])
                self.assertEqual(b"Faults predicted" in files["report.html"], task != "regression")
                self.assertEqual("scores.csv" in files, task == "binary")

                bare = self.write("bare.csv", parts(150, 2))
                for data in (test, bare):
                    self.assertEqual(self.andon("score", "out/model.andon", data, "--threads", 1).stderr, "")
                    again = self.files("andon-scores")
                    del again["score.json"], again["report.html"]
                    self.assertEqual(again, {name: text for name, text in files.items() if name.endswith(".csv")})

    def test_test_answers_threads_and_a_given_run_json_change_nothing(self) -> None:
        self.learn(parts(1100), "result", "--test", self.write("test.csv", parts(50, 2), "result"), "--threads", 3)
        first = self.files("out")
        (self.folder / "plan.json").write_bytes(first["run.json"])
        bare = self.write("bare.csv", parts(50, 2))
        said = self.learn(parts(1100), "result", "--test", bare, "--threads", 1, "--plan", "plan.json")
        self.assertIn("cross-validated", said)
        self.assertEqual(self.result()["targets"][0]["metrics"]["rows"], 1100)
        for name in ("model.andon", "predictions.csv", "scores.csv"):
            self.assertTrue(self.files("out")[name] == first[name], name)

    def test_alarms_keep_their_rate_and_blame_the_right_column(self) -> None:
        unseen = parts(3000, 2)
        self.learn(parts(900), "result", "--test", self.write("test.csv", unseen, "result"), "--false-alarm-rate", 0.05)
        self.assertAlmostEqual(self.result()["metrics"]["false_alarm_rate"], 0.05, delta=0.025)
        blamed = [
            score["cause"] == ("pressure" if row["crack"] else "temp")
            for row, score in zip(unseen, self.rows("out/scores.csv"), strict=True)
            if score["alarm"] == "1" and row["crack"] != row["leak"]
        ]
        self.assertGreater(sum(blamed), 0.93 * len(blamed))
        self.andon("score", "out/model.andon", "test.csv", "--fail-on-alarm", code=3)

    def test_ranges_hold_nine_in_ten_numbers(self) -> None:
        unseen = parts(1000, 2)
        self.learn(parts(300), "strength", "--test", self.write("test.csv", unseen))
        held = [
            float(line["lower_strength"]) <= row["strength"] <= float(line["upper_strength"])
            for row, line in zip(unseen, self.rows("out/predictions.csv"), strict=True)
        ]
        self.assertAlmostEqual(sum(held) / len(held), 0.9, delta=0.05)

    def test_random_answers_are_not_learnt_by_heart(self) -> None:
        draw = random.Random(3)
        self.learn([row | {"result": draw.choice(["ok", "fail"])} for row in parts(400)], "result")
        self.assertLess(self.result()["metrics"]["auroc"], 0.58)
        self.assertIn("not clearly better than guessing", self.result()["verdict"]["summary"])

    def test_a_rare_class_is_found(self) -> None:
        def rare(rows: list[Row]) -> list[Row]:
            return [row | {"result": "fail" if row["pressure"] + row["noise"] > 8.1 else "ok"} for row in rows]

        self.learn(rare(parts(2500)), "result", "--test", self.write("test.csv", rare(parts(4000, 2)), "result"))
        (_, wrongly_named), (missed, found), _ = self.result()["targets"][0]["metrics"]["confusion"]
        self.assertLess(found + missed, 40)
        self.assertGreater(found, 4 * missed)
        self.assertLess(wrongly_named, found)

    def test_a_series_is_checked_forward_and_written_in_the_files_order(self) -> None:
        rows = [row | {"time": f"2024-03-01 {n // 60:02}:{n % 60:02}:00"} for n, row in enumerate(parts(500))]
        self.learn(rows[::-1], "crack", *QUICK, more="time")
        before = self.rows("out/predictions.csv")
        self.assertEqual([line["id"] for line in before], [row["part"] for row in rows[::-1]])
        self.assertIn("08:19:00", before[0]["time"])
        metrics = self.result()["targets"][0]["metrics"]
        self.assertEqual(metrics["measured_on"], "forward_folds")
        self.assertLessEqual(metrics["rows"], 400)

        late = [row | {"crack": int(n >= 450)} for n, row in enumerate(rows)]
        self.assertIn("cannot be checked forward", self.learn(late, "crack", *QUICK, more="time"))

    def test_a_healthy_history_makes_a_one_class_task(self) -> None:
        healthy = [row for row in parts(300) if row["result"] == "ok"]
        said = self.learn(healthy, "result", "--test", self.write("test.csv", parts(100, 2), "result"))
        self.assertIn("nothing but 'ok'", said)
        self.assertEqual(self.result()["profile"]["task_type"], "one_class")
        self.assertGreater(self.result()["metrics"]["auroc"], 0.7)

    def test_every_predictor_runs_by_its_last_alias(self) -> None:
        for method in json.loads(self.andon("methods", "--json").stdout):
            if method["role"] == "predictor" and (MODULE.exists() or method["name"] != "mlp"):
                self.learn(parts(60), "defect", "--method", [method["name"], *method["aliases"]][-1].title())
                self.assertEqual([plan["predictor"]["method"] for plan in self.result()["plan"]], [method["name"]])

    def test_the_budget_limits_the_plans_and_a_plan_is_repaired(self) -> None:
        self.learn(parts(300), "result", "--budget", 0.02, "--top", 2)
        chosen = [candidate["estimated_seconds"] for candidate in self.result()["candidates"] if candidate["chosen"]]
        self.assertTrue(0 < len(chosen) <= 2 and sum(chosen) <= 0.02)
        (self.folder / "plan.json").write_text('{"predictor": {"method": "neighbours", "params": {"k": 500}}}')
        self.assertIn("repaired", self.learn(parts(100), "result", "--plan", "plan.json"))

    def test_stored_models_predict_what_they_did(self) -> None:
        models = list((ROOT / "tests/formats").glob("*/labelled/*.andon"))
        self.assertGreaterEqual(len(models), 3)
        for model in models:
            self.andon("score", model, model.with_name("test.csv"))
            stored = self.rows(model.with_suffix(".predictions.csv"))
            for ours, theirs in zip(self.rows("andon-scores/predictions.csv"), stored, strict=True):
                self.assertEqual(list(ours), list(theirs))
                for name, cell in theirs.items():
                    if ours[name] != cell:
                        self.assertAlmostEqual(float(ours[name]), float(cell), delta=1e-3)
            if model.with_suffix(".scores.csv").exists():
                self.assert_same_scores(
                    self.rows("andon-scores/scores.csv"), self.rows(model.with_suffix(".scores.csv"))
                )


class BadInput(LabelledTest):
    def test_spellings_behave_like_the_clean_file(self) -> None:
        rows = parts(200)
        self.learn(rows, "result", *QUICK)
        clean = self.files("out")
        spellings = [str.upper, str.title, " {} ".format, lambda word: word.replace(" ", "  "), str, str, str]
        self.write(
            "data.csv", [row | {"result": spellings[n % 7](row["result"])} for n, row in enumerate(rows)], "result"
        )
        self.andon("run", "data.csv", "--target", " RESULT", "--out", "out", *QUICK)
        for name in ("predictions.csv", "scores.csv"):
            self.assertEqual(self.files("out")[name], clean[name])

    def test_blank_answers_are_predicted_and_too_many_are_refused(self) -> None:
        rows = parts(200)
        some = [row | {"strength": ["", "n/a", "Bad", -9999][n % 4]} if n < 40 else row for n, row in enumerate(rows)]
        said = self.learn(some, "strength", "--method", "ridge")
        self.assertRegex(said, r"(?s)'strength' is blank in 20 rows.*'-9999' and 'Bad' in 20 rows")
        self.assertEqual(self.result()["targets"][0]["metrics"]["rows"], 160)
        self.assertAlmostEqual(
            float(self.rows("out/predictions.csv")[3]["predicted_strength"]), rows[3]["strength"], delta=60
        )
        blank = [row | {"result": ""} for row in rows]
        self.assertIn("data.csv: the target 'result' holds nothing but blanks", self.learn(blank, "result", code=2))
        self.assertIn("'result' is filled in only 9 rows", self.learn(rows[:9] + blank[9:], "result", code=2))

    def test_a_class_with_one_example_is_named(self) -> None:
        rows = parts(100)
        rows[5]["defect"] = "burr"
        self.assertIn("only one example of 'burr'", self.learn(rows, "defect", *QUICK))
        self.assertEqual(self.result()["targets"][0]["classes"], ["crack", "leak", "none"])
        lone = [row | {"result": "fail" if n == 0 else "ok"} for n, row in enumerate(rows)]
        self.assertIn("only one example of 'fail'", self.learn(lone, "result", code=2))
        self.assertIn("nothing but 'ok'", self.learn(lone[1:], "result", code=2))

    def test_a_new_class_in_the_test_file_is_named_and_counts_as_wrong(self) -> None:
        test = self.write("test.csv", [row | {"defect": "burr"} for row in parts(10, 2)], "defect")
        self.assertIn("'burr' in 10 rows", self.learn(parts(200), "defect", "--test", test, *QUICK))
        self.assertEqual(self.result()["metrics"]["accuracy"], 0)
        self.assertIn("'burr' in 10 rows", self.andon("score", "out/model.andon", test).stderr)

    def test_a_column_that_gives_the_answer_away_is_named(self) -> None:
        rows = [
            row | {"rework": round(row["noise"] + 1, 3) if row["crack"] else "", "psi": 145 * row["strength"]}
            for row in parts(200)
        ]
        for target, leak in [("result", "defect"), ("crack", "rework"), ("strength", "psi")]:
            self.assertIn(f"'{leak}' gives the target '{target}' away", self.learn(rows, target, "--top", 1, more=leak))
            self.assertIn("Too good to trust", self.files("out")["report.html"].decode())
            self.assertEqual(self.learn(rows, target, "--top", 1, "--ignore", leak, more=leak), "")

    def test_wild_new_and_missing_readings_are_reported(self) -> None:
        rows = parts(20, 2)
        rows[0] |= {"noise": 500}
        rows[1] |= {"line": "Z"}
        rows[2] |= {"pressure": "", "temp": "", "noise": ""}
        said = self.learn(parts(300), "crack", "--test", self.write("test.csv", rows, "crack"))
        self.assertRegex(said, "2 rows had a new category.*'line' and 'noise'")
        self.assertEqual(self.rows("out/predictions.csv")[2]["predicted_crack"], "")
        self.assertEqual(list(self.rows("out/scores.csv")[2].values())[1:], ["", "1", "no readings"])

    def test_options_that_do_not_fit_are_refused(self) -> None:
        rows = parts(60)
        self.write("data.csv", rows)
        self.assertIn("no column 'verdict'", self.andon("run", "data.csv", "--target", "verdict", code=2).stderr)
        self.assertIn("--target", self.andon("run", "data.csv", "--method", "SVC", code=2).stderr)
        (self.folder / "plan.json").write_text('{"features": "window_stats", "predictor": "ridge"}')
        for target, options, words in [
            ("result", ["--label", "result"], "--label"),
            ("result", ["--healthy", 30], "--healthy"),
            ("result", ["--ignore", "result"], "ignored"),
            ("result", ["--target", "Result"], "named twice"),
            ("result", ["--method", "iforest"], "'random_forest'"),
            ("result", ["--plan", "plan.json"], "earlier rows"),
            ("strength", QUICK, "'strength' is a number"),
            ("strength,defect", [], "no single task"),
        ]:
            self.assertIn(words, self.learn(rows, target, *options, code=2))
        self.assertIn("60 different values", self.andon("run", "data.csv", "--target", "part", code=2).stderr)

    def test_classes_and_names_stay_text(self) -> None:
        names = {"crack": "=cmd|'/c calc'!A1", "leak": '<script>alert("x")</script>', "none": "a,b;@SUM(1)"}
        target = "<b>;=1+1"
        self.learn(
            [row | {target: names[row["defect"]], "part": f"={row['part']}"} for row in parts(200)], target, *QUICK
        )
        self.assertNotRegex(self.files("out")["report.html"].decode(), "<script|<b>;")
        lines = self.rows("out/predictions.csv")
        for cell in {*lines[0], *(cell for line in lines for cell in line.values())}:
            self.assertNotRegex(cell, "(^|;)[=@]")
        self.assertIn("'" + names["crack"], {line["predicted_<b>;'=1+1"] for line in lines})

    def test_outputs_of_another_task_do_not_linger(self) -> None:
        self.learn(parts(100), "result", *QUICK)
        self.learn(parts(100), "defect", *QUICK)
        self.assertNotIn("scores.csv", self.files("out"))
        self.assertIn("also the output", self.andon("run", "out/predictions.csv", "--out", "out", code=2).stderr)
        self.andon("run", "data.csv", "--out", "out")
        self.assertNotIn("predictions.csv", self.files("out"))
