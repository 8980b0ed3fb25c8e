import json
import math
import random
from datetime import datetime, timedelta

from harness import MODULE, ROOT, CommandLineTest

START = datetime(2025, 3, 1)


def load(hour):
    return 50 + 10 * math.sin(2 * math.pi * hour / 24)


class ForecastTest(CommandLineTest):
    def history(self, hours=range(600), name="history.csv", header="Time,Load [kW],=Rain,Mode"):
        draws = random.Random(1)
        lines = [
            f"{START + timedelta(hours=hour)},{load(hour) + draws.gauss(0, 1):.3f},"
            f"{max(draws.gauss(0, 1), 0):.3f},{'ab'[hour % 2]}"
            for hour in hours
        ]
        (self.folder / name).write_text("\n".join([header, *lines]) + "\n")
        return name


class Forecasts(ForecastTest):
    def test_a_history_is_continued_and_compared_with_the_naive_forecast(self):
        done = self.andon("run", self.history(), "--forecast", 24)
        self.assertIn("below that of repeating the last period", done.stdout)
        self.assertIn("leaves out 'Mode'", done.stderr)
        self.assertEqual(set(self.files("andon-run")), {"forecast.csv", "model.andon", "report.html", "run.json"})
        rows = self.rows("andon-run/forecast.csv")
        self.assertEqual(list(rows[0]), ["time", "column", "forecast", "lower", "upper"])
        self.assertEqual([row["time"] for row in rows[::2]], [str(START + timedelta(hours=h)) for h in range(600, 624)])
        for hour, row in enumerate(rows[::2], 600):
            self.assertAlmostEqual(float(row["forecast"]), load(hour), delta=1.5)
            self.assertAlmostEqual(float(row["upper"]) - float(row["lower"]), 4, delta=1.2)
        self.assertEqual({(row["column"], row["lower"]) for row in rows[1::2]}, {("'=Rain", "0")})
        run = self.json("andon-run/run.json")
        self.assertEqual(len(run["candidates"]), 10)
        column = run["metrics"]["columns"][0]
        self.assertEqual(column["period"], 24)
        self.assertTrue(column["mae"] < 0.9 * column["mae_naive"] < 0.3 * column["mae_last_reading"])

    def test_the_model_and_its_plans_give_the_same_again(self):
        self.andon("run", self.history(), "--forecast", 5, "--target", "=rain")
        first = self.rows("andon-run/forecast.csv")
        self.assertEqual(len(first), 5)
        self.andon("score", "andon-run/model.andon", "history.csv")
        self.assertEqual(self.rows("andon-scores/forecast.csv"), first)
        self.andon(
            "run", "history.csv", "--forecast", 5, "--target", "=Rain", "--plan", "andon-run/run.json", "--out", "b"
        )
        self.assertEqual(self.rows("b/forecast.csv"), first)
        done = self.andon("score", "andon-run/model.andon", self.history(range(700, 705), "later.csv"))
        self.assertIn("(5 of the last 20)", done.stderr)
        self.assertEqual(self.rows("andon-scores/forecast.csv")[0]["time"], str(START + timedelta(hours=705)))

    def test_missing_rows_do_not_shift_the_cycle(self):
        hours = [hour for hour in range(899) if hour % 7 != 3 and not 500 < hour < 540]
        self.assertIn("unevenly spaced", self.andon("run", self.history(hours), "--forecast", 12).stderr)
        for hour, row in enumerate(self.rows("andon-run/forecast.csv")[::2], 899):
            self.assertAlmostEqual(float(row["forecast"]), load(hour), delta=2.5)

    def test_a_spike_or_a_long_stop_does_not_ruin_the_forecast(self):
        for hours, reading, words in [
            (range(600), 1e7, "lone spikes"),
            ([*range(500), *range(1004, 1008)], 0, "4 of the last 24"),
        ]:
            path = self.folder / self.history(hours)
            lines = path.read_text().splitlines()
            lines[500] = f"{lines[500].split(',')[0]},{reading},0,a"
            path.write_text("\n".join(lines))
            self.assertIn(words, self.andon("run", path, "--forecast", 12).stderr)
            for hour, row in enumerate(self.rows("andon-run/forecast.csv")[::2], hours[-1] + 1):
                self.assertAlmostEqual(float(row["forecast"]), load(hour), delta=3, msg=words)

    def test_rows_that_are_replaced_or_left_out_and_readings_that_ended_are_named(self):
        self.assertIn(
            "several machines", self.andon("run", self.history(sorted([*range(99)] * 2)), "--forecast", 2).stderr
        )
        done = self.andon("run", self.history([*range(30), *range(90000, 90100)]), "--forecast", 2)
        self.assertIn("leaves out the first 30 rows", done.stderr)
        with open(self.folder / self.history(range(100)), "a") as file:
            file.writelines(f"{START + timedelta(hours=hour)},,1,a\n" for hour in range(100, 106))
        self.assertIn(
            "lack readings", self.andon("run", "history.csv", "--forecast", 2, "--target", "load [kw]").stderr
        )
        self.assertEqual(self.rows("andon-run/forecast.csv")[0]["time"], str(START + timedelta(hours=106)))

    def test_months_are_continued(self):
        months = "".join(f"{2018 + m // 12}-{m % 12 + 1:02},{load(2 * m) + m % 5 / 5:.2f}\n" for m in range(84))
        (self.folder / "months.csv").write_text("month,use\n" + months)
        self.andon("run", "months.csv", "--forecast", 2)
        self.assertEqual(
            [row["time"][:10] for row in self.rows("andon-run/forecast.csv")], ["2025-01-01", "2025-02-01"]
        )
        self.assertEqual(self.json("andon-run/run.json")["metrics"]["columns"][0]["period"], 12)

    def test_rows_without_times_and_constants_are_forecast(self):
        (self.folder / "plain.csv").write_text("a,b\n" + "".join(f"{1e8 + 2 * i},7\n" for i in range(60)))
        self.andon("run", "plain.csv", "--forecast", 2)
        rows = self.rows("andon-run/forecast.csv")
        self.assertEqual([row["time"] for row in rows], ["61", "61", "62", "62"])
        for row, value in zip(rows, (1e8 + 120, 7, 1e8 + 122, 7), strict=True):
            self.assertAlmostEqual(float(row["forecast"]), value, delta=0.1)

    def test_what_cannot_be_forecast_is_refused(self):
        self.history(range(80))
        for options, words in [
            (["--forecast", 24], "at least 92 steps, or forecast at most 20"),
            (["--forecast", 0], "1 to 1000"),
            (["--forecast", 2, "--target", "Mode"], "no column of numbers 'Mode'"),
            (["--forecast", 2, "--healthy", 40], "--healthy"),
            (["--forecast", 2, "--method", "knn"], "'seasonal_naive'"),
            (["--method", "naive"], "--forecast"),
        ]:
            with self.subTest(options):
                self.assertIn(words, self.andon("run", "history.csv", *options, code=2).stderr)
        self.andon("run", "history.csv", "--forecast", 20)

    def test_a_build_without_the_module_forecasts_and_names_what_deep_methods_need(self):
        self.environment["ANDON_NEURAL_MODULE"] = "none.so"
        self.andon("run", self.history(range(1500)), "--forecast", 3, "--top", 10)
        self.assertIn("Run `make`", self.andon("run", "history.csv", "--method", "dlinear", code=2).stderr)


