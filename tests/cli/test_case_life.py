"""A case from its opening to its closing: evidence, answers, what they may silence, and taking them back."""

import json
import os
import pty
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from harness import ROOT
from line_harness import HEADER, LineTest, of_type, readings, stamp, until

FLUSH = (0, 100, 130, -8)
NEXT_WEEK = str(date.today() + timedelta(7))


class CaseTest(LineTest):
    def setUp(self):
        super().setUp()
        self.model, self.row = self.fit(), 2000
        self.write("live.csv", [])

    def go_on(self, *changes, rows=300):
        """Adds rows to the log, and gives the messages on cases that a watch then sends."""
        with (self.folder / "live.csv").open("a") as file:
            file.writelines(line + "\n" for line in readings(self.row, rows, *changes))
        self.row += rows
        self.lines = self.watched([], "live.csv", "--once", "--asset", "pump")
        return of_type(self.lines, "case")

    def opened(self, *changes, rows=300):
        return [case["id"] for case in self.go_on(*changes, rows=rows) if case["state"] == "open"]

    def case(self, id):
        return self.feedback("case", id)

    def statuses(self):
        return [case["status"] for case in reversed(self.feedback("cases")["cases"])]

    def light(self, id):
        return self.feedback("case", id)["light"]


class Life(CaseTest):
    def test_each_step_is_recorded_and_a_like_case_shows_what_was_found(self):
        [id] = self.opened(FLUSH)
        self.feedback("acknowledge", id, "--by", "Day shift")
        self.feedback("fault", id, "--name", "Blocked strainer", "--note", "=1+1 <b>rags</b>", "--by", "Fitter")
        case = self.case(id)
        self.assertEqual(
            [(step["by"], step["action"]) for step in case["steps"]],
            [("Day shift", "acknowledge"), ("Fitter", "fault")],
        )
        self.assertEqual((case["status"], case["light"]), ("fault", "green"))
        self.assertEqual([event["answer"] for event in self.feedback("events")["events"]], ["fault"])

        later, other = (case for case in self.go_on(FLUSH, (0, 200, 230, 8)) if case["state"] == "open")
        self.assertEqual((later["name"], other["name"]), ("Blocked strainer", None))
        self.assertEqual([like["id"] for like in self.case(later["id"])["like"]], [id])
        self.assertIn("(Blocked strainer). Note: =1+1 <b>rags</b>", self.andon("feedback", "case", later["id"]).stdout)

    def test_the_chart_has_the_readings_and_keeps_a_short_case_when_they_are_thinned(self):
        [id] = self.opened(FLUSH)
        chart = self.case(id)["chart"]
        flow = chart["columns"][0]
        self.assertEqual((flow["name"], chart["label"][0], chart["label"][-1]), ("flow", stamp(2000), stamp(2299)))
        self.assertEqual(flow["actual"], [float(line.split(",")[1]) for line in readings(2000, 300, FLUSH)])
        self.assertAlmostEqual(flow["expected"][115], 50, delta=0.5)
        self.go_on(rows=5000)
        case = self.case(id)
        self.assertEqual((sum(case["chart"]["rows"]), case["close_up"]["rows"][0]), (5300, 1))
        self.assertEqual(min(case["chart"]["columns"][0]["low"]), min(flow["actual"]))
        self.assertRegex(self.andon("feedback", "sensors", "pump").stdout, r"flow: \d+.*, expected (49|50)")

    def test_a_shelved_case_is_quiet_until_it_gets_worse_or_its_date_comes(self):
        [id] = self.opened((0, 100, 300, 8))
        self.feedback("shelve", id, "--until", NEXT_WEEK)
        self.assertEqual((self.go_on((0, 0, 900, 8), rows=900), self.light(id)), ([], "amber"))
        [news, *_] = self.go_on((0, 0, 300, 12))
        self.assertEqual((news["id"], news["status"], news["light"]), (id, "new", "red"))
        self.assertIn("worse", news["reopened"])

        self.feedback("shelve", id, "--until", NEXT_WEEK)
        self.go_on((0, 0, 50, 12), rows=50)
        self.sql("UPDATE cases SET until = 1")
        self.assertIn("has come", self.case(id)["reopened"])
        self.assertEqual([case["status"] for case in self.go_on((0, 0, 50, 12), rows=50)], ["new"])
        for when in ("2020-01-01", "soon", "2999-01-01"):
            self.assertIn(when, self.andon("feedback", "shelve", id, "--until", when, code=2).stderr)

    def test_a_running_watch_reopens_a_dismissed_case(self):
        watch = self.watching(self.model, "--asset", "pump")
        watch.send([HEADER, *readings(2000, 200, (0, 100, 200, 8))])
        until(lambda: [case for case in self.feedback("cases")["cases"] if case["last_seen_row"] == 200])
        [case] = self.feedback("cases")["cases"]
        self.feedback("false-alarm", case["id"])
        self.await_log("Version 2 is now in use")
        self.assertEqual(self.feedback("board")["assets"][0]["light"], "green")
        watch.send(readings(2200, 40, (0, 0, 40, 8), (1, 10, 40, -9)))
        until(lambda: self.feedback("board")["assets"][0]["light"] == "red")

    def test_a_repair_is_checked(self):
        [id] = self.opened((2, 100, 300, 12))
        self.feedback("repaired", id, "--name", "Dry bearing")
        self.assertEqual(self.light(id), "amber")
        [news] = self.go_on((2, 0, 100, 12), rows=100)
        self.assertRegex(news["reopened"], r"After the repair, <b>heat</b> is 1[12] above")
        self.feedback("repaired", id)
        for _ in range(8):  # the check outlasts restarts
            self.go_on(rows=10)
        case = self.case(id)
        self.assertEqual((case["repair"], case["light"], case["name"]), ("back", "green", "Dry bearing"))
        self.assertEqual([step["action"] for step in case["steps"]], ["repaired", "reopen", "repaired", "back"])

    def test_a_replaced_part_gets_a_new_offset_which_hides_no_further_shift(self):
        [id] = self.opened((2, 100, 300, 20))
        self.assertIn("Mark the case as repaired", self.andon("feedback", "new-offset", id, code=2).stderr)
        self.feedback("repaired", id)
        self.go_on((2, 0, 900, 9), rows=900)
        taken = self.feedback("new-offset", id)
        self.assertRegex(taken["silences"][0], r"read (8\.9|9|9\.1) higher")
        self.go_on((2, 0, 300, 9))
        self.assertEqual((self.case(id)["repair"], self.opened((2, 0, 300, 9))), ("back", []))
        self.assertLess(len(of_type(self.lines, "score", alarm=1)), 10)
        self.feedback("restore", "pump", self.feedback("retrain", "pump")["version"])
        self.assertEqual(self.opened((2, 0, 300, 9)), [])
        self.assertEqual(len(self.opened((2, 0, 300, 9), (2, 100, 150, -9))), 1)
        self.feedback("undo", taken["step"])
        self.assertEqual(len(self.opened((2, 0, 300, 9))), 1)

    def test_no_offset_is_taken_of_a_level_that_is_still_moving(self):
        [id] = self.opened((2, 100, 300, 20))
        self.feedback("repaired", id)
        self.go_on((2, 0, 300, 9), (2, 150, 300, 6))
        self.assertIn("not steady", self.feedback("new-offset", id)["reason"])

    def test_of_two_who_answer_at_once_one_gets_a_conflict(self):
        [id] = self.opened(FLUSH)
        self.serve()
        route = f"POST /api/cases/{id}/feedback"
        answers = [{"answer": answer, "by": answer, "seen": 0} for answer in ("fault", "false_alarm", "acknowledge")]
        with ThreadPoolExecutor(3) as pool:
            replies = list(pool.map(lambda answer: self.call(route, answer, (200, 409)), answers))
        [step] = self.call(f"GET /api/cases/{id}")["steps"]
        self.assertEqual(sum(f"by {step['by']} at" in reply.get("error", "") for reply in replies), 2)
        closing = self.call(route, {"answer": "false_alarm", "seen": step["step"]})["step"]
        self.assertIn(f"name step {closing} as seen", self.andon("feedback", "fault", id, code=2).stderr)
        self.assertIn("Undo that one first", self.call(f"POST /api/steps/{step['step']}/undo", {}, 409)["error"])


