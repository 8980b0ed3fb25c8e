"""Machine cycles, from the command line, a watch and HTTP."""

import math
import random
import subprocess
import time
from datetime import datetime, timedelta

from harness import BUILD
from line_harness import LineTest, of_type

HEADER = "cycle,step,start,force,stroke"
STEPS = {"close": 10, "press": 25, "open": 10}


def press(number, bump=0.0, slower=1.0, last="open", idle=0):
    """The rows of one cycle, and then `idle` rows that belong to none."""
    noise = random.Random(number)
    peak, rows = noise.gauss(10, 0.2), []
    for step, usual in STEPS.items():
        count = round((usual + noise.randint(-2, 2)) * (slower if step == "open" else 1))
        for k in range(count):
            along = k / (count - 1)
            force = peak * along + bump * math.exp(-(((along - 0.35) / 0.1) ** 2)) if step == "press" else 0
            stroke = {"close": 1 + 4 * along, "press": 5 + along, "open": 6 - 5 * along}[step]
            force, stroke = force + noise.gauss(0, 0.05), stroke + noise.gauss(0, 0.02)
            rows.append(f"{number},{step},{int(not rows)},{force:.2f},{stroke:.2f}")
        if step == last:
            break
    return rows + [",idle,0,0,0"] * idle


def presses(numbers, faults=None, idle=0):
    return [row for number in numbers for row in press(number, idle=idle, **(faults or {}).get(number, {}))]


FAULTS = {205: {"bump": 3}, 210: {"slower": 2.5}, 215: {"last": "press"}}


