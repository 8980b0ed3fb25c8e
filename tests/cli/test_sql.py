"""SQL as a source and as a receiver, with PostgreSQL."""

from typing import Any

from line_harness import COLUMNS, of_type, readings
from plant_harness import FAULTY, PlantTest, Postgres, samples, table

ODD = 'é"; DROP TABLE wide; --'
WIDE_TAGS = dict(zip(COLUMNS, ["flow", "pressure", ODD], strict=True))
LONG_TAGS = {name: f"P1' OR é.{name}" for name in COLUMNS}


class Sql(PlantTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.database = Postgres()
        cls.addClassCleanup(cls.database.close)

    def setUp(self) -> None:
        super().setUp()
        self.environment["TZ"] = "America/Chicago"
        odd = ODD.replace('"', '""')
        self.database.sql(
            "SET client_min_messages = warning; DROP TABLE IF EXISTS wide, long, scores, expected;"
            f'CREATE TABLE wide (machine text, at timestamptz, flow float8, pressure numeric, "{odd}" real);'
            "CREATE TABLE long (t_stamp bigint, tag text, value float8, quality int)"
        )
        self.sources = [
            table("sources.wide", **self.database.keys(), table="public.wide", time_column="at", poll=0.1, lag=0.2),
            table("sources.long", **self.database.keys(), table="long", time_column="t_stamp", tag_column="tag",
                  value_column="value", quality_column="quality", good_quality=["192"], poll=0.1, lag=0.2),
        ]  # fmt: skip

    def insert(self, lines: list[str], bad: str = "") -> None:
        wide, long = [], []
        for time, values in samples(lines):
            cells = ", ".join("NULL" if name == bad else value for name, value in values.items())
            wide += [f"('P1', to_timestamp({time}), {cells})", f"('P2', to_timestamp({time}), 0, 0, 0)"]
            long += [
                f"({time}000, $${LONG_TAGS[name]}$$, {value}, {0 if name == bad else 192})"
                for name, value in values.items()
            ]
            long.append(f"({time}000, 'other', 0, 192)")
        self.database.sql(f"INSERT INTO wide VALUES {', '.join(wide)}; INSERT INTO long VALUES {', '.join(long)}")

    def assets(self, **keys: Any) -> list[str]:
        return [
            table("assets.wide", source="wide", tags=WIDE_TAGS, match={"machine": "P1"}, model=self.model, **keys),
            table("assets.long", source="long", tags=LONG_TAGS, model=self.model, **keys),
        ]

    def test_a_history_is_fitted_and_scored_as_its_file_is(self) -> None:
        lines = readings(0, 9000)  # which is more than one page of the long table
        self.insert(lines)
        self.configure(*self.sources, *self.assets())
        self.andon("run", self.write("all.csv", lines[:1440]), "--healthy", 1000, "--method", "var", "--out", "file")
        expected = self.scored(self.write("all.csv", lines))
        for asset in ("wide", "long"):
            self.andon(
                "run", asset, "--config", "plant.toml", "--period", "..2024-03-04", "--healthy", 1000, "--method", "var"
            )
            self.assert_same_scores(self.rows("andon-run/scores.csv"), self.rows("file/scores.csv"))
            self.andon("score", self.model, asset, "--config", "plant.toml")
            self.assert_same_scores(self.rows("andon-scores/scores.csv"), expected)
        self.assertIn(
            "no readings",
            self.andon("run", "long", "--config", "plant.toml", "--period", "2025-01-01..", code=2).stderr,
        )
        self.assertRegex(self.andon("doctor", "--config", "plant.toml").stdout, "ok +source long +PostgreSQL")
        self.environment["SQL_PASSWORD"] = "hunter2"
        report = self.andon("doctor", "--config", "plant.toml", code=1).stdout
        self.assertIn("authentication failed", report)
        self.assertNotIn("hunter2", report)

    def test_a_watch_fills_the_gaps_of_a_kill_and_of_an_outage(self) -> None:
        self.insert(readings(0, 50) + FAULTY[:90])
        broken = table("assets.broken", source="wide", table="gone", model=self.model)
        self.run_plant(*self.sources, *self.assets(start=FAULTY[0].split(",")[0]), broken, self.all)
        self.assert_scored_as_a_file("wide", FAULTY[:90])
        self.assert_scored_as_a_file("long", FAULTY[:90], waiting=1)
        self.eventually(lambda: "gone" in self.asset("broken").get("trouble", ""))
        self.database.sql("INSERT INTO wide VALUES ('P1', '2099-01-01', 1, 1, 1)")
        self.kill_plant()
        self.insert(FAULTY[90:200])
        self.run_plant()
        self.await_asset("wide", rows=200)
        self.database.stop()
        self.eventually(lambda: "out of reach" in self.asset("long").get("trouble", ""))
        self.database.start()
        self.insert(FAULTY[200:300])
        self.insert(FAULTY[300:302], bad="pressure")
        self.insert(FAULTY[302:])
        gapped = [",".join([*line.split(",")[:2], "", line.split(",")[3]]) for line in FAULTY[300:302]]
        self.assert_scored_as_a_file("wide", FAULTY[:300] + gapped + FAULTY[302:])
        self.assert_scored_as_a_file("long", FAULTY[:300] + gapped + FAULTY[302:], waiting=1)

        time = samples(FAULTY[-9:])[0][0]
        self.database.sql(
            f"INSERT INTO wide SELECT 'P1', to_timestamp({time} + s), 1, 1, 1 FROM generate_series(1, 6) s"
        )
        self.eventually(lambda: "skipped" in {event["kind"] for event in self.asset("wide")["events"]})
        self.assertEqual(self.asset("wide")["rows"], 400)

    def test_a_line_that_is_written_late_or_changed_is_told_of_however_old_it_is(self) -> None:
        lines = readings(2000, 1500)
        times = [time for time, _ in samples(lines)]
        self.insert(lines[:300])
        self.run_plant(*self.sources, *self.assets(start=lines[0].split(",")[0]), self.all)
        for first in range(300, 1500, 30):  # so that the ledger has to join its spans
            self.insert(lines[first : first + 30])
            self.eventually(lambda first=first: len(of_type(self.hooks["all"], "score", asset="wide")) == first + 30)
        self.kill_plant()
        self.database.sql(
            f"DELETE FROM wide WHERE at < to_timestamp({times[5]}); DELETE FROM long WHERE t_stamp < {times[5]}000;"
            "UPDATE wide SET flow = 9 WHERE machine = 'P2'; UPDATE long SET value = 9 WHERE tag = 'other'"
        )
        self.run_plant()
        for time in (times[400], times[-3]):
            self.database.sql(
                f"INSERT INTO wide VALUES ('P1', to_timestamp({time + 1}), 1, 1, 1);"
                f"INSERT INTO long VALUES ({time + 1}000, $${LONG_TAGS['flow']}$$, 1, 192)"
            )
            for asset in ("wide", "long"):
                self.assertEqual(self.dismiss_skipped(asset, "has gained 1 line")["skipped"], 1)
            self.database.sql(
                f"UPDATE wide SET flow = 0 WHERE at = to_timestamp({time});"
                f"UPDATE long SET quality = 0 WHERE t_stamp = {time}000"
            )
            for asset in ("wide", "long"):
                self.dismiss_skipped(asset, "were changed")

    def test_a_last_line_that_leaps_ahead_makes_no_later_one_late(self) -> None:
        self.insert(FAULTY[:50])
        self.database.sql("INSERT INTO wide VALUES ('P1', now() + interval '5 hours', 1, 1, 1)")
        self.run_plant(self.sources[0], self.assets(start=FAULTY[0].split(",")[0])[0], self.all)
        self.assert_scored_as_a_file("wide", FAULTY[:50])
        self.insert(FAULTY[50:90])
        self.assert_scored_as_a_file("wide", FAULTY[:90])

    def test_other_tags_make_no_line_late_or_changed(self) -> None:
        self.insert(FAULTY[:300])
        before = self.assets(start=FAULTY[0].split(",")[0])
        self.run_plant(*self.sources, *before, self.all)
        self.assert_scored_as_a_file("long", FAULTY[:300], waiting=1)
        self.await_asset("wide", rows=300)
        self.configure(
            *self.sources,
            before[0].replace("tags = {", 'tags = {"machine" = "machine", '),
            before[1].replace("tags = {", 'tags = {"other" = "other", '),
            self.all,
        )
        self.call("POST /api/configuration/reload")
        for last in (350, 400):
            self.insert(FAULTY[last - 50 : last])
            for asset in ("wide", "long"):
                self.assert_scored_as_a_file(asset, FAULTY[:last], waiting=1)
        self.assertEqual(self.sql("SELECT body FROM events WHERE body ->> 'kind' = 'skipped'"), [])

    def test_a_source_cannot_be_written_to_even_through_a_view(self) -> None:
        self.insert(FAULTY)
        self.database.sql(
            "CREATE OR REPLACE FUNCTION wipe() RETURNS int AS 'DELETE FROM long RETURNING 1' LANGUAGE sql;"
            "CREATE VIEW wiping AS SELECT at, flow, wipe() FROM wide"
        )
        self.addCleanup(self.database.sql, "DROP VIEW wiping")
        self.configure(self.sources[0], table("assets.a", source="wide", table="wiping"))
        self.assertIn("read-only", self.andon("run", "a", "--config", "plant.toml", code=2).stderr)

    def test_scores_and_expected_values_are_written_once_each(self) -> None:
        self.database.sql(
            "CREATE TABLE scores (asset text, time timestamptz, item text, score float8, alarm int, cause text);"
            "CREATE TABLE expected (asset text, time timestamptz, sensor text,"
            " actual float8, expected float8, band float8)"
        )
        pump = table('assets."it\'s é"', source="logs", path=self.write("new.csv", FAULTY), model=self.model)
        output = table("receivers.grafana", **self.database.keys(), scores_table="scores", expected_table="expected")
        self.andon("score", self.model, "new.csv", "--expected-values")
        self.run_plant(table("sources.logs", type="files"), pump, output)
        for _ in range(2):  # the second time, a watch without its state sends everything again
            self.await_asset("it's é", rows=400)
            self.eventually(
                lambda: (
                    self.database.sql("SELECT 1 FROM scores WHERE item = '400'")
                    and not self.sql("SELECT 1 FROM outbox")
                )
            )
            self.stop_server(self.server)
            self.sql("UPDATE assets SET state = NULL, status = NULL")
            self.run_plant()
        self.stop_server(self.server)
        rows = self.database.sql("SELECT item, score, alarm, cause FROM scores WHERE asset = 'it''s é' ORDER BY time")
        self.assert_same_scores(
            [dict(zip(("id", "score", "alarm", "cause"), row, strict=True)) for row in rows],
            self.rows("andon-scores/scores.csv"),
        )
        rows = self.database.sql(
            "SELECT time AT TIME ZONE 'UTC', expected FROM expected WHERE sensor = 'flow' ORDER BY time"
        )
        for (time, value), row in zip(rows, self.rows("andon-scores/expected.csv"), strict=True):
            self.assertEqual(time, row["time"])
            self.assertAlmostEqual(float(value), float(row["expected_flow"]), delta=0.01)