class Dismissal(CaseTest):
    def test_it_silences_its_like_but_nothing_larger_longer_or_different(self):
        first, second = self.opened(FLUSH, (0, 200, 225, -7))
        preview = self.feedback("false-alarm", first, "--preview")
        self.assertEqual(([own["id"] for own in preview["silenced"]], self.statuses()), ([second], ["new", "new"]))
        self.assertRegex(preview["silences"][1], r"flow may then lie up to 1[01] below")
        model = f"home/andon/line/models/{self.feedback('false-alarm', first)['sha256']}.andon"

        self.assertEqual((self.go_on(FLUSH), self.statuses()[-1]), ([], "silenced"))
        start = self.row
        others = [
            [(0, 100, 130, -15)],
            [(0, 100, 200, -8)],
            [(0, 100, 130, 8)],
            [(1, 100, 130, -8)],
            [FLUSH, (1, 100, 130, 9)],
        ]
        told = [[case["opened"] for case in self.go_on(*changes) if case["state"] == "open"] for changes in others]
        self.assertEqual(list(map(len, told)), [1] * len(others))
        self.assertTrue(stamp(start + 430) < told[1][0] < stamp(start + 485), "it opens once it is the longer one")
        self.andon("score", model, "live.csv")
        self.assertEqual([[case["opened"]] for case in self.rows("andon-scores/cases.csv")], told)

    def test_it_never_covers_a_confirmed_fault_in_either_order(self):
        dismissed, fault, later = self.opened(FLUSH, (0, 300, 330, -7), (0, 500, 530, -8), rows=700)
        self.feedback("false-alarm", dismissed)
        self.go_on((0, 100, 125, -7))
        self.feedback("fault", fault, "--name", "Air lock")
        self.assertEqual(self.statuses(), ["no_fault", "fault", "new", "new"])
        self.assertIn("'Air lock' went no further", self.feedback("false-alarm", later)["text"])
        self.assertEqual(len(self.opened((0, 100, 125, -7))), 1)

    def test_a_growing_fault_reopens_before_it_has_doubled_whatever_is_retrained(self):
        def ramp(first, rows):
            return [(2, row, row + 1, (first + row) / 100) for row in range(rows)]

        self.go_on(rows=1000)
        age, found = 0, []
        while not found:
            self.feedback("retrain", "pump")
            found, age = self.opened(*ramp(age, 100), rows=100), age + 100
        self.feedback("false-alarm", found[0])
        self.assertIn("is not over", self.feedback("retrain", "pump")["reason"])
        [news, *_] = self.go_on(*ramp(age, age), rows=age)
        self.assertEqual((news["id"], news["status"]), (found[0], "new"))
        self.assertLess(news["last_seen_row"] - 1000, 1.6 * age)

    def test_a_fit_that_would_see_faults_far_later_is_used_only_if_its_rows_are_vouched_for(self):
        self.go_on(*((2, row, row + 1, 3.5 * (-1) ** (row // 40)) for row in range(0, 1000, 20)), rows=1200)
        retrained = self.feedback("retrain", "pump")
        self.assertEqual((retrained["promoted"], self.statuses()), (False, []))
        self.assertIn("'<b>heat</b>' far later", retrained["reason"])
        self.assertTrue(self.feedback("retrain", "pump", "--healthy", "..")["promoted"])

    def test_a_drift_of_one_sensor_proposes_no_retraining(self):
        self.go_on(rows=600)
        self.go_on((2, 0, 1500, 1.3), rows=1500)
        drift = of_type(self.lines, "event", kind="drift")[0]
        self.assertEqual((drift["proposal"], drift["drifting"]), (None, "<b>heat</b>"))
        self.assertTrue(self.feedback("retrain", "pump")["refused"])

    def test_retraining_learns_no_unanswered_case_even_in_a_healthy_range(self):
        self.go_on((0, 500, 1100, 9), rows=1600)
        learnt = self.feedback("retrain", "pump", "--healthy", "..", "--exclude", f"..{stamp(2099)}", "--preview")
        self.assertRegex(learnt["text"], r"learns 8\d\d rows|alarms more")
        self.assertIn("leaves out the rows of 1 case", learnt["text"])
        self.assertEqual(len(self.feedback("versions", "pump")["versions"]), 1)

    def test_an_undo_takes_back_the_lesson_what_it_silenced_and_a_fit_that_learnt_it(self):
        [id] = self.opened((0, 500, 1100, 9), rows=1600)
        step = self.feedback("false-alarm", id, "--note", "Trial")["step"]
        self.go_on((0, 100, 130, 8))
        preview = self.feedback("retrain", "pump", "--healthy", "..", "--preview")
        self.assertIn("flow would open a case only from", preview["silences"][0])
        self.assertTrue(self.feedback("retrain", "pump", "--healthy", "..")["promoted"])
        self.assertEqual(self.opened((0, 100, 130, 9)), [])

        undone = self.feedback("undo", step)
        self.assertIn("also undoes 1 later retraining", undone["text"])
        self.assertEqual(undone["sha256"], self.feedback("versions", "pump")["versions"][0]["sha256"])
        self.assertEqual((self.statuses(), self.case(id)["note"]), (["new", "new"], ""))
        self.assertEqual(len(self.opened((0, 100, 130, 9))), 1)
        self.assertIn("undone already", self.andon("feedback", "undo", step, code=2).stderr)

    def test_an_undo_keeps_the_other_answers_and_works_for_events_and_downtime(self):
        flush, leak, _ = self.opened(FLUSH, (1, 200, 230, -9), (0, 400, 500, -50), (1, 400, 500, -20), rows=700)
        event = self.feedback("events")["events"][-1]
        steps = [
            self.feedback("false-alarm", event["id"])["step"],
            self.feedback("downtime", "pump", f"{stamp(2395)}..{stamp(2505)}")["step"],
            self.feedback("false-alarm", leak)["step"],
        ]
        self.assertEqual((event["case"], self.statuses()), (flush, ["no_fault"] * 3))
        for step in steps[:2]:
            self.feedback("undo", step)
        self.assertEqual([event["answer"] for event in self.feedback("events")["events"]], [None] * 3)
        self.go_on(FLUSH, (1, 200, 230, -9), (0, 400, 500, -50), (1, 400, 500, -20), rows=700)
        self.assertEqual(self.statuses(), ["new", "no_fault", "new", "new", "silenced", "new"])
        self.feedback("restore", "pump", 1)
        self.assertEqual(self.statuses(), ["new"] * 6)

    def test_at_a_terminal_it_shows_what_it_silences_and_asks(self):
        [id] = self.opened(FLUSH)
        for reply, status in ((b"\n", "new"), (b"y\n", "no_fault")):
            terminal, own = pty.openpty()
            os.write(terminal, reply)
            self.start("feedback", "false-alarm", id, stdin=own, stdout=own, stderr=own).wait()
            self.assertRegex(os.read(terminal, 9999).decode(), r"(?s)flow may then lie up to.*Go ahead")
            self.assertEqual(self.statuses(), [status])
            os.close(terminal)
            os.close(own)


class NeverGreen(CaseTest):
    """What happens under a dismissed case, and to a case whose model is replaced."""

    def dismissed(self, *changes):
        [id] = self.opened(*changes, rows=600)
        self.feedback("false-alarm", id)
        return id

    def add(self, count, flow):
        rows = [[time, flow, *rest] for time, _, *rest in (line.split(",") for line in readings(self.row, count))]
        with (self.folder / "live.csv").open("a") as file:
            file.writelines(",".join(row) + "\n" for row in rows)
        self.row += count
        self.go_on(rows=0)

    def test_a_sensor_that_freezes_or_dies(self):
        id = self.dismissed((0, 100, 600, 9))
        self.add(70, "59")
        self.assertEqual(self.case(id)["status"], "new")
        self.feedback("false-alarm", id)
        self.add(100, "")
        self.assertIn("no reading", self.feedback("cases", "--status", "new")["cases"][0]["text"])

    def test_another_sensor_that_gets_noisy(self):
        id = self.dismissed((0, 100, 600, 30))
        self.go_on((0, 0, 100, 30), *((2, row, row + 1, 4 * (-1) ** row) for row in range(100)), rows=100)
        self.assertEqual(self.light(id), "red")

    def test_a_limit_that_any_of_its_sensors_passes(self):
        self.fit("--method", "var", "--limit", "pressure > 52")
        id = self.dismissed((0, 100, 600, 60), (1, 100, 600, 27))
        self.go_on((0, 0, 50, 60), (1, 0, 50, 32), rows=50)
        self.assertIn("engineering limit", self.case(id)["reopened"])
        self.feedback("false-alarm", id)
        self.assertEqual(self.light(id), "amber")

    def test_a_sensor_that_runs_away_in_a_stop(self):
        self.fit("--method", "var", "--running", "flow > 20")
        id = self.dismissed((2, 100, 600, 9))
        self.go_on((0, 0, 40, -50), (2, 20, 40, 80), rows=40)
        self.assertEqual(self.light(id), "red")

    def test_a_case_that_grows_while_someone_decides(self):
        [id] = self.opened((0, 100, 300, 8))
        seen = {"answer": "false_alarm", "seen": 0, "extent": self.case(id)["extent"]}
        self.go_on((0, 0, 20, 40), rows=20)
        self.serve()
        self.assertIn("got worse since you looked", self.call(f"POST /api/cases/{id}/feedback", seen, 409)["error"])

    def test_a_confirmed_case_whose_event_is_dismissed(self):
        [id] = self.opened((0, 100, 300, 8))
        self.feedback("fault", id)
        self.assertIn(
            "Answer that case",
            self.andon("feedback", "false-alarm", self.feedback("events")["events"][0]["id"], code=2).stderr,
        )

    def test_a_model_file_that_has_learnt_it_and_a_fit_that_has_lost_it(self):
        [id] = self.opened((2, 100, 1200, 9), rows=1200)
        self.feedback("shelve", id, "--until", NEXT_WEEK)
        self.andon("run", "live.csv", "--healthy", 1100, "--method", "var", "--out", "fit")
        self.go_on((2, 0, 20, 9), rows=20)
        self.assertIn(f"would not raise case {id}", self.log)
        self.andon("run", "healthy.csv", "--healthy", 900, "--method", "var", "--out", "fit")
        self.go_on(rows=0)
        self.feedback("restore", "pump", 3)
        self.go_on((2, 0, 200, 9), rows=200)
        self.assertEqual((self.case(id)["state"], self.light(id)), ("interrupted", "amber"))
        self.go_on(rows=100)
        self.assertEqual((self.case(id)["state"], self.light(id)), ("closed", "green"))


class Overview(CaseTest):
    def test_the_board_ranks_filters_and_groups_and_the_review_counts(self):
        assets = {
            "Fan": ("Roof", (0, 100, 130, 8)),
            "Pump 1": ("Cellar", (0, 0, 0, 0)),
            "Pump 2": ("Cellar", (1, 200, 300, 30)),
        }
        for name, (area, change) in assets.items():
            watch = self.watching(self.model, "--asset", name, "--area", area)
            watch.send([HEADER, *readings(2000, 300, change)])
        self.serve()
        until(lambda: [asset.get("rows") for asset in self.call("GET /api/board")["assets"]] == [300] * 3)

        def names(query):
            return [asset["name"] for asset in self.call(f"GET /api/board?brief=true&{query}")["assets"]]

        self.assertEqual(names("order=attention"), ["Pump 2", "Fan", "Pump 1"])
        self.assertEqual(names("order=area&limit=2&offset=1"), ["Pump 1", "Fan"])
        self.assertEqual(
            (names("search=CELL fault"), names("light=green"), names("area=")), (["Pump 2"], ["Pump 1"], [])
        )
        self.assertEqual(
            self.call("GET /api/board")["areas"][0]["lights"], {"red": 1, "amber": 0, "green": 1, "off": 0}
        )
        self.assertRegex(self.andon("feedback", "board").stdout, r"^red +Pump 2 \(Cellar\): Fault\n.*pressure")

        urgent, other = self.call("GET /api/cases?attention=true")["cases"]
        self.feedback("fault", urgent["id"])
        self.feedback("false-alarm", other["id"])
        review = self.call("GET /api/review?from=2024-03-01&to=2024-03-05")
        self.assertEqual((review["months"], review["real_share"], review["unacknowledged"]), ({"2024-03": 2}, 0.5, 0))
        self.assertEqual([(own["asset"], own["sensor"]) for own in review["worst_sensors"]], [("Fan", "flow")])
        self.assertEqual(
            [self.feedback("review", *only)["cases"] for only in (["--area", "Roof"], ["--to", "2024-03-04"])], [1, 0]
        )
        self.assertEqual(self.call("GET /api/review?from=soon", status=400)["field"], "from")

    def test_an_event_without_a_case_is_on_the_board_until_it_is_answered(self):
        self.fit("--kind", "table", "--method", "knn", "--false-alarm-rate", 0.0001)
        self.watching(self.model, "--asset", "parts").send([HEADER, *readings(2000, 100, (0, 50, 51, 30))])
        [event] = until(lambda: self.feedback("events")["events"])
        self.assertEqual(self.feedback("board")["assets"][0]["light"], "red")
        self.assertIn("as seen", self.andon("feedback", "fault", event["id"], "--seen", 7, code=2).stderr)
        self.feedback("fault", event["id"], "--seen", 0)
        until(lambda: self.feedback("board")["assets"][0]["light"] == "green")

    def test_a_replay_shows_the_cases_of_a_watch(self):
        told = [case for case in self.go_on(FLUSH, (1, 200, 230, 9)) if case["state"] == "closed"]
        for source in (["pump"], [self.model, "live.csv"]):
            replayed = self.feedback("replay", *source)["cases"]
            self.assertEqual([(c["opened"], c["text"]) for c in replayed], [(c["opened"], c["text"]) for c in told])

    def test_mcp_lists_and_explains_cases_only_with_a_state(self):
        [id] = self.opened(FLUSH)
        calls = [
            ("initialize", {}),
            ("tools/call", {"name": "cases"}),
            ("tools/call", {"name": "explain_case", "arguments": {"id": id}}),
        ]
        lines = "\n".join(
            json.dumps({"jsonrpc": "2.0", "id": i, "method": m, "params": p}) for i, (m, p) in enumerate(calls)
        )

        def results(*options):
            return [
                json.loads(line)["result"] for line in self.andon("mcp", ".", *options, stdin=lines).stdout.splitlines()
            ][1:]

        listed, explained = (result["structuredContent"] for result in results("--state", "home/andon/line"))
        self.assertEqual(listed["cases"][0]["id"], id)
        self.assertIn("flow was up to", explained["summary"])
        self.assertEqual([result["isError"] for result in results()], [True, True])

    def test_the_first_format_shows_its_events_answers_and_versions(self):
        shutil.copytree(ROOT / "tests/formats/1/line", self.folder / "home/andon/line")
        self.serve()
        asset = self.call("GET /api/assets/pump")
        self.assertEqual((asset["light"], asset["version"], asset["events"][0]["name"]), ("red", 4, "Blocked strainer"))
        self.assertEqual(self.call("GET /api/assets/pump/chart"), {"chart": None})
        dismissed = self.call("GET /api/events")["events"][2]
        self.feedback("undo", self.feedback("fault", dismissed["id"])["step"])
        answers = [event["answer"] for event in self.call("GET /api/events")["events"]]
        self.assertEqual(answers, [None, "downtime", "false_alarm", "fault"])
