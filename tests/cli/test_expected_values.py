"""Roles, stops and cases, as a user meets them in files, reports, watches and fleets."""

import json
import random
import subprocess

from harness import BUILD, CommandLineTest
from line_harness import of_type, stamp

BEARING = "Bearing DE temp"
COLUMN = f"{BEARING} [°C]"


def pump(rows, seed, stops=(), change=lambda row, values: None):
    """A fixed-speed pump as CSV. Each stop is a range of rows."""
    noise, lines = random.Random(seed).gauss, ["time,flow,current,temp"]
    for row in range(rows):
        runs = not any(row in stop for stop in stops)
        values = {"flow": noise(120, 1) * runs, "current": noise(30, 0.3) * runs, "temp": noise(60, 0.5)}
        change(row, values)
        lines.append(",".join([stamp(row), *(f"{value:.3f}" for value in values.values())]))
    return "\n".join(lines) + "\n"


class SlowWear(CommandLineTest):
    def test_the_demo_leads_with_one_case_that_every_command_agrees_on(self):
        subprocess.run([BUILD / "andon_demo_wear", self.folder / "pump.csv"], check=True, capture_output=True)
        header, *lines = (self.folder / "pump.csv").read_text("utf-8").splitlines()
        (self.folder / "history.csv").write_text("\n".join([header, *lines[:8000]]) + "\n", "utf-8")
        (self.folder / "june.csv").write_text("\n".join([header, *lines[14000:]]) + "\n", "utf-8")
        options = ("--limit", f"{BEARING} > 95", "--method", "var", "--expected-values", "--fail-on-alarm")
        done = self.andon("run", "history.csv", "--test", "june.csv", "--out", "run", *options, code=3)
        self.assertRegex(
            done.stdout, rf"{BEARING} is (9\.\d|1\d) K above the .* °C expected at this load, rising 0\.[34]"
        )

        machine = self.json("run/run.json")["machine"]
        self.assertEqual(machine["context"], ["Outdoor temp [°C]", "Pump speed [rpm]"])
        self.assertLess(machine["smallest_changes"][COLUMN], 2)
        (case,) = [case for case in self.rows("run/cases.csv") if case["kind"] != "conditions"]
        self.assertEqual((case["kind"], case["sensor_1"], case["state"]), ("fault", COLUMN, "open"))
        self.assertTrue("2024-06-01" < case["opened"] < "2024-06-07")
        times = [float(case[f"time_to_limit{end}"]) for end in ("_low", "", "_high")]
        self.assertEqual(times, sorted(times))
        report = (self.folder / "run/report.html").read_text("utf-8")
        self.assertLess(report.index('id="cases"'), report.index('id="score"'))
        self.assertIn("false cases a year", report)

        self.andon("score", "run/model.andon", "june.csv", "--out", "score", "--expected-values")
        for name in ("cases.csv", "expected.csv"):
            self.assertEqual(self.rows(f"score/{name}"), self.rows(f"run/{name}"))
        stopped = [row for row in self.rows("score/expected.csv") if row["running"] == "0"]
        self.assertTrue(stopped and all(row[f"expected_{COLUMN}"] == "" for row in stopped))
        watched = self.andon("watch", "run/model.andon", "june.csv", "--once", "--events-only", "--batch", 7)
        told = of_type(map(json.loads, watched.stdout.splitlines()), "case", kind="fault")
        self.assertEqual(
            {(line["id"], line["opened_row"]) for line in told}, {(told[0]["id"], int(case["opened_row"]))}
        )
        self.assertEqual([line["revision"] for line in told], list(range(1, len(told) + 1)))
        self.assertEqual((told[0]["state"], told[0]["severity"], told[-1]["severity"]), ("open", "low", "high"))


class WithoutHealthyRows(CommandLineTest):
    def test_a_fault_in_a_third_of_the_rows_is_not_learnt_in_silence(self):
        draw, lines = random.Random(1), ["time,load,temp"]
        for row in range(1500):
            load = draw.uniform(30, 100)
            lines.append(f"{stamp(row)},{load:.1f},{0.8 * load + 20 * (row > 1000) + draw.gauss(0, 0.3):.2f}")
        (self.folder / "log.csv").write_text("\n".join(lines) + "\n")
        done = self.andon("run", "log.csv", "--method", "var", "--context", "load", "--fail-on-alarm", code=3)
        self.assertIn("temp", done.stdout)


