import gzip
import json
import shutil

from harness import ROOT
from line_harness import HEADER, LineTest, of_type, readings, stamp, until


class Learning(LineTest):
    def setUp(self):
        super().setUp()
        self.model, self.row = self.fit(), 2000

    def go_on(self, *changes, rows=300):
        """The notable events that close in the next rows."""
        self.lines = self.watched([HEADER, *readings(self.row, rows, *changes)], "--asset", "pump")
        self.row += rows
        return [e for e in of_type(self.lines, "event", state="closed", kind="anomaly") if e["beyond_chance"]]

    def test_a_dismissed_pattern_stays_quiet_but_not_another_or_a_stronger_one(self):
        [event] = self.go_on((0, 100, 130, 6))
        self.assertTrue(self.feedback("false-alarm", event["id"], "--note", "flushing")["promoted"])
        self.assertEqual(self.go_on((0, 100, 130, 6)), [])
        for change in ((0, 100, 130, -6), (1, 100, 130, 6), (0, 100, 130, 40)):
            self.assertEqual(len(self.go_on(change)), 1, change)
        self.assertEqual(self.feedback("restore", "pump", 1)["version"], 1)
        self.assertEqual(len(self.go_on((0, 100, 130, 6))), 1)

    def retrain(self):
        """Puts the new fit in use, even if it alarms a little more."""
        self.feedback("restore", "pump", self.feedback("retrain", "pump")["version"])

    def test_a_dismissal_hides_no_longer_fault_even_after_a_new_fit(self):
        [event] = self.go_on((0, 100, 110, 20), rows=1000)
        self.feedback("false-alarm", event["id"])
        for _ in ("dismissed", "retrained"):
            self.assertEqual(self.go_on((0, 100, 110, 20)), [])
            self.assertEqual(len(self.go_on((0, 100, 500, 10), rows=700)), 1)
            self.retrain()

    def test_a_dismissed_event_that_goes_on_is_raised_again(self):
        watch = self.watching(self.model, "--asset", "pump")
        watch.send([HEADER, *readings(2000, 112, (0, 100, 112, 9))])
        event = watch.event(beyond_chance=True)
        until(lambda: self.sql("SELECT 1 FROM events WHERE last = 111"))
        self.feedback("false-alarm", event["id"])
        self.await_log("Version 2 is now in use")
        watch.send(readings(2112, 100, (0, 0, 100, 9)))
        until(lambda: len({e["id"] for e in of_type(watch.lines, "event", beyond_chance=True)}) == 2)

    def test_a_restore_takes_a_dismissal_back_with_all_that_it_hid(self):
        [event] = self.go_on((0, 200, 800, 7), rows=1500)
        self.feedback("false-alarm", event["id"])
        self.assertEqual(self.go_on((0, 200, 800, 7), rows=1500), [])
        for version, answer in ((1, None), (2, "false_alarm"), (1, None)):
            self.feedback("restore", "pump", version)
            events = of_type(self.feedback("events")["events"], "event", kind="anomaly")
            self.assertEqual([e["answer"] for e in events], [answer])
        self.assertLess(int(self.feedback("retrain", "pump")["origin"].split()[2].replace(",", "")), 1800)

    def test_a_stuck_sensor_is_not_learnt_and_once_confirmed_must_stay_caught(self):
        def with_stuck_flow(first, count, begin, end):
            rows = [line.split(",") for line in readings(first, count)]
            return [",".join([row[0], "50.1", *row[2:]] if begin <= i < end else row) for i, row in enumerate(rows)]

        def stuck_events(*span):
            return of_type(self.watched([HEADER, *with_stuck_flow(*span)], "--asset", "pump"), "event", kind="stuck")

        event = stuck_events(2000, 1500, 500, 800)[0]
        self.retrain()
        self.assertTrue(stuck_events(3500, 200, 50, 120))
        self.feedback("fault", event["id"], "--name", "Frozen")
        self.write("frozen.csv", with_stuck_flow(0, 1200, 100, 400))
        self.andon("run", "frozen.csv", "--healthy", 1000, "--method", "var", "--out", "fit")
        self.go_on()
        self.assertIn("miss the confirmed fault 'Frozen'", self.log)

    def test_another_model_file_keeps_the_lessons(self):
        stop = (0, 100, 200, -50), (1, 100, 200, -20)
        self.go_on(*stop)
        self.feedback("downtime", "pump", f"{stamp(2095)}..{stamp(2205)}")
        flush, leak = self.go_on((0, 50, 80, 9), (1, 200, 230, -9))
        self.feedback("false-alarm", flush["id"])
        self.feedback("fault", leak["id"], "--name", "Leak")
        lines = [",".join([row[0], *row[:0:-1]]) for row in (line.split(",") for line in [HEADER, *readings(0, 1200)])]
        self.write("reversed.csv", lines[1:], lines[0])
        self.andon(
            "run", "reversed.csv", "--healthy", 1000, "--method", "var", "--false-alarm-rate", 0.001, "--out", "fit"
        )
        self.assertEqual(self.go_on(*stop), [])
        self.assertEqual([e["name"] for e in self.go_on((0, 50, 80, 8), (1, 200, 230, -9))], ["Leak"])
        self.assertEqual(len(self.go_on((0, 100, 130, 40))), 1)
        versions = self.feedback("versions", "pump")
        self.assertEqual((versions["version"], len(versions["versions"])), (5, 5))

    def test_an_answer_that_fails_stores_nothing(self):
        [event] = self.go_on((0, 100, 130, 6))
        self.sql("CREATE TRIGGER full BEFORE INSERT ON versions BEGIN SELECT raise(ABORT, 'The disk is full'); END")
        self.andon("feedback", "fault", event["id"], code=1)
        self.andon("feedback", "downtime", "pump", f"{stamp(2095)}..{stamp(2135)}", code=1)
        self.assertEqual([e["answer"] for e in self.feedback("events")["events"]], [None])

    def test_a_taught_version_scores_alike_everywhere(self):
        [event] = self.go_on((0, 100, 130, 6))
        model = f"home/andon/line/models/{self.feedback('false-alarm', event['id'])['sha256']}.andon"
        again = readings(5000, 200, (0, 100, 130, 6))
        self.assert_scores(self.watched([HEADER, *again], model=model), self.scored(self.write("a.csv", again), model))

    def test_a_confirmed_fault_is_recognised_and_cannot_be_dismissed_away(self):
        [event] = self.go_on((0, 100, 130, -6))
        self.feedback("fault", event["id"], "--name", "Blocked strainer")
        blocked, other = self.go_on((0, 50, 80, -9), (1, 200, 230, 9))
        self.assertEqual((blocked["name"], other["name"]), ("Blocked strainer", None))
        refused = self.feedback("false-alarm", blocked["id"])
        self.assertEqual((refused["version"], refused["promoted"]), (2, False))
        self.assertIn("miss the confirmed fault 'Blocked strainer'", refused["reason"])
        self.assertRegex(self.andon("feedback", "versions", "pump").stdout, r"2  in use .*\n$")
        self.assertEqual([e["answer"] for e in self.feedback("events")["events"]], [None, None, "fault"])
        self.assertIn("Blocked strainer: flow low", self.andon("feedback", "events").stdout)

        [file] = (self.folder / "home/andon/experience").glob("line-*")
        self.assertGreater(json.loads(gzip.decompress(file.read_bytes()))["records"][0]["auroc"], 0.9)
        self.assertEqual(self.andon("judge", "train", "--out", "own.judge").stderr, "")

    def test_an_answer_can_be_changed(self):
        [event] = self.go_on((0, 100, 130, 6))
        self.feedback("false-alarm", event["id"])
        self.assertTrue(self.feedback("fault", event["id"], "--name", "Leak")["promoted"])
        self.assertEqual([e["name"] for e in self.go_on((0, 100, 130, 6))], ["Leak"])

    def test_downtime_is_known_again_and_hides_no_other_fault(self):
        stop = (0, 100, 200, -50), (1, 100, 200, -20)
        self.assertEqual(len(self.go_on(*stop)), 1)
        taught = self.feedback("downtime", "pump", f"{stamp(2095)}..{stamp(2205)}")
        self.assertIn("known by 'flow' and 'pressure'", taught["text"])
        self.assertEqual(self.feedback("events")["events"][0]["answer"], "downtime")
        self.assertEqual(self.go_on(*stop), [])
        self.assertEqual(len(of_type(self.lines, "score", cause="downtime")), 100)
        again = self.write("again.csv", readings(2300, 300, *stop))
        scored = self.scored(again, f"home/andon/line/models/{taught['sha256']}.andon")
        self.serve()
        served = self.call("POST /api/models/pump/score", (self.folder / again).read_bytes())["scores"]
        for rows in (scored, served):
            self.assertEqual([i for i, row in enumerate(rows) if row["cause"] == "downtime"], list(range(100, 200)))
        self.assertEqual(len(self.go_on(stop[0])), 1)
        self.feedback("restore", "pump", 1)
        self.assertEqual({event["answer"] for event in self.feedback("events")["events"]}, {None})

    def test_drift_is_told_apart_and_retraining_ends_it(self):
        self.fit("--kind", "table", "--method", "knn")
        self.go_on(rows=600)
        self.assertEqual(of_type(self.lines, "event", kind="drift"), [])
        self.go_on((2, 0, 1000, 2.2), rows=1000)
        [drift] = of_type(self.lines, "event", kind="drift")
        self.assertEqual((drift["proposal"], drift["sensors"][0]["name"]), ("retrain", "<b>heat</b>"))
        self.assertTrue(self.feedback("retrain", "pump")["promoted"])
        self.go_on((2, 0, 1000, 2.2), rows=1000)
        self.assertEqual([e["state"] for e in of_type(self.lines, "event", kind="drift")], ["closed"])
        self.assertLess(len(of_type(self.lines, "score", alarm=1)), 30)

    def test_a_series_is_retrained_on_a_range_that_the_user_vouches_for(self):
        [fault] = self.go_on((0, 100, 130, -9))
        self.feedback("fault", fault["id"])
        self.assertTrue(self.go_on((1, 0, 900, 15), rows=900))
        command = "retrain", "pump", "--healthy", f"{stamp(2300)}.."
        self.assertIn("is not over", self.feedback(*command)["reason"])
        self.feedback("false-alarm", self.feedback("cases")["cases"][0]["id"])
        retrained = self.feedback(*command)
        self.assertIn("catches 1 of 1 confirmed fault", retrained["reason"])
        self.assertEqual(self.go_on((1, 0, 300, 15)), [])

    def test_a_dismissal_outlives_a_new_fit(self):
        [event] = self.go_on((0, 100, 130, 9), rows=1500)
        self.feedback("false-alarm", event["id"])
        self.retrain()
        self.assertEqual(self.go_on((0, 100, 130, 6)), [])

    def test_a_model_that_alarms_more_is_not_promoted(self):
        self.go_on(rows=1000)
        self.fit("--method", "var", "--false-alarm-rate", 0.3)
        self.go_on()
        self.assertIn("was not promoted. It alarms more", self.log)
        self.assertIn("with version 1", self.log)
        self.assertIn("2  refused", self.andon("feedback", "versions", "pump").stdout)
        self.andon("run", self.demo_log(), "--healthy", 2000, "--method", "var", "--out", "fit")
        self.go_on()
        self.assertIn("It reads other columns", self.log)

    def test_a_running_watch_takes_the_new_version(self):
        watch = self.watching(self.model, "--asset", "pump")
        watch.send([HEADER, *readings(2000, 130, (0, 100, 130, 6))])
        event = watch.event(beyond_chance=True)
        until(lambda: self.feedback("events")["events"])
        self.feedback("fault", event["id"], "--name", "Leak")
        until(lambda: "Version 2 is now in use" in (self.folder / "watch.log").read_text())
        watch.send(readings(2130, 200, (0, 0, 10, 6)))
        self.assertEqual(watch.event(id=event["id"], state="closed")["name"], "Leak")

    def test_mistakes_are_named(self):
        self.go_on()
        for arguments, cause in [
            (("fault", "123"), "no event '123'"),
            (("versions", "pomp"), "There are 'pump'"),
            (("restore", "pump", 9), "no version 9"),
            (("downtime", "pump", "yesterday"), "no range"),
            (("downtime", "pump", "noon..2024-03-05"), "'noon' cannot be read"),
            (("downtime", "pump", "2020-01-01..2020-01-02"), "They run from 2024-03-05"),
        ]:
            self.assertIn(cause, self.andon("feedback", *arguments, code=2).stderr)


