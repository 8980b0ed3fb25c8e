"""Who hears of what. E-mail goes to aiosmtpd and alerts to Alertmanager; Teams and Slack are stand-ins."""

import email
import email.policy
import itertools
import json
import re
import shutil
import ssl
import subprocess
import urllib.request
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from line_harness import HEADER, free_port, of_type, readings
from plant_harness import FAULTY, PlantTest, make_certificate, table

TAG = "<!channel> [é](x) & flow"


class Mailbox:
    def __init__(self) -> None:
        self.mails: list[Any] = []

    async def handle_DATA(self, _server: Any, _session: Any, envelope: Any) -> str:
        self.mails.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


class Receivers(PlantTest):
    def watch_pump(self, lines: list[str], *receivers: str) -> None:
        self.write("new.csv", lines, self.header)
        pump = table('assets."pump é"', source="logs", path="new.csv", model=self.model, area="Boilers")
        fan = table(
            "assets.fan", source="logs", path=self.write("fan.csv", readings(0, 9), self.header), model=self.model
        )
        self.run_plant(table("sources.logs", type="files"), pump, fan, *receivers)

    def setUp(self) -> None:
        super().setUp()
        self.header = HEADER

    def go_on(self, lines: list[str]) -> None:
        with (self.folder / "new.csv").open("a") as file:
            file.writelines(line + "\n" for line in lines)

    def hook(self, name: str, **keys: Any) -> str:
        return table(f"receivers.{name}", type="webhook", url=self.hooks.url(name), **keys)

    def test_people_get_each_case_as_plain_text_with_a_link(self) -> None:
        self.header = HEADER.replace("flow", TAG)
        self.andon(
            "run",
            self.write("h.csv", readings(0, 1200), self.header),
            "--healthy",
            1000,
            "--method",
            "var",
            "--out",
            "fit",
        )
        certificate, key = make_certificate(self.folder, "mail")
        tls, mailbox = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Mailbox()
        tls.load_cert_chain(certificate, key)
        server = Controller(
            mailbox, "127.0.0.1", free_port(), tls_context=tls, require_starttls=True, auth_required=True,
            authenticator=lambda *given: AuthResult(success=given[-1].password == b"open sesame"),
        )  # fmt: skip
        (self.folder / "password").write_text("open sesame\n")
        self.environment |= {"TEAMS": self.hooks.url("teams?sig=hunter2"), "SLACK": self.hooks.url("slack")}
        mail = {
            "url": f"smtp://127.0.0.1:{server.port}",
            "from": "andon@plant.example",
            "to": ["a@plant.example", "b@plant.example"],
        }
        self.watch_pump(
            FAULTY,
            table("receivers.teams", type="teams", url_env="TEAMS"),
            table("receivers.slack", type="slack", url_env="SLACK"),
            table("receivers.mail", type="email", user="andon", password_file="password", ca=certificate, **mail),
            self.all,
        )
        self.await_log("receiver mail: The mail server")
        with self.assertLogs("mail.log", "INFO"):
            server.start()
            self.addCleanup(server.stop)
            self.eventually(
                lambda: of_type(self.hooks["all"], "case", state="closed") and not self.sql("SELECT 1 FROM outbox")
            )
        cases = of_type(self.hooks["all"], "case")
        link, text = f"{self.url}/#/cases/{cases[0]['id']}", cases[0]["text"]
        self.assertIn(TAG, text)
        self.assertEqual(
            {len(mailbox.mails), len(self.hooks["slack"]), len(self.hooks["teams?sig=hunter2"])}, {len(cases)}
        )

        card = self.hooks["teams?sig=hunter2"][0]["attachments"][0]["content"]
        self.assertEqual((card["body"][1]["inlines"][0]["text"], card["actions"][0]["url"]), (text, link))
        self.assertNotIn('"TextBlock"', json.dumps(card))
        self.assertIn("&lt;!channel&gt; [é](x) &amp; flow", self.hooks["slack"][0]["text"])
        self.assertTrue(self.hooks["slack"][0]["text"].endswith(link))
        to, first = mailbox.mails[0]
        self.assertEqual((to, first["Subject"]), (mail["to"], f"pump é: fault, {cases[0]['severity']} severity"))
        self.assertEqual(first.get_content().splitlines(), [text, "", link])
        self.assertTrue(mailbox.mails[-1][1]["Subject"].endswith("is over"))
        for secret in ("hunter2", "sesame"):
            self.assertNotIn(secret, (self.folder / "watch.log").read_text() + json.dumps(self.call("GET /api/board")))

    def test_each_receiver_has_its_severity_and_its_assets(self) -> None:
        broker = self.broker()
        listener = broker.listen("andon/events")
        self.addCleanup(listener.stop)
        levels = ["low", "medium", "high"]
        self.watch_pump(
            readings(2000, 400, (0, 100, 160, -4)),
            *(self.hook(level, severity=level) for level in levels),
            self.hook("boilers", areas=["Boilers"]),
            self.hook("fan", assets=["fan"]),
            table("receivers.broker", type="mqtt", url=broker.url(""), topic="andon"),
        )
        self.eventually(
            lambda: of_type(listener.lines, "case", state="closed") and not self.sql("SELECT 1 FROM outbox")
        )
        self.eventually(lambda: self.hooks["boilers"] == listener.lines)
        self.assertEqual(self.hooks["fan"], [])
        cases = of_type(listener.lines, "case")
        for place, level in enumerate(levels):
            first = next((i for i, case in enumerate(cases) if levels.index(case["severity"]) >= place), len(cases))
            self.assertEqual(self.hooks[level], cases[first:])
        self.assertEqual((bool(self.hooks["low"]), self.hooks["high"]), (True, []))

    def test_only_a_case_that_no_one_answers_escalates_and_only_once(self) -> None:
        receivers = self.hook("soon", escalate_minutes=0), self.hook("late", escalate_minutes=30)
        self.watch_pump(FAULTY[:150], *receivers)
        [case] = self.await_asset("pump é", rows=150)["cases"]
        self.eventually(lambda: self.hooks["soon"] and not self.sql("SELECT 1 FROM outbox"))
        self.call(f"POST /api/cases/{case['id']}/feedback", {"answer": "acknowledge"})
        self.go_on(FAULTY[150:] + readings(2400, 300, (1, 100, 160, 9)))
        self.await_asset("pump é", rows=700)
        self.stop_server(self.server)
        self.sql("UPDATE cases SET raised = raised - 2400")
        self.sql("UPDATE steps SET at = at - 2400")
        self.run_plant()
        self.eventually(lambda: self.hooks["late"] and not self.sql("SELECT 1 FROM outbox"))
        self.assertEqual(
            [(own["sensor_1"], own["unanswered_minutes"]) for own in self.hooks["late"]], [("pressure", 40)]
        )
        escalated = [own["sensor_1"] for own in self.hooks["soon"] if "unanswered_minutes" in own]
        self.assertEqual(escalated, ["flow", "pressure"])
        self.assertTrue(of_type(self.hooks["soon"], "case", id=case["id"], state="closed"))

    def test_a_receiver_that_is_added_hears_once_of_the_open_cases(self) -> None:
        self.watch_pump(FAULTY[:150], self.all)
        [case] = self.await_asset("pump é", rows=150)["cases"]
        (self.folder / "slack").write_text(self.hooks.url("slack"))
        added = (
            self.hook("new"),
            self.hook("fan", assets=["fan"]),
            table("receivers.slack", type="slack", url_file="slack"),
        )
        self.configure((self.folder / "plant.toml").read_text(), *added)
        for _ in range(2):
            self.call("POST /api/configuration/reload")
            self.eventually(lambda: not self.sql("SELECT 1 FROM outbox WHERE scores = 0"))
        self.assertEqual([own["id"] for own in of_type(self.hooks["new"], "case")], [case["id"]])
        revisions = [own["revision"] for own in of_type(self.hooks["all"], "case")]
        self.assertEqual(revisions, sorted(set(revisions)))
        [message] = self.hooks["slack"]
        self.assertTrue(message["text"].endswith(case["id"]))
        self.assertEqual(self.hooks["fan"], [])

    def test_people_learn_that_assets_are_not_watched_and_when_they_are_again(self) -> None:
        broker, names = self.broker(), [f"pump{number}" for number in range(30)]
        broker.stop()
        self.environment["SLACK"] = self.hooks.url("slack")
        logs = {"source": "logs", "path": self.write("new.csv", readings(0, 9)), "silence": 1}
        tables = [
            table("sources.logs", type="files"),
            table("sources.broker", type="mqtt", url=broker.url("")),
            table("assets.failing", **logs, model="late.andon"),
            table("assets.silent", **logs, model=self.model),
            table("receivers.slack", type="slack", url_env="SLACK", areas=["Pumps"]),
            self.hook("urgent", severity="high"),
            self.hook("later", escalate_minutes=30),
        ]
        pump = {"source": "broker", "model": self.model, "silence": 1, "area": "Pumps"}
        pumps = [table(f"assets.{name}", **pump, topic=name) for name in names]
        self.run_plant(*tables, *pumps)

        def told(state: str) -> dict[str, Any]:
            return {own["asset"]: own for own in of_type(self.hooks["urgent"], "event", kind="outage", state=state)}

        self.eventually(lambda: len(told("open")) == len(names) + 2 and not self.sql("SELECT 1 FROM outbox"))
        for name, cause in (("failing", "late.andon"), ("silent", "no readings"), ("pump0", "out of reach")):
            self.assertIn(cause, told("open")[name]["text"])
        chat = [message["text"] for message in self.hooks["slack"]]
        others = [int(count) for text in chat for count in re.findall(r"and (\d+) other assets?: outage", text)]
        self.assertGreaterEqual(len(chat) + sum(others), len(names))
        self.assertLess(len(chat), 10)

        self.stop_server(self.server)
        self.run_plant(*tables, *pumps[1:])
        shutil.copy(self.folder / self.model, self.folder / "late.andon")
        rows = itertools.count(9)
        self.eventually(lambda: self.go_on(readings(next(rows), 1)) or len(told("closed")) == 3)
        for name, words in (("failing", "watched again"), ("silent", "watched again"), ("pump0", "taken out")):
            self.assertEqual(told("closed")[name]["id"], told("open")[name]["id"])
            self.assertIn(words, told("closed")[name]["text"])
        self.assertEqual(len(of_type(self.hooks["urgent"], "event", asset="pump1")), 1)
        self.assertEqual(self.hooks["later"], [])

    def test_people_hear_of_skipped_readings_at_the_default_severity(self) -> None:
        self.environment["SLACK"] = self.hooks.url("slack")
        self.watch_pump(
            [*readings(0, 60), *["junk,1"] * 5, *readings(60, 9)],
            table("receivers.slack", type="slack", url_env="SLACK"),
        )
        self.assertIn("pump é: skipped readings", self.eventually(lambda: self.hooks["slack"])[0]["text"])

    def test_an_alert_fires_until_its_case_is_shelved_or_ends(self) -> None:
        url = f"http://127.0.0.1:{free_port()}"
        (self.folder / "am.yml").write_text("route: {receiver: none}\nreceivers: [{name: none}]\n")
        options = [
            "--config.file=am.yml",
            "--storage.path=am",
            "--cluster.listen-address=",
            f"--web.listen-address={url[7:]}",
        ]

        def start() -> "subprocess.Popen[bytes]":
            manager = self.enterContext(
                subprocess.Popen(["prometheus-alertmanager", *options], cwd=self.folder, stderr=subprocess.DEVNULL)
            )
            self.addCleanup(manager.kill)
            return manager

        def alerts() -> Any:
            with (
                suppress(OSError),
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/api/v2/alerts") as reply,
            ):
                return json.load(reply)

        manager = start()
        self.watch_pump(FAULTY[:150], table("receivers.alerts", type="alertmanager", url=url))
        [case] = self.await_asset("pump é", rows=150)["cases"]
        [alert] = self.eventually(alerts)
        self.assertEqual(alert["labels"], {"alertname": "Andon", "asset": "pump é", "kind": "fault", "id": case["id"]})
        self.eventually(lambda: not self.sql("SELECT 1 FROM outbox"))
        manager.kill()
        manager.wait()
        start()
        self.stop_server(self.server)
        self.run_plant()  # which repeats the open alerts at once, and then every minute
        self.eventually(alerts)
        step = self.call(
            f"POST /api/cases/{case['id']}/feedback", {"answer": "shelve", "until": str(date.today() + timedelta(9))}
        )["step"]
        self.eventually(lambda: alerts() == [])
        self.call(f"POST /api/steps/{step}/undo")
        self.eventually(alerts)
        self.go_on(FAULTY[150:])
        self.eventually(lambda: alerts() == [])