class DeepMethods(ForecastTest):
    def setUp(self):
        if not MODULE.exists():
            self.skipTest("this build has no neural module")
        super().setUp()

    def finite_scores(self):
        return all(math.isfinite(float(row["score"])) for row in self.rows("andon-run/scores.csv"))

    def test_a_short_history_shortens_the_window_on_the_record(self):
        for options in (["--healthy", 40], ["--forecast", 4]):
            done = self.andon("run", self.history(range(60)), "--method", "timesnet", "--budget", 2, *options)
            self.assertIn("was repaired", done.stderr)
            attempts = self.json("andon-run/run.json")["attempts"]
            self.assertRegex(attempts[0]["detail"], "too large for the .*history. Trying window")
            self.assertEqual(attempts[-1]["outcome"], "fitted")
            self.assertTrue("--forecast" in options or self.finite_scores())

    def test_a_diverging_loss_lowers_the_rate_on_the_record(self):
        plan = {"detector": {"method": "autoencoder", "params": {"rate": 1, "layers": 4, "width": 128, "steps": 40}}}
        (self.folder / "plan.json").write_text(json.dumps(plan))
        self.andon("run", self.history(), "--healthy", 400, "--plan", "plan.json")
        attempts = self.json("andon-run/run.json")["attempts"]
        self.assertRegex(attempts[0]["detail"], "diverged .* Trying rate = 0.1")
        self.assertTrue(attempts[-1]["outcome"] == "fitted" and self.finite_scores())

    def test_the_budget_limits_the_steps(self):
        self.andon("run", self.history(), "--healthy", 400, "--method", "informer", "--budget", 3)
        (candidate,) = self.json("andon-run/run.json")["candidates"]
        self.assertLess(candidate["plan"]["detector"]["params"]["steps"], 200)
        self.assertAlmostEqual(candidate["estimated_seconds"], 2.8, delta=0.2)

    def test_stored_models_give_what_they_gave(self):
        folders = list((ROOT / "tests/formats").glob("*/deep"))
        self.assertTrue(folders)
        for folder in folders:
            for model in ("series", "table"):
                self.andon("score", folder / f"{model}.andon", folder.parent / "test.csv")
                self.assert_same_scores(self.rows("andon-scores/scores.csv"), self.rows(folder / f"{model}.csv"))
            self.andon("score", folder / "forecast.andon", folder.parent / "test.csv")
            for ours, theirs in zip(
                self.rows("andon-scores/forecast.csv"), self.rows(folder / "forecast.csv"), strict=True
            ):
                self.assertEqual(ours["time"], theirs["time"])
                self.assertAlmostEqual(float(ours["upper"]) / float(theirs["upper"]), 1, delta=1e-4)
