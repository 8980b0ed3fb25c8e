import json

from line_harness import COLUMNS, HEADER, Broker, LineTest, of_type, readings, until

FAULTY = readings(2000, 600, (0, 100, 130, -8), (1, 280, 330, 8), (2, 480, 500, 9))


def as_objects(lines):
    return [json.dumps(dict(zip(HEADER.split(","), line.split(","), strict=True))) for line in lines]


class Mqtt(LineTest):
    def setUp(self):
        super().setUp()
        self.broker = Broker(self.folder)
        self.assertTrue(self.broker.program, "mosquitto is not installed")
        self.model = self.fit()
        self.broker.start()
        self.addCleanup(self.broker.stop)

    def subscribed(self, topic, *options):
        """A watch that has heard a malformed message, and so is listening."""
        watch = self.watching(self.model, self.broker.url(topic), "--asset", "pump", *options)
        log = self.folder / "watch.log"
        until(lambda: self.broker.publish(topic.replace("#", "x"), ["hello"]) or "was skipped" in log.read_text())
        return watch

    def test_no_event_is_lost_to_a_kill_or_an_outage(self):
        expected = of_type(self.watched([HEADER, *FAULTY], "--asset", "pump", "--state", "other"), "event")
        listener = self.broker.listen("out/events")
        self.addCleanup(listener.stop)
        options = ("--to", self.broker.url("out"))
        watch = self.subscribed("plant/rows", *options)
        self.broker.publish("plant/rows", as_objects(FAULTY[:300]))
        listener.event(cause="pressure", beyond_chance=True)
        watch.stop(kill=True)
        self.broker.publish("plant/rows", as_objects(FAULTY[290:400]))
        self.broker.stop()
        self.watching("pump", self.broker.url("plant/rows"), *options)
        until(lambda: "out of reach" in (self.folder / "watch.log").read_text())
        self.broker.start()
        self.broker.publish("plant/rows", as_objects(FAULTY[400:]))
        last = of_type(expected, "event", beyond_chance=True)[-1]
        listener.event(id=last["id"], state="closed")
        heard = {(e["id"], e["revision"], e["start"], e["end"], e["peak_score"]) for e in listener.lines}
        for event in expected[: expected.index(last) + 1]:
            self.assertIn((event["id"], event["revision"], event["start"], event["end"], event["peak_score"]), heard)

    def test_lines_of_csv_come_in_and_scores_go_out(self):
        listener = self.broker.listen("out/scores")
        self.addCleanup(listener.stop)
        self.subscribed("plant/rows", "--to", self.broker.url("out"))
        self.broker.publish("plant/rows", [HEADER, *FAULTY[:50]])
        self.assert_scores(listener.scores(50), self.scored(self.write("new.csv", FAULTY[:50])))

    def test_one_tag_to_a_topic(self):
        watch = self.subscribed("plant/#", "--lateness", 100_000)
        rows = [line.split(",") for line in FAULTY[:40]]
        for j, tag in enumerate(COLUMNS):
            self.broker.publish(
                f"plant/pump/{tag}", [json.dumps({"ts": row[0], "value": float(row[j + 1])}) for row in rows]
            )
        self.broker.publish("plant/pump/other", ["5"])
        self.broker.publish(
            "plant/pump/flow", [json.dumps({"ts": day, "value": 50}) for day in ("2024-04-01", "2024-05-01")]
        )
        self.assert_scores(watch.scores(40)[:40], self.scored(self.write("new.csv", FAULTY[:40])))

    def test_bare_values_take_the_time_at_which_they_arrive(self):
        watch = self.subscribed("plant/#")
        self.broker.publish("plant/flow", ["garbage!"])
        until(lambda: "'garbage!' is no reading" in (self.folder / "watch.log").read_text())
        for flow in ("50", "51"):
            for tag, value in zip(COLUMNS, (flow, "90", "70"), strict=True):
                self.broker.publish(f"plant/{tag}", [value])
        self.assertEqual([watch.scores(1)[0][key] for key in ("alarm", "cause")], [1, "pressure"])
