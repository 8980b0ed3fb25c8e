"""A verdict is green, and --fail-on-alarm exits with 0, only if everything was checked and nothing was found."""

import csv
import random
from datetime import datetime, timedelta

from harness import CommandLineTest


def parts(count, seed=1):
    noise = random.Random(seed).gauss
    return [{"serial": f"S{seed}-{i}", "bore": noise(20, 0.01), "length": noise(50, 0.02)} for i in range(count)]


def log(count, seed=1, minutes=1):
    noise, start = random.Random(seed).gauss, datetime(2024, 3, 1)
    return [
        {"time": start + timedelta(minutes=i * minutes), "flow": noise(120, 1), "temp": noise(60, 0.5)}
        for i in range(count)
    ]


def changed(rows, column, change, where):
    return [row | {column: change(row[column])} if i in where else row for i, row in enumerate(rows)]


class Verdicts(CommandLineTest):
    def write(self, name, rows):
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return name

    def fit(self, rows, *options, code=0):
        self.andon("run", self.write("data.csv", rows), "--out", "out", "--fail-on-alarm", *options, code=code)
        return self.json("out/run.json")

    def score(self, rows, code):
        self.andon("score", "out/model.andon", self.write("new.csv", rows), "--fail-on-alarm", code=code)
        verdict = self.json("andon-scores/score.json")["verdict"]
        self.assertEqual(verdict["clear"], code == 0)
        return verdict

    def test_chance_alarms_pass_and_what_was_not_checked_does_not(self):
        self.fit(log(3100), "--healthy", 3000)
        day = log(1500, 2)
        self.assertGreater(self.score(day, 0)["alarms"], 0)
        self.assertTrue(self.score(changed(day, "flow", lambda flow: flow - 9, range(500, 560)), 3)["found"])
        for rows, words in [
            (changed(day, "temp", lambda _: "", range(500, 560)), "Check 'temp'"),
            (changed(day, "temp", lambda _: "???", range(1485, 1500)), "Check 'temp'"),
            (log(300, 2, minutes=10), "another time step"),
        ]:
            self.assertRegex(self.score(rows, 3)["summary"], f"^Andon cannot say that all is well.*{words}")

    def test_an_error_value_of_zero_does_not_hide_a_lasting_zero(self):
        self.fit(changed(log(3100), "flow", lambda _: 0, {400, 900, 1500, 2100}), "--healthy", 3000)
        self.score(changed(log(1500, 2), "flow", lambda _: 0, {700}), 0)
        self.assertTrue(self.score(changed(log(1500, 2), "flow", lambda _: 0, range(700, 720)), 3)["found"])

    def test_a_fault_is_found_however_its_readings_are_marked(self):
        test = self.write("test.csv", changed(log(300, 2), "temp", lambda _: "Over Range", range(150, 200)))
        self.assertIn(
            "was over its range in 50 rows", self.fit(log(1000), "--test", test, code=3)["verdict"]["summary"]
        )
        for mark in (">MAX", "OVR RNG", ">>75", "75.5*"):
            self.assertTrue(self.score(changed(log(300, 2), "temp", lambda _, m=mark: m, range(150, 155)), 3)["found"])

    def test_units_are_converted_however_they_are_spaced(self):
        for space in ("", "\u00a0"):
            rows = changed(log(1300), "flow", lambda flow, s=space: f"{7 * flow:.0f}{s}W", range(1300))
            rows = changed(rows, "flow", lambda _, s=space: f"1.5{s}kW", range(1200, 1205))
            self.assertIn("1500 W", self.fit(rows, "--healthy", 1000, code=3)["verdict"]["summary"])

    def test_a_sensor_without_healthy_readings_is_not_passed(self):
        run = self.fit(changed(log(600), "temp", lambda _: "", range(400)), "--healthy", 400, code=3)
        self.assertIn("'temp' were not judged", run["verdict"]["summary"])

    def test_a_fault_lasts_while_a_wandering_sensor_stays_off(self):
        step, level, rows = random.Random(0).gauss, 60.0, []
        for row in log(3000):
            rows.append(row | {"temp": (level := level + step(0, 0.05))})
        run = self.fit(changed(rows, "temp", lambda temp: temp + 3.5, range(2400, 3000)), "--healthy", 2000, code=3)
        self.assertLess(run["verdict"]["alarms"], 300)
        self.assertIn("was still there when the data ends", run["verdict"]["summary"])

    def test_two_populations_are_not_both_passed(self):
        self.fit(parts(600))
        for share in (2, 5):
            rows = changed(parts(600), "bore", lambda bore: bore + 0.3, range(0, 600, share))
            self.assertIn("two groups: 'bore'", self.fit(rows, code=3)["verdict"]["summary"])
        self.assertIn('<section id="verdict" class="fair">', (self.folder / "out/report.html").read_text())

    def test_parts_with_times_are_judged_one_by_one(self):
        rows = [part | {"time": row["time"]} for part, row in zip(parts(600), log(600), strict=True)]
        run = self.fit(changed(rows, "bore", lambda bore: bore + 0.1, {500}), "--healthy", 400, code=3)
        self.assertEqual(run["kind"], "table")
        self.assertIn("The most unusual is S1-500", run["verdict"]["summary"])

    def test_many_text_columns_stay_narrow_and_still_show_a_new_level(self):
        pick = random.Random(0).randrange
        rows = [row | {f"code_{j}": f"L{pick(20)}" for j in range(40)} for row in parts(500)]
        self.fit(rows, "--method", "mahalanobis")
        self.assertLess((self.folder / "out/model.andon").stat().st_size, 1_000_000)
        self.score(changed(rows[:50], "code_39", lambda _: "new", {7}), 3)
        self.assertEqual([self.rows("andon-scores/scores.csv")[7][key] for key in ("alarm", "cause")], ["1", "code_39"])

    def test_a_predictor_keeps_the_levels_of_the_one_text_column_that_matters(self):
        pick = random.Random(0).randrange
        rows = [row | {f"code_{j}": f"L{pick(20)}" for j in range(12)} for row in parts(600)]
        rows = [row | {"result": "nok" if int(row["code_11"][1:]) % 2 and pick(5) else "ok"} for row in rows]
        self.assertGreater(self.fit(rows, "--target", "result", "--method", "ridge")["metrics"]["auroc"], 0.85)

    def test_a_target_is_measured_on_units_that_were_not_learnt_from(self):
        draw, rows = random.Random(0), []
        for unit in range(80):
            own = {"piece": f"U{unit}", "result": draw.choice(["ok", "nok"])}
            centre = [draw.gauss(0, 1) for _ in range(3)]
            rows += [own | {f"x{j}": draw.gauss(at, 0.02) for j, at in enumerate(centre)} for _ in range(5)]
        draw.shuffle(rows)
        for options in ([], ["--ignore", "piece"]):
            (target,) = self.fit(rows, "--target", "result", "--method", "neighbours", *options)["targets"]
            self.assertEqual([target["metrics"][key] for key in ("measured_on", "unit")], ["unit_folds", "piece"])
            self.assertLess(target["metrics"]["auroc"], 0.7)

    def test_predictions_pass_unless_one_is_a_fault_or_cannot_be_trusted(self):
        def with_results(rows):
            return [row | {"result": "nok" if row["bore"] + row["length"] > 70.025 else "ok"} for row in rows]

        self.fit(with_results(parts(400)), "--target", "result", "--method", "logistic")
        good = [row for row in parts(100, 2) if row["bore"] + row["length"] < 70]
        self.score(good, 0)
        self.assertTrue(self.score(changed(good, "length", lambda _: 50.07, {3}), 3)["found"])
        self.assertFalse(self.score(changed(good, "length", lambda _: 3, {3}), 3)["found"])
        self.assertEqual(self.score(changed(good, "bore", lambda _: "", range(30)), 3)["unwatched"], ["bore"])

    def test_a_forecast_without_recent_readings_does_not_pass(self):
        self.fit(log(300), "--forecast", 3, "--method", "seasonal_naive")
        self.assertIn("few recent", self.score(changed(log(300), "temp", lambda _: "", range(290, 300)), 3)["summary"])