class Formats(LineTest):
    def test_the_first_format_resumes_with_its_lessons_and_its_open_event(self):
        shutil.copytree(ROOT / "tests/formats/1/line", self.folder / "state")
        self.environment["ANDON_STATE"] = "state"
        before = self.feedback("events")["events"]
        self.assertEqual([e["answer"] for e in before], [None, "downtime", "false_alarm", "fault"])
        changes = (0, 0, 10, -9), (1, 100, 130, 6), (0, 200, 220, -50), (1, 200, 220, -20)
        lines = self.watched(readings(2720, 300, *changes), model="pump")
        notable = of_type(lines, "event", state="closed", beyond_chance=True)
        self.assertEqual([(e["id"], e["name"]) for e in notable], [(before[0]["id"], "Blocked strainer")])
        self.assertEqual(lines[0]["id"], "721")
        longer = self.watched(readings(3020, 600, (1, 100, 400, 5)), model="pump")
        self.assertTrue(of_type(longer, "event", cause="pressure", beyond_chance=True))
        self.assertIn("1 of 1 confirmed fault", self.feedback("false-alarm", before[2]["id"])["reason"])

    def test_a_dismissal_that_the_first_format_took_back_is_unanswered(self):
        shutil.copytree(ROOT / "tests/formats/1/line", self.folder / "state")
        self.sql("UPDATE assets SET version = 2", "state")
        answers = [e["answer"] for e in self.feedback("events", "--state", "state")["events"]]
        self.assertEqual(answers, [None, "downtime", None, "fault"])