class Stops(CommandLineTest):
    def setUp(self):
        super().setUp()
        routine = [range(first, first + 30) for first in range(200, 3000, 600)]
        (self.folder / "history.csv").write_text(pump(3000, 0, routine))
        self.fit = ("run", "history.csv", "--test", "day.csv", "--method", "var", "--out", "out", "--fail-on-alarm")

    def judged(self, text, code):
        (self.folder / "day.csv").write_text(text)
        self.andon(*self.fit, code=code)
        return [(case["kind"], case["sensor_1"]) for case in self.rows("out/cases.csv")]

    def test_a_routine_stop_is_quiet_and_a_long_one_is_a_notice(self):
        self.assertEqual(self.judged(pump(900, 1, [range(100, 135)]), 0), [])
        self.assertEqual(self.judged(pump(900, 1, [range(100, 900)]), 3), [("stop", "current")])
        verdict = self.json("out/run.json")["verdict"]
        self.assertEqual((verdict["found"], verdict["cases"], verdict["notices"]), (False, 0, 1))
        self.assertIn("stood still for 13 h 20 min", verdict["summary"])

    def test_a_sensor_that_runs_away_during_a_stop_is_a_fault(self):
        def heat(row, values):
            values["temp"] += 2 * (row - 110) * (110 < row < 135)

        self.assertEqual(self.judged(pump(400, 1, [range(100, 135)], heat), 3), [("fault", "temp")])

    def test_many_short_stops_are_a_notice(self):
        stops = [range(first, first + 25) for first in range(100, 900, 35)]
        self.assertEqual(self.judged(pump(900, 1, stops), 3), [("stop", "current")])

    def test_a_case_goes_on_when_its_watch_is_restarted(self):
        header, *lines = pump(900, 1, [range(100, 600)]).splitlines(keepends=True)
        self.judged(header + "".join(lines), 3)
        told = []
        for end in (300, 450, 900):
            (self.folder / "live.csv").write_text(header + "".join(lines[:end]))
            done = self.andon("watch", "out/model.andon", "live.csv", "--once", "--asset", "pump")
            told += of_type(map(json.loads, done.stdout.splitlines()), "case")
        self.assertEqual([(case["kind"], case["state"]) for case in told], [("stop", "open"), ("stop", "closed")])
        self.assertEqual(told[0]["id"], told[1]["id"])

    def test_no_flow_while_the_motor_runs_is_a_fault_and_no_stop(self):
        def block(row, values):
            values["flow"] *= row < 370

        self.assertEqual(self.judged(pump(400, 1, change=block), 3), [("fault", "flow")])

    def test_a_flag_that_only_pulses_does_not_say_that_the_machine_runs(self):
        noise = random.Random(0).gauss
        lines = ["time,flow,purge,bleed"]
        for row in range(1500):
            purges = row % 12 < 2
            lines.append(f"{stamp(row)},{noise(120, 1) + 30 * (row >= 1300):.2f},{int(purges)},{5 * purges}")
        (self.folder / "log.csv").write_text("\n".join(lines))
        self.andon("run", "log.csv", "--healthy", 1000)
        self.assertIsNone(self.json("andon-run/run.json")["machine"]["running"])
        self.assertEqual({row["alarm"] for row in self.rows("andon-run/scores.csv")[-190:]}, {"1"})

    def test_bad_roles_are_refused_by_name(self):
        (self.folder / "day.csv").write_text(pump(100, 1))
        for option, value, cause in (
            ("--running", "speed > 5", "'speed'"),
            ("--running", "flow is high", "'flow is high'"),
            ("--running", "flow > 500", "runs in only 0 of 3,000"),
            ("--context", "flow,current,temp", "no sensor is left"),
            ("--mode", "temp", "too many"),
            ("--limit", "temp = 90", "upper or lower"),
        ):
            with self.subTest(value):
                errors = self.andon(*self.fit, option, value, code=2).stderr
                self.assertIn(cause, errors)
                self.assertIn(option, errors)
        self.assertIn("--kind series", self.andon(*self.fit, "--kind", "table", "--mode", "none", code=2).stderr)


class Modes(CommandLineTest):
    def test_a_value_that_is_normal_for_one_recipe_is_a_fault_in_another(self):
        def oven(name, rows, recipe_of, offset=lambda row: 0):
            noise, lines = random.Random(rows).gauss, ["time,Recipe,zone 1,zone 2"]
            for row in range(rows):
                level = {"bread": 200, "cake": 170, "pizza": 260}[recipe_of(row)]
                lines.append(f"{stamp(row)},{recipe_of(row)},{noise(level + offset(row), 1):.2f},{noise(level, 1):.2f}")
            (self.folder / name).write_text("\n".join(lines) + "\n")

        def usual(row):
            return ("bread", "cake")[row // 100 % 2]

        oven("history.csv", 1500, usual)
        oven("wrong.csv", 400, usual, lambda row: 30 * (row >= 330))
        oven("new.csv", 400, lambda row: "pizza" if row > 300 else usual(row))
        self.andon("run", "history.csv", "--test", "wrong.csv", "--method", "var", "--out", "out")
        self.assertEqual(self.json("out/run.json")["machine"]["mode"], "Recipe")
        (case,) = self.rows("out/cases.csv")
        self.assertRegex(case["text"], r"zone 1 is (29|30|31) above the 170 expected in this mode")
        self.andon("score", "out/model.andon", "new.csv", "--out", "new", "--fail-on-alarm", code=3)
        self.assertEqual([case["kind"] for case in self.rows("new/cases.csv")], ["conditions"])


class Sisters(CommandLineTest):
    def test_a_machine_with_thirty_rows_is_watched_by_what_its_sisters_taught(self):
        draw, lines = random.Random(1), ["unit,time,load,temp,pressure"]
        for unit in range(8):
            for row in range(130):
                load, wear = draw.uniform(30, 100), 4 * (unit == 3 and row > 70)
                temp = 20 + 2 * unit + 0.005 * load**2 + wear + draw.gauss(0, 0.3)
                lines.append(f"u{unit},{stamp(60 * row)},{load:.1f},{temp:.2f},{load**0.5 + draw.gauss(0, 0.03):.3f}")
        (self.folder / "fleet.csv").write_text("\n".join(lines) + "\n")
        self.andon("run", "fleet.csv", "--group-by", "unit", "--healthy", 30, "--method", "var", "--out", "out")
        self.assertEqual(self.json("out/assets/u3/run.json")["machine"]["machines"], 8)
        found = {unit: self.rows(f"out/assets/u{unit}/cases.csv") for unit in range(8)}
        faults = [(unit, case["sensor_1"]) for unit, own in found.items() for case in own if case["kind"] == "fault"]
        self.assertEqual(faults, [(3, "temp")])
        self.assertEqual(self.rows("out/fleet.csv")[0]["status"], "ongoing")
