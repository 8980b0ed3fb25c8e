"""The sources and receivers that meet other makers' Python packages: OPC UA, Sparkplug, Parquet and Modbus."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow.csv
import pyarrow.parquet
import pysparkplug as sparkplug
from harness import BUILD, ROOT
from image_harness import ImageTest
from line_harness import COLUMNS, free_port, readings, until
from plant_harness import FAULTY, OpcUaServer, PlantTest, make_certificate, samples, table
from pymodbus.client import ModbusTcpClient

NODES = {name: f"ns=2;s=Pump;{name}" for name in COLUMNS}


class OpcUa(PlantTest):
    def start_server(self, lines: list[str], *files: str) -> OpcUaServer:
        server = OpcUaServer(*files)
        server.write(lines)
        server.start()
        self.addCleanup(server.stop)
        return server

    def test_a_watch_fills_the_gaps_of_an_outage_a_kill_and_a_crash_of_the_bridge(self) -> None:
        server = self.start_server(readings(1990, 10))
        source = table("sources.plc", type="opcua", url=server.url, lag=0.3)
        pump = table("assets.pump", source="plc", tags=NODES, model=self.model)
        self.run_plant(
            source,
            pump,
            table("assets.typo", source="plc", tags=NODES | {"flow": "ns=2;s=Pmup"}, model=self.model),
            self.all,
        )
        self.eventually(
            lambda: "BadNodeIdUnknown" in self.asset("typo").get("trouble", "") and self.sql("SELECT 1 FROM positions")
        )
        server.write(FAULTY[:110])
        self.configure(
            source,
            pump,
            table("assets.twin", source="plc", tags=NODES, model=self.model, start=FAULTY[0].split(",")[0]),
            self.all,
        )
        self.call("POST /api/configuration/reload")
        for name in ("pump", "twin"):
            self.assert_scored_as_a_file(name, FAULTY[:110], waiting=1)
        server.stop()
        self.eventually(lambda: "out of reach" in self.asset("pump").get("trouble", ""))
        server.write(FAULTY[110:250])
        server.start()
        self.assert_scored_as_a_file("pump", FAULTY[:250], waiting=1)
        [bridge] = "".join(
            file.read_text() for file in Path(f"/proc/{self.server.pid}/task").glob("*/children")
        ).split()
        os.kill(int(bridge), signal.SIGKILL)
        server.write(FAULTY[250:300])
        for name in ("pump", "twin"):
            self.assert_scored_as_a_file(name, FAULTY[:300], waiting=1)
        self.kill_plant()
        server.write(FAULTY[300:302], bad="flow")
        self.run_plant()
        server.write(FAULTY[302:])
        gapped = [",".join([line.split(",")[0], "", *line.split(",")[2:]]) for line in FAULTY[300:302]]
        for name in ("pump", "twin"):
            self.assert_scored_as_a_file(name, FAULTY[:300] + gapped + FAULTY[302:], waiting=1)

    def test_a_time_that_the_server_has_no_history_of_is_told_of(self) -> None:
        lines = readings(2000, 100)
        server = self.start_server(lines[:20])
        pump = table("assets.pump", source="plc", tags=NODES, model=self.model, start=lines[0].split(",")[0])
        self.run_plant(table("sources.plc", type="opcua", url=server.url, lag=0.3), pump, self.all)
        self.await_asset("pump", rows=19)
        for first, last, words in ((40, 50, "About 20 rows never came, though"), (60, 61, "has not kept them")):
            server.stop()
            server.stored = []
            server.write(lines[first:last])
            server.start()
            if last == first + 1:
                self.eventually(lambda: self.asset("pump")["rows"] == 30)
                server.write(lines[last : last + 1])
            self.dismiss_skipped("pump", words)

    def test_a_history_comes_over_a_secure_connection_and_only_from_the_trusted_server(self) -> None:
        theirs, own = (make_certificate(self.folder, name, f"URI:urn:{name}") for name in ("server", "andon"))
        server = self.start_server(FAULTY, *theirs, own[0])
        self.environment["OPC_PASSWORD"] = "open sesame"
        keys = {
            "type": "opcua",
            "url": server.url,
            "certificate": own[0],
            "private_key": own[1],
            "user": "andon",
            "password_env": "OPC_PASSWORD",
        }
        pump = table(
            "assets.pump",
            source="plc",
            tags={name: f"nsu=urn:plant;s=Pump;{name}" for name in COLUMNS},
            model=self.model,
        )
        self.configure(table("sources.plc", **keys, server_certificate=theirs[0]), pump)
        expected = self.scored(self.write("new.csv", FAULTY))
        self.andon("score", self.model, "pump", "--config", "plant.toml", "--period", "2024-03-01..2024-03-31")
        self.assert_same_scores(self.rows("andon-scores/scores.csv"), expected)
        self.assertRegex(self.andon("doctor", "--config", "plant.toml").stdout, "ok +source plc .* 3 tags")
        self.configure(table("sources.plc", **keys, server_certificate=own[0]), pump)
        self.assertRegex(
            self.andon("doctor", "--config", "plant.toml", code=1).stdout, "FAILED +source plc .*another certificate"
        )
        self.environment["ANDON_PYTHON"] = "/usr/bin/python3"
        self.assertIn("needs the package asyncua", self.andon("run", "pump", "--config", "plant.toml", code=2).stderr)

    def test_tags_are_listed_and_one_that_never_changes_has_a_history(self) -> None:
        server = OpcUaServer()
        server.write(readings(0, 1) + FAULTY)
        for row in server.stored[1:]:
            del row["values"]["pressure"]
        server.start()
        self.addCleanup(server.stop)
        self.run_plant(table("sources.plc", type="opcua", url=server.url))
        tags = {
            tag["name"].removeprefix("Pump/"): tag["address"] for tag in self.call("GET /api/sources/plc/tags")["tags"]
        }
        self.assertEqual(tags, NODES)
        dataset = self.call(
            "POST /api/sources/plc/history", {"tags": tags, "from": "2024-03-05", "to": "2024-03-06"}, 201
        )
        profile = self.call(f"GET /api/datasets/{dataset['id']}/profile")
        self.assertEqual((profile["rows"], {column["name"] for column in profile["columns"]}), (400, set(COLUMNS)))
        self.assertNotIn("missing", str(profile["columns"]))

    def test_the_tutorial_leads_from_a_simulated_pump_to_a_notification(self) -> None:
        page, ports = (ROOT / "docs/opcua-tutorial.md").read_text(), (str(free_port()), str(free_port()))
        [config] = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
        self.configure(config.replace("4840", ports[0]).replace("8471", ports[1]))
        for name, target in (("build", BUILD.resolve()), ("apps", ROOT / "apps")):
            (self.folder / name).symlink_to(target)
        steps = re.findall(r"```sh\n(.*?)\n```\s*```text\n(.*?)\n```", page, re.DOTALL)
        terminal = self.folder / "terminal.txt"
        environment = self.environment | {
            "ANDON_PYTHON": "",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        # The usual ports may belong to real servers.
        for (command, shown), more in zip(
            steps, (f"--port {ports[0]} --receiver-port {ports[1]}", "", "--port 0"), strict=True
        ):
            output = self.enterContext(terminal.open("a"))
            process = self.enterContext(
                subprocess.Popen(
                    f"exec {command} {more}", shell=True, cwd=self.folder, env=environment, stdout=output, stderr=output
                )
            )
            self.addCleanup(process.terminate)
            for line in re.sub(r":(4840|8470)", ":...", shown).splitlines():
                pattern = "(?m)^" + ".*".join(map(re.escape, line.split("..."))) + "$"
                with suppress(AssertionError):
                    until(lambda pattern=pattern: re.search(pattern, terminal.read_text()), 120)
                self.assertRegex(terminal.read_text(), pattern)


class Sparkplug(PlantTest):
    def setUp(self) -> None:
        super().setUp()
        self.mqtt, self.sequence, self.qos, self.columns = self.broker(), 0, "1", COLUMNS

    def publish(self, kind: str, payload: Any, device: str = "") -> None:
        topic = "/".join(filter(None, ["spBv1.0/Plant", kind, "Edge", device]))
        subprocess.run(self.mqtt.client("pub", topic, "-s", "-q", self.qos), input=payload.encode(), check=True)

    def send(self, kind: str, lines: list[str], device: str = "Pump") -> None:
        """A birth has names and aliases, and data has only aliases."""
        metrics = [
            sparkplug.Metric(
                1000 * time,
                name if "BIRTH" in kind else None,
                sparkplug.DataType.DOUBLE,
                value=float(value),
                alias=alias,
            )
            for time, values in samples(lines)
            for alias, (name, value) in enumerate(values.items(), 1)
            if name in self.columns
        ]
        self.sequence = 0 if kind == "NBIRTH" else (self.sequence + 1) % 256
        if kind == "NBIRTH":
            metrics = [sparkplug.Metric(0, "bdSeq", sparkplug.DataType.INT64, value=7)]
        payload = {"NBIRTH": sparkplug.NBirth, "DBIRTH": sparkplug.DBirth, "DDATA": sparkplug.DData}[kind]
        self.publish(
            kind,
            payload(1000 * samples(lines)[0][0], self.sequence, tuple(metrics)),
            "" if kind == "NBIRTH" else device,
        )

    def be_born(self, line: str) -> None:
        self.send("NBIRTH", [line])
        self.send("DBIRTH", [line])

    def await_trouble(self, words: str) -> None:
        self.eventually(lambda: words in self.asset("pump").get("trouble", ""))

    def test_aliases_count_only_from_a_birth_to_a_gap_or_a_death(self) -> None:
        commands = subprocess.Popen(self.mqtt.client("sub", "spBv1.0/+/NCMD/#"), stdout=subprocess.PIPE)
        self.addCleanup(commands.kill)
        self.run_plant(
            table("sources.edge", type="sparkplug", url=self.mqtt.url("")),
            table("assets.pump", source="edge", device="Plant/Edge/Pump", model=self.model),
            self.all,
        )
        self.await_trouble("awaits its next birth")
        self.send("DDATA", readings(1000, 1))
        self.be_born(FAULTY[0])
        self.send("DDATA", readings(1000, 1), "Fan")
        for first in range(1, 200, 20):
            self.send("DDATA", FAULTY[first : first + 20])
        self.await_asset("pump", trouble=None, rows=200)
        self.sequence += 1
        self.send("DDATA", readings(5000, 1))
        self.await_trouble("awaits its next birth")
        self.be_born(FAULTY[201])
        for number in (6, 7):  # the first is the will of an earlier connection
            self.publish(
                "NDEATH", sparkplug.NDeath(None, sparkplug.Metric(0, "bdSeq", sparkplug.DataType.INT64, value=number))
            )
            if number == 6:
                self.send("DDATA", FAULTY[202:])
        self.await_trouble("node is offline")
        self.assert_scored_as_a_file("pump", waiting=1)
        commands.kill()
        self.assertEqual(commands.communicate()[0], b"")

    def test_one_missed_message_stays_on_the_board_once_data_flows_again(self) -> None:
        lines = readings(2000, 60)
        self.run_plant(
            table("sources.edge", type="sparkplug", url=self.mqtt.url("")),
            table("assets.pump", source="edge", device="Plant/Edge/Pump", model=self.model),
            self.all,
        )
        self.await_trouble("awaits its next birth")
        self.be_born(lines[0])
        self.send("DDATA", lines[1:20])
        self.sequence += 1
        self.send("DBIRTH", lines[21:22])
        self.send("DDATA", lines[22:40])
        self.await_asset("pump", trouble=None, rows=39, condition="Readings are skipped")
        self.dismiss_skipped("pump", "1 message of the Sparkplug node never came")
        self.stop_server(self.server)
        self.qos = "0"
        self.send("DDATA", lines[40:43])
        self.run_plant()
        self.await_trouble("awaits its next birth")
        self.send("NBIRTH", lines[43:44])
        self.qos = "1"
        self.send("DBIRTH", lines[43:44])
        self.send("DDATA", lines[44:])
        self.dismiss_skipped("pump", "About 3 rows never came")

    def test_a_metric_that_a_new_birth_lacks_is_not_held(self) -> None:
        self.run_plant(
            table("sources.edge", type="sparkplug", url=self.mqtt.url("")),
            table("assets.named", source="edge", device="Plant/Edge/Pump", tags=COLUMNS, model=self.model),
            table("assets.pump", source="edge", device="Plant/Edge/Pump", model=self.model),
            self.all,
        )
        self.await_trouble("awaits its next birth")
        self.be_born(FAULTY[0])
        self.send("DDATA", FAULTY[1:20])
        self.columns = COLUMNS[:2]
        self.be_born(FAULTY[20])
        self.send("DDATA", FAULTY[21:30])
        self.eventually(lambda: f"lacks '{COLUMNS[2]}'" in self.asset("named").get("trouble", ""))
        gapped = [line.rpartition(",")[0] + "," for line in FAULTY[20:30]]
        self.assert_scored_as_a_file("pump", FAULTY[:20] + gapped, waiting=1)

    def test_an_edge_node_is_asked_for_its_birth_if_that_is_allowed(self) -> None:
        [(time, values)], asked = samples(FAULTY[:1]), []
        metrics = [
            sparkplug.Metric(1000 * time, name, sparkplug.DataType.FLOAT, value=float(value))
            for name, value in values.items()
        ]
        node = sparkplug.EdgeNode(
            "Plant", "Edge", metrics, cmd_callback=lambda _, message: asked.append(message.payload.metrics[0])
        )
        node.connect("127.0.0.1", port=self.mqtt.port)
        self.addCleanup(node.disconnect)
        source = table("sources.edge", type="sparkplug", url=self.mqtt.url(""), request_rebirth=True)
        self.run_plant(source, table("assets.pump", source="edge", device="Plant/Edge", tags=COLUMNS, model=self.model))
        self.eventually(lambda: asked)
        self.assertEqual([(metric.name, metric.value) for metric in asked], [("Node Control/Rebirth", True)])
        node.update(metrics)  # which has every tag by its name, and so serves as well as a birth
        self.await_asset("pump", trouble=None)


class Parquet(PlantTest):
    def test_it_is_fitted_and_scored_as_its_csv_is(self) -> None:
        rows = pyarrow.csv.read_csv(self.folder / "healthy.csv")
        rows = rows.set_column(0, "time", rows["time"].cast(pyarrow.timestamp("ns", "UTC")))
        rows = rows.append_column("spectrum", pyarrow.array([[1.0]] * len(rows)))
        rows = rows.append_column("__index_level_0__", pyarrow.array([i + i // 3 for i in range(len(rows))]))
        for name, part in (("a", rows[:700]), ("b", rows[700:]), ("all", rows)):
            pyarrow.parquet.write_table(part, self.folder / f"{name}.parquet", row_group_size=300)
        done = self.andon("run", "b.parquet", "a.parquet", "--healthy", 1000, "--method", "var")
        self.assertIn("spectrum", done.stderr)
        self.assert_same_scores(self.rows("andon-run/scores.csv"), self.rows("fit/scores.csv"))
        self.assert_same_scores(self.scored("all.parquet"), self.scored("healthy.csv"))
        (self.folder / "days").mkdir()
        for name in "ab":
            shutil.copy(self.folder / f"{name}.parquet", self.folder / "days")
        self.andon("run", "days", "--healthy", 1000, "--method", "var", "--out", "joined")
        self.assert_same_scores(self.rows("joined/scores.csv"), self.rows("fit/scores.csv"))
        shutil.copy(self.folder / "all.parquet", self.folder / "days")
        self.assertIn("--join", self.andon("run", "days", code=2).stderr)
        self.assertIn("reads plain text", self.andon("watch", self.model, "a.parquet", code=2).stderr)
        (self.folder / "cut.parquet").write_bytes((self.folder / "a.parquet").read_bytes()[:-50])
        self.assertIn("cut.parquet cannot be read", self.andon("run", "cut.parquet", code=2).stderr)


class Modbus(PlantTest, ImageTest):
    def test_a_part_is_good_only_if_its_own_picture_passes_in_time(self) -> None:
        parts, port, frames = self.plates(), free_port(), self.folder / "frames"
        plan = {
            "features": {"method": "filter_bank", "params": {"size": 160}},
            "detector": {"method": "patch_neighbours"},
        }
        (self.folder / "plan.json").write_text(json.dumps(plan))
        self.andon("run", parts / "train/good", "--test", parts / "test", "--plan", "plan.json", "--out", "parts")
        ranked = sorted(self.rows("parts/scores.csv"), key=lambda row: float(row["score"]))
        good, other, third, bad = (next(parts.rglob(row["id"])) for row in (*ranked[:3], ranked[-1]))
        frames.mkdir()
        camera = table("assets.camera", source="files", path="frames", model="parts/model.andon")
        self.run_plant(
            table("sources.files", type="files"),
            camera,
            table("receivers.plc", type="modbus", port=port, timeout=5, assets=["camera"]),
        )
        plc = ModbusTcpClient("127.0.0.1", port=port)
        self.addCleanup(plc.close)
        shutil.copy(third, frames / "warming.bmp")
        self.await_asset("camera", rows=1)
        until(plc.connect)

        def verdict(number: int) -> int:
            return until(lambda: (answer := plc.read_input_registers(0, count=2).registers)[0] == number and answer[1])

        self.assertEqual(plc.read_input_registers(0, count=2).registers, [0, 0])
        plc.write_register(0, 1)
        self.assertEqual(plc.read_input_registers(0, count=2).registers, [1, 0])
        shutil.copy(good, frames / "cam2_0001.bmp")
        self.assertEqual(verdict(1), 1)
        shutil.copy(bad, frames / "cam2_65538.bmp")
        plc.write_register(0, 2)
        self.assertEqual(verdict(2), 2)
        plc.write_register(0, 3)
        (frames / "cam2_0003.bmp").write_bytes(b"no picture")
        self.assertEqual(verdict(3), 2)
        plc.write_register(0, 4)
        shutil.copy(other, frames / "cam4_0099.bmp")
        self.assertEqual(verdict(4), 3)
        shutil.copy(third, frames / "cam2_0004.bmp")
        self.await_asset("camera", rows=6)
        self.assertEqual(verdict(4), 3)
        self.assertTrue(plc.write_register(1, 1).isError())

        self.stop_server(self.server)
        plc.close()
        shutil.copy(good, frames / "cam2_0005.bmp")
        self.run_plant()
        until(plc.connect)
        plc.write_register(0, 5)
        self.await_asset("camera", rows=7)
        self.assertEqual(verdict(5), 3)  # its picture is of an earlier part

        frames.rename(self.folder / "away")
        self.eventually(lambda: "no file or folder" in self.asset("camera").get("trouble", ""))
        (self.folder / "away").rename(frames)
        self.await_asset("camera", trouble=None, watched=True, rows=7)
