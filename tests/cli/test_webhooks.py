"""Delivery to a stand-in for a webhook."""

import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

from line_harness import HEADER, LineTest, free_port, readings, until

FAULTY = readings(2000, 400, (0, 100, 130, -8), (1, 250, 280, 8))


def revisions(events):
    return [(event["id"], event["revision"]) for event in events]


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        test = self.server.test
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        test.calls.append(time.monotonic())
        status, headers = test.answer(body)
        if status == 204 and self.headers["Authorization"] == "Bearer open-sesame":
            test.taken.append(body)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class Webhooks(LineTest):
    def setUp(self):
        super().setUp()
        self.model, self.hook_port, self.calls, self.taken = self.fit(), free_port(), [], []
        self.environment["ANDON_WEBHOOK_TOKEN"] = "open-sesame"
        lines = self.watched([HEADER, *FAULTY], "--asset", "pump", "--state", "other")
        self.expected = [line for line in lines if line["type"] in ("event", "case")]
        self.options = (
            self.write("new.csv", FAULTY),
            "--asset",
            "pump",
            "--to",
            f"http://127.0.0.1:{self.hook_port}/hook?key=private",
        )

    def listen(self, answer):
        self.answer = answer
        server = self.enterContext(HTTPServer(("127.0.0.1", self.hook_port), Hook))
        server.test = self
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)

    def test_events_and_scores_arrive_in_order_after_an_outage(self):
        watch = self.watching(self.model, *self.options, "--post-scores")
        self.await_log("out of reach")
        until(lambda: self.sql("SELECT 1 FROM assets WHERE status ->> 'rows' = 400"))
        watch.stop()
        self.assertNotIn("private", (self.folder / "watch.log").read_text())
        self.listen(lambda _: (204, {}))
        self.watched([], *self.options, "--post-scores", "--once")
        self.assertEqual(revisions(body for body in self.taken if isinstance(body, dict)), revisions(self.expected))
        self.assert_scores(
            [line for body in self.taken if isinstance(body, list) for line in body], self.scored("new.csv")
        )

    def test_no_refusal_or_redirect_loses_an_event(self):
        statuses = [status for refusal in (301, 400, 409, 413, 422, 500) for status in (refusal, 204)]
        self.listen(lambda _: (statuses.pop(0) if statuses else 204, {"Location": "/elsewhere"}))
        self.watched([], *self.options, "--once")
        self.assertEqual(revisions(self.taken), revisions(self.expected))
        self.assertEqual(statuses, [])

    def test_later_events_pass_one_that_is_refused_and_the_board_tells_of_it(self):
        first = revisions(self.expected[:1])
        self.listen(lambda event: (409 if revisions([event]) == first else 204, {}))
        watch = self.watching(self.model, *self.options)
        until(lambda: revisions(self.taken) == revisions(self.expected[1:]))
        self.serve()
        self.assertEqual(self.condition(), "Events are not being delivered")
        watch.stop()
        self.answer = lambda _: (204, {})
        self.watched([], *self.options, "--once")
        self.assertEqual(revisions(self.taken[-1:]), first)

    def test_an_asked_wait_is_kept_in_each_form_and_through_a_restart(self):
        waits = [
            {"Retry-After": "0.5"},
            {"Retry-After": formatdate(1001, usegmt=True), "Date": formatdate(1000, usegmt=True)},
            {"Retry-After": "3600"},
        ]
        self.listen(lambda _: (429, waits.pop(0)))
        watch = self.watching(self.model, *self.options)
        until(lambda: self.calls and self.sql(f"SELECT 1 FROM asked_waits WHERE until > {time.time() + 3000}"))
        watch.stop()
        self.assertGreaterEqual(self.calls[1] - self.calls[0], 0.5)
        self.assertGreaterEqual(self.calls[2] - self.calls[1], 1)
        self.watching(self.model, *self.options)
        self.await_log("has asked for no message before")
        self.assertEqual(len(self.calls), 3)
