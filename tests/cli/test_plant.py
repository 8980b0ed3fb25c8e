"""`andon serve --config`: its file, its many assets, reloads, kills, and backups."""

import json
import shutil
import signal
import socket
import subprocess

from line_harness import COLUMNS, HEADER, free_port, of_type, readings
from plant_harness import FAULTY, PlantTest, make_certificate, samples, table

FILES = table("sources.logs", type="files")


def as_json(lines: list[str]) -> list[str]:
    return [json.dumps({"time": time, **values}) for time, values in samples(lines)]


class Plant(PlantTest):
    def mqtt_asset(self, name: str, **keys: object) -> str:
        return table(f"assets.{name}", **{"source": "broker", "topic": f"plant/{name}", "model": self.model} | keys)

    def test_a_set_point_that_goes_bad_under_its_old_time_is_not_held(self) -> None:
        steps = [",".join([*line.split(",")[:3], str(60 + i // 150 % 3)]) for i, line in enumerate(readings(0, 1200))]
        self.andon("run", self.write("steps.csv", steps), "--healthy", 1000, "--method", "var", "--out", "steps")
        broker = self.broker()
        source = table("sources.broker", type="kepware", url=broker.url(""))
        self.run_plant(source, self.mqtt_asset("a", model="steps/model.andon"))
        self.await_source("a")
        rows = samples(readings(2000, 340))
        held = {"id": COLUMNS[2], "v": 61, "t": 1000 * rows[0][0]}
        extra = {0: [held | {"q": True}], 40: [held | {"q": False}]}

        def message(i: int) -> str:
            own = [{"id": tag, "v": float(rows[i][1][tag]), "q": True, "t": 1000 * rows[i][0]} for tag in COLUMNS[:2]]
            return json.dumps({"values": own + extra.get(i, [])})

        broker.publish("plant/a", [message(i) for i in range(40)])
        self.eventually(lambda: self.asset("a")["rows"] >= 39)
        broker.publish("plant/a", [message(i) for i in range(40, 340)])
        self.eventually(lambda: any(COLUMNS[2] in json.dumps(self.asset("a")[key]) for key in ("events", "cases")))

    def test_a_late_daily_file_a_lacking_tag_and_a_receiver_that_fails_are_not_green(self) -> None:
        (self.folder / "days").mkdir()
        self.write("days/pump_2024-03-05.csv", readings(1440, 50))
        self.write("days/pump_2024-03-07.csv", readings(4320, 50))
        busy = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.run_plant(
            FILES,
            table("sources.broker", type="kepware", url=self.broker().url("")),
            table("assets.days", source="logs", path="days", model=self.model),
            table("assets.plain", source="logs", path=self.write("plain.csv", readings(2000, 50)), model=self.model),
            self.mqtt_asset("short", tags=list(COLUMNS[:2])),
            table("receivers.plc", type="modbus", port=busy.getsockname()[1], assets=["plain"]),
        )
        self.await_asset("days", rows=100)
        self.write("days/pump_2024-03-06.csv", readings(2880, 50))
        self.eventually(lambda: any("pump_2024-03-06.csv" in event["text"] for event in self.asset("days")["events"]))
        self.eventually(lambda: f"needs '{COLUMNS[2]}'" in (self.asset("short").get("trouble") or ""))
        self.eventually(lambda: "receiver 'plc' fails" in (self.asset("plain").get("trouble") or ""))
        self.assertNotIn("source", self.asset("plain")["condition"])
        busy.close()
        self.await_asset("plain", trouble=None)
        self.assertIn("No receiver hears of", (self.folder / "watch.log").read_text())

    def test_rows_that_an_earlier_day_gains_are_told_of_and_no_answer_hides_later_ones(self) -> None:
        (self.folder / "days").mkdir()
        first = self.write("days/pump_2024-03-05.csv", readings(1440, 50))
        second = self.write("days/pump_2024-03-06.csv", readings(2880, 50))
        self.write("days/pump_2024-03-07.csv", readings(4320, 50))
        self.run_plant(FILES, table("assets.days", source="logs", path="days", model=self.model), self.all)
        self.await_asset("days", rows=150, light="green")
        self.write(first, readings(1440, 50))
        with (self.folder / second).open("a") as file:
            file.write(readings(2930, 1)[0] + "\n")
        self.dismiss_skipped("days", "'pump_2024-03-06.csv' has gained 1 line")
        self.await_asset("days", light="green")
        self.kill_plant()
        self.write(first, readings(1440, 50, (0, 20, 30, 9)))
        self.run_plant()
        self.assertEqual(self.dismiss_skipped("days", "'pump_2024-03-05.csv' was changed")["skipped"], 50)

    def test_rows_that_the_broker_has_not_kept_through_a_break_are_told_of(self) -> None:
        broker, lines = self.broker(), readings(2000, 200)
        broker.stop()
        broker.config.write_text(broker.config.read_text().replace("max_queued_messages 0", "max_queued_messages 30"))
        broker.start()
        source = table("sources.broker", type="mqtt", url=broker.url(""))
        self.run_plant(source, *map(self.mqtt_asset, ("lossy", "whole", "full")), self.all)

        def publish(name: str, first: int, last: int) -> None:
            command = broker.client("pub", f"plant/{name}", "-l", "-q", "1" if name == "full" else "0")
            subprocess.run(command, input="\n".join(as_json(lines[first:last])), text=True, check=True)

        for name in ("lossy", "whole", "full"):
            self.eventually(lambda name=name: publish(name, 0, 1) or self.asset(name).get("rows"))
            publish(name, 1, 10)
            self.await_asset(name, rows=10)
        self.stop_server(self.server)
        publish("lossy", 10, 12)
        publish("full", 10, 100)
        self.run_plant()
        self.eventually(lambda: self.asset("full")["rows"] >= 40)
        for name, first in (("lossy", 12), ("whole", 10), ("full", 100)):
            publish(name, first, first + 10)
        self.assertEqual(self.dismiss_skipped("lossy", "has not kept them")["skipped"], 2)
        missing = self.dismiss_skipped("full", "had no room")["skipped"]
        self.await_asset("full", rows=110 - missing)
        self.await_asset("whole", rows=20, light="green")

        for name in ("other", "whole"):  # an asset that is taken out for a while has a break too
            self.configure(source, self.mqtt_asset(name), self.all)
            self.call("POST /api/configuration/reload")
            self.eventually(lambda name=name: publish(name, 30, 31) or self.asset(name).get("rows") in (1, 21))
        self.dismiss_skipped("whole", "About 10 rows")

    def test_assets_share_a_connection_and_no_reload_kill_or_outage_loses_a_row(self) -> None:
        broker = self.broker()
        source = table("sources.broker", type="mqtt", url=broker.url(""))
        self.run_plant(source, self.mqtt_asset("a"), self.mqtt_asset("b"), self.all)
        self.eventually(lambda: broker.publish("plant/a", as_json(FAULTY[:1])) or self.hooks["all"])

        def publish(first: int, last: int) -> None:
            for name in "ab":
                broker.publish(f"plant/{name}", as_json(FAULTY[first:last]))

        publish(0, 110)
        self.configure(
            source, self.mqtt_asset("a", area="Boilers"), self.mqtt_asset("b"), self.mqtt_asset("c"), self.all
        )
        self.server.send_signal(signal.SIGHUP)
        publish(110, 130)
        self.await_log("has been read again")
        self.await_asset("a", area="Boilers", rows=130)
        self.await_asset("b", rows=130)
        self.eventually(
            lambda: not self.sql("SELECT 1 FROM outbox") and len(of_type(self.hooks["all"], "score")) >= 260
        )
        self.kill_plant()
        publish(130, 300)
        self.run_plant()
        self.await_asset("b", rows=300)
        broker.stop()
        self.assertIn("out of reach", self.await_asset("c", condition="The source is away or refuses")["trouble"])
        broker.start()
        publish(300, 400)
        for name in "ab":
            self.assert_scored_as_a_file(name)
            self.assertEqual(len({case["id"] for case in of_type(self.hooks["all"], "case", asset=name)}), 1)
        self.await_source("c")
        self.assertEqual(self.sql("SELECT asset FROM subscriptions"), [("/broker",)])

    def test_an_asset_that_fails_shows_on_the_board_and_stops_no_other(self) -> None:
        self.write("other.csv", ["1,2", "3,4"], "x,y")
        assets = {
            "good": ("good.csv", self.model),
            "wrong": ("other.csv", self.model),
            "late": ("good.csv", "late.andon"),
        }
        self.write("good.csv", FAULTY)
        tables = [
            table(f"assets.{name}", source="logs", path=path, model=model) for name, (path, model) in assets.items()
        ]
        self.run_plant(FILES, *tables, table("assets.bare", source="logs", path="good.csv"), self.all)
        self.assert_scored_as_a_file("good")
        for name, cause in (("late", "late.andon"), ("bare", "no model yet")):
            self.eventually(lambda name=name, cause=cause: cause in self.asset(name).get("trouble", ""))
        self.assertEqual({self.asset(name)["light"] for name in ("late", "bare", "wrong")}, {"amber"})
        self.assertIn('andon_light{asset="bare"} 1', self.call("GET /metrics").decode())
        shutil.copy(self.folder / self.model, self.folder / "late.andon")
        self.assert_scored_as_a_file("late")
        self.await_asset("late", trouble=None)

    def test_a_wrong_file_is_refused_with_its_line_and_key_and_the_service_keeps_the_old_one(self) -> None:
        good = FILES + table("assets.pump", source="logs", path=self.write("new.csv", FAULTY), model=self.model)
        self.run_plant(good)
        self.environment["SHORT"] = "hunter2"
        for wrong, line, key in [
            ("pth = 1", 7, "'pth'"),
            ("lateness = '5'", 7, "'lateness' of [assets.pump]"),
            ("[assets.b]\nsource = 'lgos'", 8, "'source' of [assets.b]"),
            ("[assets.'a/b']\nsource = 'logs'", 7, "'a/b'"),
            ("[sources.b]\ntype = 'mqtt'\nurl = 'mqtt://me:hunter2@host'", 9, "'url'"),
            ("[sources.b]\ntype = 'mqtt'\npassword = 'hunter2'", 9, "'password' of [sources.b] is a secret"),
            ("[sources.b]\ntype = 'sql'\nconnection = 'DSN=a;PWD=hunter2'", 9, "'connection'"),
            ("[sources.b]\ntype = 'opcua'\nurl = 'opc.tcp://plc:4840'", 7, "'certificate'"),
            ("[receivers.b]\ntype = 'slack'\nurl = 'https://hooks.example/hunter2'", 9, "'url'"),
            ("[receivers.b]\ntype = 'teams'\nurl_env = 'hunter2'", 9, "'url_env'"),
            ("[receivers.b]\ntype = 'webhook'\nurl = 'http://127.0.0.1'\nassets = ['pmup']", 10, "'assets'"),
            ("[receivers.b]\ntype = 'email'\nurl = 'smtp://mail'\nfrom = 'a@b'\nto = \"c@d\\nBcc: e\"", 11, "'to'"),
            ("[tokens.b]\nrole = 'viewer'\ntoken_env = 'SHORT'", 9, "'token_env'"),
            ("a = hunter2", 7, "not TOML"),
        ]:
            with self.subTest(wrong):
                self.configure(good + wrong)
                error = self.andon("serve", "--config", "plant.toml", "--port", 0, "--state", "b", code=2).stderr
                self.assertRegex(error, f"plant.toml, line {line}[:,]")
                self.assertIn(key, error)
                self.assertNotIn("hunter2", error)
        self.assertIn("line 7", self.call("POST /api/configuration/reload", status=400)["error"])
        self.server.send_signal(signal.SIGHUP)
        self.await_log("The configuration stays as it was")
        self.await_asset("pump", watched=True, rows=400)

    def test_no_caller_can_add_a_path_or_replace_an_asset_of_the_file(self) -> None:
        self.run_plant(FILES, table("sources.broker", type="kepware", url=self.broker().url("")), self.mqtt_asset("a"))
        for name, fields, words in [
            ("b", {"source": "logs"}, "source of files"),
            ("a", {"source": "broker", "topic": "t"}, "in the configuration file"),
            ("b", {"source": "broker", "topic": "#/t"}, "no valid topic"),
            ("b", {"source": "broker", "topic": "t", "table": "t"}, "not understood"),
        ]:
            self.assertIn(words, self.call(f"POST /api/assets/{name}/watch", fields, 400)["error"])
        odd = 't"\nmodel = "/x'
        self.call("POST /api/assets/b/watch", {"source": "broker", "topic": "t", "tags": {odd: odd}}, 201)
        self.eventually(lambda: "no model yet" in self.asset("b").get("trouble", ""))
        self.call("DELETE /api/assets/b/watch")
        self.call("GET /api/assets/b", status=404)

    def test_the_doctor_tries_each_part_and_sends_nothing(self) -> None:
        source = table("sources.broker", type="kepware", url=self.broker().url(""))
        self.configure(source, self.mqtt_asset("a", tags=COLUMNS), self.all)
        report = self.andon("doctor", "--config", "plant.toml").stdout
        for part in ("plant", "asset a", "source broker", "receiver all"):
            self.assertRegex(report, f"(?m)^ok +{part} ")
        self.environment["HOOK"] = f"http://127.0.0.1:{free_port()}/hunter2"
        self.configure(
            source, self.mqtt_asset("a", tags=COLUMNS[1:]), table("receivers.chat", type="slack", url_env="HOOK")
        )
        report = self.andon("doctor", "--config", "plant.toml", code=1).stdout
        self.assertRegex(report, "FAILED +asset a +Its model needs 'flow'")
        self.assertRegex(report, "FAILED +receiver chat .*out of reach")
        self.assertNotIn("hunter2", report)
        self.assertEqual(self.hooks.taken, {})
        plc = table("receivers.plc", type="modbus", port=free_port(), assets=["a"])
        self.configure(source, self.mqtt_asset("a"), plc)
        self.assertRegex(self.andon("doctor", "--config", "plant.toml", code=1).stdout, "FAILED +plant .*no camera")
        self.configure(FILES, table("assets.a", source="logs", path="healthy.csv", model=self.model), plc)
        report = self.andon("doctor", "--config", "plant.toml", code=1).stdout
        self.assertRegex(report, "FAILED +receiver plc .*not of images")

    def test_the_payloads_of_gateways_give_the_scores_of_a_file(self) -> None:
        broker, rows = self.broker(), samples(FAULTY)
        messages = {
            "kepware": [
                json.dumps(
                    {
                        "values": [
                            {"id": f"L2.{name}", "v": float(v), "q": True, "t": 1000 * time}
                            for name, v in values.items()
                        ]
                    }
                )
                for time, values in rows
            ],
            "telegraf": [
                json.dumps(
                    {
                        "metrics": [
                            {"name": "pump", "tags": {"id": id}, "fields": fields, "timestamp": time}
                            for id, fields in (("1", values), ("2", {"flow": 0}))
                        ]
                    }
                )
                for time, values in rows
            ],
            "line_protocol": [
                f"pump,site=North\\ Hall {','.join(map('='.join, values.items()))} {time}000000000"
                for time, values in rows
            ],
        }
        keys = {"kepware": {"tags": {name: f"L2.{name}" for name in COLUMNS}}, "telegraf": {"match": {"id": "1"}}}
        tables = [table(f"sources.{name}", type=name, url=broker.url("")) for name in messages]
        tables += [self.mqtt_asset(name, source=name, **keys.get(name, {})) for name in messages]
        self.run_plant(*tables, self.mqtt_asset("mixed", source="telegraf", topic="plant/telegraf"), self.all)
        for name, own in messages.items():
            self.eventually(
                lambda name=name: broker.publish(f"plant/{name}", ["?"]) or self.asset(name).get("malformed")
            )
            broker.publish(f"plant/{name}", own)
        for name in messages:
            self.assert_scored_as_a_file(name, waiting=1)
        self.assertIn("skipped", {event["kind"] for event in self.asset("mixed")["events"]})
        self.await_log("its sensor also comes from")

    def test_a_sender_that_is_renamed_takes_over_after_twenty_readings(self) -> None:
        broker = self.broker()
        self.run_plant(
            table("sources.broker", type="line_protocol", url=broker.url("")), self.mqtt_asset("a"), self.all
        )
        self.eventually(lambda: broker.publish("plant/a", ["?"]) or self.asset("a").get("malformed"))
        broker.publish(
            "plant/a",
            [
                f"pump,host={'old' if row < 30 else 'new'} {','.join(map('='.join, values.items()))} {time}"
                for row, (time, values) in enumerate(samples(FAULTY[:90]))
            ],
        )
        self.assert_scored_as_a_file("a", FAULTY[:30] + FAULTY[50:90], waiting=1)
        self.assertIn("skipped", {event["kind"] for event in self.asset("a")["events"]})

    def test_a_broker_may_ask_for_a_certificate_and_a_user_of_any_name(self) -> None:
        broker, port, user = self.broker(), free_port(), "andon@plant/2 é"
        server, client = (make_certificate(self.folder, name) for name in ("broker", "client"))
        broker.config.write_text(
            f"{broker.config.read_text()}listener {port} 127.0.0.1\ncertfile {server[0]}\nkeyfile {server[1]}\n"
            f"cafile {client[0]}\nrequire_certificate true\nacl_file {self.folder}/acl\n"
        )
        (self.folder / "acl").write_text(f"topic readwrite #\nuser {user}\ntopic read plant/#\n")
        broker.stop()
        broker.start()
        keys = {"type": "mqtt", "url": f"mqtts://127.0.0.1:{port}", "user": user, "ca": server[0]}
        self.run_plant(table("sources.broker", **keys), self.mqtt_asset("a"), self.all)
        self.await_asset("a", condition="The source is away or refuses")
        self.configure(
            table("sources.broker", **keys, certificate=client[0], private_key=client[1]),
            self.mqtt_asset("a"),
            self.all,
        )
        self.call("POST /api/configuration/reload")
        self.await_source("a")
        self.environment |= dict(
            zip(("ANDON_MQTT_CA", "ANDON_MQTT_CERTIFICATE", "ANDON_MQTT_KEY"), (server[0], *client), strict=True)
        )
        watch = self.watching(self.model, f"mqtts://andon%40plant%2F2%20%C3%A9@127.0.0.1:{port}/plant/a")
        self.eventually(lambda: broker.publish("plant/a", as_json(FAULTY[:1])) or watch.lines)
        broker.publish("plant/a", as_json(FAULTY))
        self.assert_scored_as_a_file("a")

    def test_a_backup_of_a_running_service_restores_to_one_that_goes_on(self) -> None:
        self.run_plant(
            FILES,
            table("assets.pump", source="logs", path=self.write("new.csv", FAULTY[:130]), model=self.model),
            self.all,
        )
        [case] = self.await_asset("pump", rows=130)["cases"]
        self.call(f"POST /api/cases/{case['id']}/feedback", {"answer": "acknowledge", "by": "Day shift"})
        self.andon("backup", "copy")
        self.assertIn("exists already", self.andon("backup", "copy", code=2).stderr)
        self.assertIn("holds a state", self.andon("restore", "copy", code=2).stderr)
        self.assertFalse((self.folder / "copy/token").exists())
        self.assertEqual((self.folder / "copy").stat().st_mode & 0o77, 0)
        self.stop_server(self.server)
        shutil.rmtree(self.folder / "home/andon/line")

        shutil.copytree(self.folder / "copy", self.folder / "damaged")
        next((self.folder / "damaged/models").iterdir()).write_bytes(b"x")
        self.assertIn("damaged", self.andon("restore", "damaged", code=2).stderr)
        self.assertIn("no state", self.andon("backup", "none", code=2).stderr)
        self.andon("restore", "copy")
        self.write("new.csv", FAULTY)
        self.run_plant()
        self.assert_scored_as_a_file("pump")
        self.await_asset("pump", rows=400)
        [restored] = self.call("GET /api/cases")["cases"]
        self.assertEqual(
            (restored["id"], restored["status"], restored["state"]), (case["id"], "acknowledged", "closed")
        )
        self.assertEqual(self.sql("PRAGMA journal_mode"), [("wal",)])


class SeveralFiles(PlantTest):
    def days(self, *parts: list[str]) -> list[str]:
        (self.folder / "days").mkdir(exist_ok=True)
        return [self.write(f"days/pump_2024-03-0{day}.csv", lines) for day, lines in enumerate(parts, 1)]

    def test_they_are_one_history_in_time_order(self) -> None:
        lines = readings(0, 1000) + FAULTY
        self.andon("run", self.write("whole.csv", lines), "--healthy", 1000, "--method", "var", "--out", "whole")
        first, second, third = self.days(lines[:500], lines[480:1100], lines[1100:])
        self.write(
            third, [",".join(reversed(line.split(","))) for line in lines[1100:]], ",".join(reversed(HEADER.split(",")))
        )
        for given in ([third, first, second], ["days", "--join"]):
            self.andon("run", *given, "--healthy", 1000, "--method", "var", "--out", "joined")
            self.assertEqual(self.rows("joined/scores.csv"), self.rows("whole/scores.csv"))
        self.assertEqual(self.scored("days"), self.scored("whole.csv"))
        done = self.andon("run", "days", "--method", "var")
        self.assertIn("--join", done.stderr)
        self.assertEqual(len(self.rows("andon-fleet/fleet.csv")), 3)

    def test_a_folder_is_a_fleet_and_the_run_says_so_if_its_files_follow_one_another(self) -> None:
        for folder, step in (("spans", 290), ("machines", 10)):
            (self.folder / folder).mkdir()
            for place, name in enumerate(("monday", "tuesday", "wednesday")):
                self.write(f"{folder}/{name}.csv", readings(step * place, 300))
            done = self.andon("run", folder, "--method", "var", "--out", f"{folder}-out")
            self.assertEqual("--join" in done.stderr, folder == "spans")
            self.assertEqual(len(self.rows(f"{folder}-out/fleet.csv")), 3)

    def test_files_that_do_not_continue_one_another_are_refused(self) -> None:
        self.write("a.csv", FAULTY)
        for lines, header, words in [
            (readings(2000, 400, (1, 0, 400, 1)), HEADER, "other readings for the same times as a.csv"),
            ([line.replace(",", ";") for line in readings(3000, 9)], HEADER.replace(",", ";"), "in the same way"),
            (readings(3000, 9), "time,x,y,z", "columns are not those of a.csv"),
        ]:
            self.assertIn(words, self.andon("run", "a.csv", self.write("b.csv", lines, header), code=2).stderr)
        self.write("a.csv", FAULTY, HEADER.replace("flow", "flow [l/s]"))
        self.write("b.csv", readings(3000, 9), HEADER.replace("flow", "flow [m3/h]"))
        self.assertIn("same units", self.andon("run", "a.csv", "b.csv", code=2).stderr)

    def test_a_watch_follows_daily_files_through_a_restart(self) -> None:
        self.days(FAULTY[:50], FAULTY[50:120])
        watch = self.watching(self.model, "days", "--asset", "pump")
        watch.scores(120)
        self.days(FAULTY[:50], FAULTY[50:150], FAULTY[150:200])
        watch.scores(200)
        watch.stop()
        self.days(FAULTY[:50], FAULTY[50:150], FAULTY[150:300], FAULTY[300:])
        later = self.watched([], "days", "--asset", "pump", "--once")
        self.assert_scores(watch.lines + later, self.scored(self.write("whole.csv", FAULTY)))
        self.write("days/fan_2024-03-01.csv", FAULTY)
        self.assertIn("a folder of their own", self.andon("watch", self.model, "days", code=2).stderr)
