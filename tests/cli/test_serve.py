import gzip
from concurrent.futures import ThreadPoolExecutor

from line_harness import HEADER, LineTest, readings, two_pumps, until

TOKEN = "0123456789abcdef"


def form(*parts):
    head = '--cut\r\nContent-Disposition: form-data; name="{}"; filename="{}"\r\n\r\n'
    return b"".join(head.format(field, name).encode() + data + b"\r\n" for field, name, data in parts) + b"--cut--\r\n"


class Api(LineTest):
    def setUp(self):
        super().setUp()
        self.data = (self.folder / self.write("new.csv", readings(2000, 700, (0, 500, 550, -8)))).read_bytes()
        self.serve("--max-upload", 2)

    def upload(self, *parts, status=201):
        return self.call(
            "POST /api/datasets", form(*parts), status, {"Content-Type": "multipart/form-data; boundary=cut"}
        )

    def finished(self, run):
        return until(
            lambda: (now := self.call(f"GET /api/runs/{run['id']}"))["status"] not in ("queued", "running") and now
        )

    def test_a_run_gives_what_the_command_gives_and_survives_a_restart(self):
        dataset = self.upload(("data", "../../new.csv", self.data))
        self.assertEqual(dataset["data"], "new.csv")
        profile = self.call(f"GET /api/datasets/{dataset['id']}/profile")
        self.assertEqual((profile["kind"], profile["rows"], profile["time_column"]), ("series", 700, "time"))
        run = self.call("POST /api/runs", {"dataset": dataset["id"], "healthy": "400", "name": "pump 1"}, 202)
        self.stop_server(self.server)
        self.serve()
        run = self.finished(run)
        self.assertEqual((run["status"], run["found"], run["model"]["version"]), ("done", True, 1))
        self.andon("run", "new.csv", "--healthy", 400)
        self.assertEqual(
            self.call(f"GET /api/runs/{run['id']}/files/scores.csv"), self.files("andon-run")["scores.csv"]
        )
        self.assertNotIn(str(self.folder).encode(), self.call(f"GET /api/runs/{run['id']}/files/report.html"))
        self.assertEqual(self.call("GET /api/models/pump 1/versions/1/file"), self.files("andon-run")["model.andon"])
        self.call(f"GET /api/runs/{run['id']}/files/..%2F..%2Fline.sqlite", status=404)
        self.call(f"DELETE /api/runs/{run['id']}")
        self.assertEqual(self.call("GET /api/runs")["runs"], [])

    def test_a_fleet_gives_what_the_command_gives(self):
        (self.folder / "pumps.csv").write_text(two_pumps())
        dataset = self.upload(("data", "pumps.csv", two_pumps().encode()))
        fields = {"dataset": dataset["id"], "group_by": "pump", "healthy": ["100", "400"], "method": "var"}
        self.assertEqual(self.call("POST /api/runs", fields | {"name": "pump"}, 400)["field"], "name")
        run = self.finished(self.call("POST /api/runs", fields, 202))
        self.assertEqual((run["status"], run["found"], run["clear"]), ("done", True, False))
        self.assertEqual([asset["asset"] for asset in run["assets"]], ["P 2", "P1"])
        self.andon("run", "pumps.csv", "--group-by", "pump", "--healthy", 400, "--method", "var")
        files, worst = f"GET /api/runs/{run['id']}/files", run["assets"][0]["folder"]
        for name in ("fleet.csv", f"{worst}/scores.csv", f"{worst}/model.andon"):
            self.assertEqual(self.call(f"{files}/{name}"), (self.folder / "andon-fleet" / name).read_bytes())
        for name in ("report.html", "fleet.json", f"{worst}/report.html", f"{worst}/run.json"):
            self.assertNotIn(str(self.folder), str(self.call(f"{files}/{name}")))
        for name in ("assets/../report.html", f"{worst}/asset.json", "assets/P3/report.html"):
            self.call(f"{files}/{name}", status=404)
        self.add_model("worst", f"andon-fleet/{worst}/model.andon")
        self.assertEqual(self.call("POST /api/models/worst/score?group_by=pump", self.data, 400)["field"], "group_by")

    def test_a_run_that_could_not_check_everything_is_not_clear(self):
        rows = [line.split(",") for line in readings(2000, 700)]
        dead = [",".join([row[0], "", *row[2:]] if i >= 450 else row) for i, row in enumerate(rows)]
        dataset = self.upload(("data", "a.csv", "\n".join([HEADER, *dead, ""]).encode()))
        run = self.finished(self.call("POST /api/runs", {"dataset": dataset["id"], "healthy": "400"}, 202))
        self.assertEqual((run["found"], run["clear"]), (False, False))

    def test_the_queue_is_bounded_and_runs_are_cancelled(self):
        slow = "\n".join([HEADER, *readings(0, 20_000)]).encode()
        request = {"dataset": self.upload(("data", "a.csv", slow))["id"], "method": "ocsvm", "budget": 5000}
        runs = [self.call("POST /api/runs", request, (202, 503)) for _ in range(40)]
        self.assertIn("queue is full", runs[-1]["error"])
        for run in reversed([run for run in runs if "id" in run]):
            self.call(f"POST /api/runs/{run['id']}/cancel", status=(202, 409))
        ended = [self.finished(run)["status"] for run in runs if "id" in run]
        self.assertGreaterEqual(ended.count("cancelled"), 16)
        failed = self.finished(self.call("POST /api/runs", request | {"time": "when"}, 202))
        self.assertRegex(failed["error"], r"^a\.csv.*when")

    def test_scores_are_those_of_the_command_for_many_clients_at_once(self):
        self.fit()
        self.add_model("pump")
        with ThreadPoolExecutor(32) as pool:
            replies = list(pool.map(lambda _: self.call("POST /api/models/pump/score", self.data), range(64)))
        self.assert_scores([score | {"type": "score"} for score in replies[0]["scores"]], self.scored("new.csv"))
        self.assertEqual(replies, replies[:1] * 64)
        self.assertIn("'flow'", self.call("POST /api/models/pump/score", b"a,b\n1,2\n3,4\n", 400)["error"])
        self.assertEqual(list((self.folder / "home/andon/line/datasets").iterdir()), [])

    def test_events_feedback_and_the_boards_lights(self):
        self.fit()
        self.add_model("pump")

        def asset():
            return self.call("GET /api/board")["assets"][0]

        self.assertEqual(asset()["light"], "off")
        watch = self.watching("pump")
        for rows, light in (
            (readings(2000, 100), "green"),
            (readings(2100, 30, (0, 0, 30, -9)), "red"),
            (readings(2130, 100), "amber"),
        ):
            watch.send([HEADER, *rows])
            until(lambda light=light: asset()["light"] == light)
        until(lambda: asset()["condition"] == "A case awaits an answer")
        [event] = self.call("GET /api/events?asset=pump&notable=true")["events"]
        self.assertTrue(
            self.call(f"POST /api/events/{event['id']}/feedback", {"answer": "fault", "name": "Clog"})["promoted"]
        )
        self.assertEqual((asset()["light"], self.call(f"GET /api/events/{event['id']}")["name"]), ("green", "Clog"))
        self.assertEqual(self.call("POST /api/models/pump/versions/1/restore")["version"], 1)
        watch.stop(kill=True)
        self.assertEqual(asset()["condition"], "The watch has stopped")

    def test_a_bad_request_names_its_field(self):
        dataset = self.upload(("data", "a.csv", self.data))["id"]
        for route, body, status, field in [
            ("POST /api/runs", {}, 400, "dataset"),
            ("POST /api/runs", {"dataset": "../../../new.csv"}, 404, "dataset"),
            ("POST /api/runs", {"dataset": dataset, "data": "/etc/hostname"}, 400, "data"),
            ("POST /api/runs", {"dataset": dataset, "ignore": [1]}, 400, "ignore"),
            ("POST /api/runs", {"dataset": dataset, "kind": "film"}, 400, "kind"),
            ("POST /api/runs", {"dataset": dataset, "false_alarm_rate": 2}, 400, "false_alarm_rate"),
            ("POST /api/runs", b"[" * 100_000, 400, "body"),
            ("POST /api/runs", b" " * 2_000_000, 413, "body"),
            ("POST /api/datasets", iter([b"1\n" * 500_000] * 3), 413, "body"),
            ("GET /api/events?limit=many", None, 400, "limit"),
            ("POST /api/events/1/feedback", {"answer": "maybe"}, 400, "answer"),
            ("POST /api/models/a/downtime", {"from": "1"}, 400, "to"),
            ("POST /api/models/a/versions", b"x", 400, "body"),
            ("GET /api/models/a", None, 404, "name"),
            (f"GET /api/datasets/{dataset}/profile?encoding=zz", None, 400, "encoding"),
            ("POST /api/models/a/versions/x/restore", None, 400, "version"),
        ]:
            with self.subTest(route=route, field=field):
                self.assertEqual(self.call(route, body, status)["field"], field)
        self.call("POST /api/datasets", gzip.compress(bytes(5_000_000)), 413, {"Content-Encoding": "gzip"})
        self.assertEqual(self.upload(("file", "a.csv", b"1"), status=400)["field"], "file")
        self.assertIn("not an Andon model", self.call("POST /api/models/a/versions", b"x", 400)["error"])
        self.call("GET /api/models/a", status=404)
        self.call("PUT /api/runs", status=405)

    def test_other_sites_are_refused(self):
        for headers in ({"Host": "rebound.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}):
            self.assertEqual(self.call("POST /api/runs", {}, 403, headers)["field"], next(iter(headers)))
        self.call("GET /api/board", headers={"Host": "localhost:80", "Origin": "http://localhost:80"})

    def test_a_token_guards_all_but_health_and_the_consoles_files(self):
        self.assertIn("needs a token", self.andon("serve", "--host", "0.0.0.0", code=2).stderr)
        self.assertIn("Another server", self.andon("serve", "--port", 0, code=2).stderr)
        self.assertIn("Cannot listen", self.andon("serve", "--port", self.port, "--state", "b", code=2).stderr)
        self.environment["ANDON_TOKEN"] = TOKEN
        self.serve("--state", "b", "--allow-host", "andon.example")
        opened = {"/", "/console/{file}", "/openapi.json", "/health", "/v2/health/live", "/v2/health/ready"}
        for path, item in self.call("GET /openapi.json")["paths"].items():
            for method in set(item) - {"parameters"}:
                route = f"{method.upper()} {path}"
                self.call(route, status=(200, 404) if path in opened else 401, headers={"Authorization": "Bearer no"})
                self.call(route, status=(200, 201, 400, 404), headers={"Authorization": f"Bearer {TOKEN}"})
        self.call("POST /api/session", headers={"Authorization": f"Bearer {TOKEN}"})
        cookie = self.reply.getheader("Set-Cookie").split(";")[0]
        self.assertNotIn(TOKEN, cookie)
        self.credential = {}
        self.call("GET /api/board", headers={"Cookie": f"other=1; {cookie}", "Host": "andon.example"})
        self.assertEqual(self.link, self.url)

    def test_loopback_has_a_token_of_its_own_and_a_link_that_only_signs_in(self):
        token, self.credential = self.credential, {}
        code = {"Authorization": "Bearer " + self.link.split("/#code=")[1]}
        self.assertNotIn(token["Authorization"].split()[1], self.link)
        self.call("GET /health")
        for route in ("GET /api/board", "GET /metrics", "POST /api/session"):
            self.call(route, status=401)
            self.call(route, status=401, headers={"Authorization": "Bearer "})
        self.call("GET /api/board", status=401, headers=code)
        self.call("POST /api/session", headers=code)
        cookie = {"Cookie": self.reply.getheader("Set-Cookie").split(";")[0]}
        self.stop_server(self.server)
        self.serve()
        self.assertEqual(self.credential, token)
        self.credential = {}
        self.call("GET /api/board", headers=cookie)
        self.call("POST /api/session", status=401, headers=code)
