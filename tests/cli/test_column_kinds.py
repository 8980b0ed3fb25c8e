"""Counters, codes, angles and timetables, in other spellings than those of the cases; and ranges of rows."""

import datetime
import math
import random
from collections.abc import Callable

from harness import CommandLineTest

START = datetime.datetime(2024, 1, 1)  # a Monday


class ColumnKinds(CommandLineTest):
    def setUp(self) -> None:
        super().setUp()
        self.random = random.Random(1)

    def noise(self, deviation: float = 1) -> float:
        return self.random.gauss(0, deviation)

    def write_log(self, name: str, rows: int, value: Callable[[int], float], minutes: int = 10) -> None:
        lines = [
            f"{START + datetime.timedelta(minutes=minutes * row)},{value(row):.10g},{20 + self.noise():.2f}"
            for row in range(rows)
        ]
        (self.folder / "log.csv").write_text("\n".join([f"time,{name},oil", *lines, ""]))

    def type_of(self, name: str, value: Callable[[int], float]) -> str:
        self.write_log(name, 600, value)
        self.andon("run", "log.csv", "--healthy", 500, "--method", "hbos")
        return str(self.json("andon-run/run.json")["profile"]["columns"][0]["type"])

    def assert_finds(self, name: str, healthy: int, fault: range, echo: int = 30) -> None:
        self.andon("run", "log.csv", "--healthy", healthy)
        rows = dict(enumerate(self.rows("andon-run/scores.csv"), healthy))
        blamed = [rows[row]["cause"] for row in fault if rows[row]["alarm"] == "1"]
        self.assertGreater(blamed.count(name), 0.7 * len(fault))
        others = [int(own["alarm"]) for row, own in rows.items() if not fault.start <= row < fault.stop + echo]
        self.assertLess(sum(others), 0.05 * len(others))

    def test_a_counter_with_blemishes_shows_a_change_of_its_rate(self) -> None:
        fault = range(1000, 1060)
        totals = [81000.0]
        for row in range(1200):
            totals.append(totals[-1] + round((70 if row in fault else 100) + self.noise(3)))
        blemishes: dict[str, Callable[[int], float]] = {
            "long dropouts": lambda row: 0 if row % 300 in range(200, 206) else totals[row],
            "a wrong high reading": lambda row: totals[row] * (3 if row == 400 else 1),
            "a wrong low reading": lambda row: totals[row] * (0.6 if row == 400 else 1),
            "unsigned rollovers": lambda row: totals[row] % 65536,
            "signed rollovers": lambda row: totals[row] % 65536 - 32768,
            "resets and dropouts": lambda row: 0 if row % 300 == 250 else totals[row] - totals[row // 144 * 144] + 9,
        }
        for blemish, value in blemishes.items():
            with self.subTest(blemish):
                self.write_log("FQ7", 1200, value)
                self.assert_finds("FQ7", 800, fault)

    def test_whole_numbers_are_codes_only_by_their_name_or_their_bits(self) -> None:
        def steps(*values: int) -> Callable[[int], float]:
            return lambda row: values[row // 13 % len(values)]

        for name in ["DriveState", "alarm no", "Fehlercode", "PLC1.Status", "recipe_id"]:
            self.assertEqual(self.type_of(name, steps(10, 20, 35)), "category", name)
        for name in ["state of charge", "alarm count", "speed", "step [mm]"]:
            self.assertEqual(self.type_of(name, steps(10, 20, 35)), "number", name)
        self.assertEqual(self.type_of("W17", steps(1, 4, 8, 1024)), "category")
        self.assertEqual(self.type_of("pumps on", steps(1, 2, 4, 8)), "number")
        self.assertEqual(self.type_of("status", steps(0, 1)), "number")

    def test_an_angle_is_steady_across_the_end_of_its_scale(self) -> None:
        fault = range(1000, 1060)
        for name, origin, turn in [("ZT4", 0, 360), ("heading", -180, 360), ("phi", -math.pi, 2 * math.pi)]:
            with self.subTest(name):
                self.write_log(
                    name,
                    1200,
                    lambda row, low=origin, full=turn: (self.noise(2) - 25 * (row in fault)) / 360 % 1 * full + low,
                )
                self.assert_finds(name, 800, fault)

    def test_an_angle_that_goes_all_round_does_not_jump(self) -> None:
        self.assertEqual(self.type_of("wind direction", lambda row: (3.1 * row + self.noise(9)) % 360), "angle")
        self.assertEqual(self.type_of("flow", lambda row: 355 * (row // 50 % 2) * (1 + self.noise(0.003))), "number")

    def test_a_usual_level_alarms_at_an_unusual_time(self) -> None:
        night = range(24 * 24 + 22, 25 * 24 + 4)

        def valve(row: int) -> float:
            return 30 + 50 * (7 <= row % 24 < 19 or row in night) + self.noise(2)

        self.write_log("valve", 28 * 24, valve, minutes=60)
        self.assert_finds("valve", 21 * 24, night, echo=12)

    def test_weather_keeps_no_timetable(self) -> None:
        levels = [0.0]
        for _ in range(42 * 24):
            levels.append(0.99 * levels[-1] + self.noise(0.5))
        self.write_log("outside", 42 * 24, lambda row: levels[row] + 5 * math.sin(row * math.tau / 24), minutes=60)
        self.andon("run", "log.csv", "--healthy", 35 * 24)
        self.assertNotIn(b"timetables", (self.folder / "andon-run/model.andon").read_bytes())

    def test_blank_rows_are_usual_only_at_their_usual_time(self) -> None:
        noon = range(12 * 144 + 66, 12 * 144 + 90)
        lines = [
            f"{START + datetime.timedelta(minutes=10 * row)},"
            + ("," if row % 144 < 30 or row in noon else f"{self.noise():.3f},{self.noise():.3f}")
            for row in range(13 * 144)
        ]
        (self.folder / "log.csv").write_text("\n".join(["time,flow,oil", *lines, ""]))
        self.andon("run", "log.csv", "--healthy", 10 * 144)
        rows = self.rows("andon-run/scores.csv")
        unjudged = [row for row, own in enumerate(rows, 10 * 144) if own["cause"] == "no readings"]
        self.assertEqual(unjudged, list(noon[10:]))
        self.assertFalse(any("missing" in doubt for doubt in self.json("andon-run/run.json")["verdict"]["doubts"]))

    def test_ranges_may_be_repeated_and_excluded_rows_are_not_learnt(self) -> None:
        self.write_log("flow", 7 * 144, lambda row: self.noise() + 8 * (row // 144 in (1, 5)))
        ranges = ["--healthy", "..2024-01-03", "--healthy", "2024-01-05..2024-01-05", "--exclude"]
        self.andon("run", "log.csv", *ranges, "2024-01-02..2024-01-02")
        record = self.json("andon-run/run.json")
        self.assertEqual(record["options"]["healthy"], ["..2024-01-03", "2024-01-05..2024-01-05"])
        self.assertEqual(record["options"]["exclude"], "2024-01-02..2024-01-02")
        days = {own["time"][8:10] for own in self.rows("andon-run/scores.csv")}
        self.assertEqual((days, record["profile"]["rows"]), ({"02", "04", "06", "07"}, 3 * 144))

        faults = ["--exclude", "2024-01-02..2024-01-02", "--exclude", "2024-01-06..2024-01-06"]
        for others in ([], ["--test", "log.csv"]):
            self.andon("run", "log.csv", *faults, *others)
            rows = self.rows("andon-run/scores.csv")
            self.assertEqual((len(rows), self.json("andon-run/run.json")["profile"]["rows"]), (7 * 144, 5 * 144))
            self.assertGreater(sum(own["alarm"] == "1" for own in rows[5 * 144 : 6 * 144]), 130)

        self.assertIn("holds no rows", self.andon("run", "log.csv", "--exclude", "2030-01-01..").stderr)
        self.assertIn("no rows to learn from", self.andon("run", "log.csv", "--exclude", "..", code=2).stderr)
        self.assertIn("--exclude: 'x' is not", self.andon("run", "log.csv", "--exclude", "x..", code=2).stderr)
