import contextlib
import hashlib
import json
import shutil
import socket
import socketserver
import subprocess
import threading

from harness import ROOT
from line_harness import COLUMNS, HEADER, Broker, LineTest, of_type, readings, until

FAULTY = readings(2000, 600, (0, 100, 130, -8), (1, 280, 330, 8), (2, 480, 500, 9))


def as_objects(lines):
    return [json.dumps(dict(zip(HEADER.split(","), line.split(","), strict=True))) for line in lines]


def copy_bytes(source, target):
    with contextlib.suppress(OSError):
        while piece := source.recv(65536):
            target.sendall(piece)
        target.shutdown(socket.SHUT_WR)


class OldBroker(socketserver.BaseRequestHandler):
    """Answers MQTT 5 with the server's `refusal`, and passes 3.1.1 on to its `broker`."""

    def handle(self):
        if b"MQTT\5" in self.request.recv(64, socket.MSG_PEEK):
            self.request.recv(1000)
            return self.request.sendall(self.server.refusal)
        with socket.create_connection(("127.0.0.1", self.server.broker.port)) as broker:
            threading.Thread(target=copy_bytes, args=(broker, self.request), daemon=True).start()
            return copy_bytes(self.request, broker)


class StrictBroker(socketserver.BaseRequestHandler):
    """Refuses each subscription as not authorised, which Mosquitto's ACL file never does."""

    def handle(self):
        self.request.recv(1000)
        self.request.sendall(b"\x20\3\0\0\0")
        self.request.sendall(b"\x90\4" + self.request.recv(1000)[2:4] + b"\0\x87")
        self.request.recv(1000)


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

    def stand_in(self, handler, **attributes):
        server = self.enterContext(socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler))
        vars(server).update(attributes, daemon_threads=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def hearing(self, source, *options):
        """A watch that has heard a message of this test's own."""
        watch = self.watching(self.model, source, "--asset", "pump", *options)
        until(lambda: self.broker.publish("plant/rows", as_objects(readings(1500, 1))) or watch.lines)
        return watch

    def test_an_event_that_the_broker_denies_is_kept_until_it_is_allowed(self):
        options = (self.write("new.csv", FAULTY[:200]), "--asset", "pump", "--to", self.broker.url("out"))
        self.broker.allow("read")
        watch = self.watching(self.model, *options)
        self.await_log("refuses a message on 'out': Not authorized")
        watch.stop()
        self.broker.allow("readwrite")
        listener = self.broker.listen("out/events")
        self.addCleanup(listener.stop)
        self.watched([], *options, "--once")
        listener.event(cause="flow", revision=1)

    def test_a_broker_without_mqtt_5_keeps_the_session_and_takes_events(self):
        listener = self.broker.listen("out/events")
        self.addCleanup(listener.stop)
        for state, refusal in (("answers", b"\x20\2\0\1"), ("hangs-up", b"")):
            with self.subTest(state):
                old = "mqtt://" + self.stand_in(OldBroker, broker=self.broker, refusal=refusal)
                self.hearing(f"{old}/plant/rows", "--state", state).stop()
                self.broker.publish("plant/rows", as_objects(FAULTY[:150]))
                listener.lines.clear()
                watch = self.watching("pump", f"{old}/plant/rows", "--state", state, "--to", f"{old}/out")
                listener.event(cause="flow", beyond_chance=True)
                watch.stop()

    def test_a_refused_subscription_is_on_the_board_without_the_user(self):
        self.watching(self.model, f"mqtt://s3cret@{self.stand_in(StrictBroker)}/plant/rows", "--asset", "pump")
        self.await_log("refuses the subscription to the topic: Not authorized")
        self.serve()
        until(lambda: self.condition() == "The broker is away or refuses")
        self.assertNotIn("s3cret", str(self.sql("SELECT status FROM assets")))

    def test_a_moved_state_keeps_its_session_and_a_copy_has_its_own(self):
        source = self.broker.url("plant/rows")
        self.hearing(source, "--state", "first").stop()
        self.broker.publish("plant/rows", as_objects(FAULTY[:20]))
        (self.folder / "first").rename(self.folder / "moved")
        watch = self.watching("pump", source, "--state", "moved")
        watch.scores(20)
        watch.stop()
        shutil.copytree(self.folder / "moved", self.folder / "copy")
        self.broker.publish("plant/rows", as_objects(FAULTY[20:40]))
        twin = self.watching("pump", source, "--state", "copy")
        until(lambda: self.broker.publish("plant/rows", as_objects(FAULTY[40:41])) or twin.lines)
        self.assertEqual(
            self.watching("pump", source, "--state", "moved").scores(21)[20]["time"], twin.lines[0]["time"]
        )

    def test_the_first_format_keeps_its_session_and_twins_of_it_part(self):
        source = self.broker.url("plant/rows")
        for state in ("one", "two"):
            shutil.copytree(ROOT / "tests/formats/1/line", self.folder / state)
            self.sql(f"UPDATE assets SET status = json_set(status, '$.source', '{source}'), state = NULL", state)
        session = "andon" + hashlib.sha256(b"pump\nplant/rows").hexdigest()[:18]
        subprocess.run(self.broker.client("sub", "plant/rows", "-c", "-i", session, "-E"), check=True)
        self.broker.publish("plant/rows", as_objects(FAULTY[:30]))
        self.watching("pump", source, "--state", "one").scores(30)
        self.watching("pump", source, "--state", "two")
        self.await_log("takes a new session")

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
        heard = {
            (e["id"], e["revision"], e["start"], e["end"], e["peak_score"]) for e in of_type(listener.lines, "event")
        }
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
        for flow in ("50", "51"):
            for tag, value in zip(COLUMNS, (flow, "90", "70"), strict=True):
                self.broker.publish(f"plant/{tag}", [value])
        self.assertEqual([watch.scores(1)[0][key] for key in ("alarm", "cause")], [1, "pressure"])