class Cycles(LineTest):
    def fit(self, *options, idle=0):
        self.write("good.csv", presses(range(1, 151), idle=idle), HEADER)
        self.write("new.csv", presses(range(201, 221), FAULTS, idle), HEADER)
        self.andon("run", "good.csv", "--test", "new.csv", *(options or ("--cycle", "Cycle")), "--out", "fit")
        return self.rows("fit/scores.csv")

    def strong(self, rows):
        return {place: row["cause"] for place, row in enumerate(rows, 201) if float(row["score"] or "inf") > 3.5}

    def test_it_names_the_sensor_and_the_place_the_duration_and_an_unfinished_cycle(self):
        rows = self.fit()
        self.assertEqual([row["id"] for row in rows], [str(k) for k in range(201, 221)])
        self.assertEqual(self.strong(rows), {205: "force", 210: "duration", 215: "unfinished"})
        self.assertIn("'force' from 25% to 50% of step 'press'", rows[4]["detail"])
        self.assertIn("duration of step 'open'", rows[9]["detail"])
        self.assertIn("Where it differs most", (self.folder / "fit/report.html").read_text())
        self.assert_same_scores(self.scored("new.csv"), rows)

    def test_each_way_of_cutting_finds_the_same_cycles(self):
        for options, idle in [
            (("--step", "step"), 3),
            (("--trigger", "stroke > 0.5"), 3),
            (("--trigger", "start"), 0),
            (("--cycle", "cycle"), 3),
        ]:
            with self.subTest(options):
                rows = (
                    self.fit(*options, idle=idle)
                    if "cycle" in options
                    else self.fit(*options, "--ignore", "cycle", idle=idle)
                )
                self.assertEqual(len(rows), 20)
                self.assertEqual(self.strong(rows), {205: "force", 210: "duration", 215: "unfinished"})

    def test_cycles_without_steps_are_aligned_by_their_shapes(self):
        self.assertEqual(set(self.strong(self.fit("--cycle", "cycle", "--ignore", "step"))), set(FAULTS))
        self.assertTrue(self.json("fit/run.json")["cycles"]["is_warped"])

    def test_times_that_start_again_and_dates_both_give_durations(self):
        def timed(rows, stamp):
            counts = {}
            for place, row in enumerate(rows):
                counts[row[:3]] = counts.get(row[:3], -1) + 1
                yield f"{row},{stamp(place, counts[row[:3]])}"

        for name, stamp in [
            ("Time [s]", lambda _, k: k / 2),
            ("stamp", lambda k, _: datetime(2024, 3, 14) + timedelta(seconds=k / 2)),
        ]:
            self.write("good.csv", timed(presses(range(100, 200)), stamp), f"{HEADER},{name}")
            self.write("new.csv", timed(presses(range(201, 221), FAULTS), stamp), f"{HEADER},{name}")
            self.andon("run", "good.csv", "--test", "new.csv", "--cycle", "cycle")
            rows = self.rows("andon-run/scores.csv")
            self.assertEqual(set(self.strong(rows)), set(FAULTS))
            self.assertRegex(rows[9]["detail"], r"s, where (4\.[89]|5)[.\d]* s is usual")

    def test_one_file_serves_with_and_without_a_healthy_range(self):
        good = presses(range(1, 151))
        lines = [f"{row},{int(int(row.split(',')[0]) in FAULTS)}" for row in good + presses(range(201, 221), FAULTS)]
        self.write("all.csv", lines, HEADER + ",bad")
        for options, count in ((("--healthy", len(good)), 20), ((), 170)):
            self.andon("run", "all.csv", "--cycle", "cycle", "--label", "bad", *options)
            rows = self.rows("andon-run/scores.csv")
            self.assertEqual((len(rows), set(self.strong(rows[-20:]))), (count, set(FAULTS)))
            self.assertEqual(self.json("andon-run/run.json")["metrics"]["auroc"], 1)

    def test_what_cannot_be_judged_is_named_and_not_green(self):
        self.fit()
        dead = [row.rsplit(",", 1)[0] + "," for row in press(302)]
        for rows, words in [
            (presses([301, 302])[:-15], "unfinished at the edge"),
            (presses([301, 302])[20:], "unfinished at the edge"),
            (press(301) + dead, "'stroke' has too few readings"),
            ([",idle,0,0,0"] * 50, "no cycle"),
            (press(301) + [row[3:] for row in presses([302, 303])], "nothing marks a cycle"),
            (
                [row.rsplit(",", 2)[0] + ",," if 20 <= k < 25 else row for k, row in enumerate(press(301))],
                "too few readings",
            ),
        ]:
            said = self.andon(
                "score", "fit/model.andon", self.write("odd.csv", rows, HEADER), "--fail-on-alarm", code=3
            )
            self.assertIn(words, said.stdout)
            self.assertFalse(self.json("andon-scores/score.json")["verdict"]["found"])
        unnamed = self.write("odd.csv", [row.split(",", 1)[1] for row in press(301)], HEADER.split(",", 1)[1])
        self.assertIn("names each one's cycle", self.andon("score", "fit/model.andon", unnamed, code=2).stderr)
        self.assertIn("for --cycle", self.andon("run", "good.csv", "--cycle", "lot", code=2).stderr)
        self.assertIn(
            "whole cycles to learn from",
            self.andon("run", self.write("few.csv", presses([1, 2, 3]), HEADER), "--cycle", "cycle", code=2).stderr,
        )

    def test_a_stuck_sensor_is_named_and_a_break_is_no_fault(self):
        noise = random.Random(1)

        def log(name, numbers, oil, idle):
            rows = [row for number in numbers for row in press(number) + [f"{number},idle,0,0,0"] * idle]
            return self.write(name, [f"{row},{oil():.2f}" for row in rows], HEADER + ",oil")

        def noisy():
            return noise.gauss(60, 0.5)

        self.andon(
            "run",
            log("good.csv", range(1, 101), noisy, 3),
            "--test",
            log("break.csv", [201, 202], noisy, 900),
            "--cycle",
            "cycle",
            "--fail-on-alarm",
        )
        said = self.andon(
            "score", "andon-run/model.andon", log("stuck.csv", [201], lambda: 60, 3), "--fail-on-alarm", code=3
        )
        self.assertIn("'oil' is stuck", said.stdout)

    def test_a_watch_judges_each_cycle_as_it_ends_and_resumes_within_one(self):
        expected = self.fit()
        rows, lines = presses(range(201, 221), FAULTS), []
        for end in (200, len(rows)):
            self.write("live.csv", (rows + press(221)[:1])[: end + 1], HEADER)
            lines += self.watched([], "live.csv", "--once", "--asset", "press")
        self.assert_scores(lines, expected)
        certain = [own["item"] for own in of_type(lines, "event", state="open") if own["beyond_chance"]]
        self.assertEqual(certain, ["205", "210", "215"])

        watch = self.watching("fit/model.andon")
        watch.send([HEADER, *press(205, bump=3)])
        self.assertEqual(watch.event(kind="anomaly")["cause"], "force")
        # A logger that pauses in the middle of a good cycle calls no one out.
        watch.send(press(206)[:20])
        time.sleep(6)
        watch.send(press(206)[20:] + press(207)[:1])
        self.assertEqual([(line["id"], line["alarm"]) for line in watch.scores(2)], [("205", 1), ("206", 0)])

    def test_the_server_and_a_fleet_take_cycles(self):
        expected = self.fit()
        self.serve()
        self.add_model("press")
        lines = self.call("POST /api/models/press/score", (self.folder / "new.csv").read_bytes())["scores"]
        self.assert_scores([line | {"type": "score"} for line in lines], expected)
        columns = zip(
            HEADER.split(","), zip(*(row.split(",") for row in presses([204, 205], FAULTS)), strict=True), strict=True
        )
        inputs = [{"name": name, "datatype": "BYTES", "shape": [len(cells)], "data": cells} for name, cells in columns]
        scores = self.call("POST /v2/models/press/infer", {"inputs": inputs})["outputs"][0]["data"]
        for score, row in zip(scores, expected[3:5], strict=True):
            self.assertAlmostEqual(score, float(row["score"]), places=3)

        for name, numbers, faults in (("then.csv", range(1, 151), None), ("now.csv", range(201, 208), FAULTS)):
            both = [f"A,{row}" for row in presses(numbers)] + [f"B,{row}" for row in presses(numbers, faults)]
            self.write(name, both, "press," + HEADER)
        self.andon("run", "then.csv", "--test", "now.csv", "--cycle", "cycle", "--group-by", "press", "--out", "fleet")
        self.assertEqual(
            [(row["asset"], row["status"]) for row in self.rows("fleet/fleet.csv")], [("B", "found"), ("A", "clear")]
        )

    def test_the_demo_finds_its_planted_faults_and_the_drift(self):
        subprocess.run([BUILD / "andon_demo_press", self.folder / "good.csv", self.folder / "today.csv"], check=True)
        self.andon("run", "good.csv", "--test", "today.csv", "--cycle", "Cycle")
        causes = {row["id"]: row["cause"] for row in self.rows("andon-run/scores.csv")}
        self.assertEqual(
            [causes[k] for k in ("340", "385", "410", "500")], ["Force [kN]", "Force [kN]", "unfinished", "duration"]
        )
        self.assertIn("<h3>Duration of step 'return', in s</h3>", (self.folder / "andon-run/report.html").read_text())
