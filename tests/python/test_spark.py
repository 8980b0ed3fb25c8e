"""On a real standalone master with two workers."""

from plants import PackageTest, parts, pump  # isort: skip

import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pandas as pd
from harness import ROOT
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

import andon
import andon.spark


def pumps(count, rows=900):
    return pd.concat(
        [pump(rows, seed, slice(700, 700 + 20 * (seed % 3))).assign(unit=f"P{seed:02}") for seed in range(count)]
    )


class OnSpark(PackageTest):
    @classmethod
    def setUpClass(cls):
        os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [ROOT / "scripts/spark-cluster", sys.executable, str(port)]
        cluster = cls.enterClassContext(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        cls.addClassCleanup(cluster.terminate)
        url, *cls.workers = cluster.stdout.readline().split()
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.liveUpdate.period": "0",  # for the status tracker
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "4",
        }
        cls.spark = cls.enterClassContext(SparkSession.builder.master(url).config(map=settings).getOrCreate())

    def assert_like_local(self, fleet, local):
        listed = fleet.assets.select("asset", "status", "alarms").collect()
        self.assertEqual(
            [tuple(row) for row in listed],
            [(own["asset"], own["status"], own["alarms"] if own["folder"] else None) for own in local.assets],
        )
        scores = fleet.scores.toPandas().sort_values("row")
        for own in (own for own in local.assets if own["folder"]):
            written = pd.read_csv(local.folder / own["folder"] / "scores.csv")
            ours = scores[scores["asset"] == own["asset"]]
            self.assert_close(ours["score"], written["score"])
            self.assertEqual(
                (list(ours["row"] + 1), list(ours["cause"])), (list(written["id"]), list(written["cause"]))
            )

    def test_a_fleet_from_parquet_equals_the_local_one_and_scores_new_rows(self):
        data = pd.concat([pumps(4), pump(5).assign(unit="new")]).drop(columns="time")  # so only the order of rows tells
        (self.folder / "in").mkdir()
        for number, piece in enumerate([data[:300], data[300:2500], data[2500:]]):
            piece.to_parquet(self.folder / f"in/part-{number}.parquet", index=False)
        options = {"group_by": "unit", "healthy": 600, "kind": "series"}
        fleet = andon.spark.run(self.folder / "in", "Pumps", out=self.folder / "spark", **options)
        local = andon.run_fleet(self.folder / "in", "Pumps", out=self.folder / "local", **options)
        self.assert_like_local(fleet, local)
        self.assertEqual(fleet.summary, local.summary)
        self.assertEqual(fleet.model("p01").score(pump()).summary, local.model("p01").score(pump()).summary)
        self.assertEqual(fleet.events.where("beyond_chance").select("asset").distinct().count(), 2)

        table = self.spark.read.parquet(fleet.folder)
        twins = table.where("status = 'clear'").limit(1).crossJoin(self.spark.range(100))
        twins = twins.withColumn("asset", sql.col("id").cast("string")).drop("id")
        table.withColumn("margin", sql.lit(0.5)).unionByName(twins).write.parquet(str(self.folder / "large"))
        large = andon.spark.Fleet(self.folder / "large")
        self.assertEqual(large.assets.where("status = 'chance'").count(), 2)
        self.assertNotIn("A fault was found", large.summary)

        today = pd.concat([pumps(3), pump().assign(unit="other")]).drop(columns="time")
        again = andon.spark.Fleet(self.folder / "spark").score(
            self.spark.createDataFrame(today), out=self.folder / "today"
        )
        self.assert_like_local(again, local.score(today, out=self.folder / "local-today"))
        with self.assertRaisesRegex(andon.InputError, "would be lost"):
            fleet.score(self.folder / "in", out=os.path.relpath(self.folder / "spark"), mode="overwrite")

    def test_a_table_with_a_test_set_has_no_events(self):
        history, new = (
            pd.DataFrame(parts(seed=seed), columns=list("abcd")).assign(line=[1, 2] * 200) for seed in (0, 1)
        )
        fleet = andon.spark.run(
            self.spark.createDataFrame(history),
            group_by="LINE",
            test=self.spark.createDataFrame(new),
            out=self.folder / "spark",
        )
        self.assert_like_local(fleet, andon.run_fleet(history, group_by="line", test=new, out=self.folder / "local"))
        self.assertEqual(fleet.events.count(), 0)

    def test_one_broadcast_model_scores_a_table_and_series(self):
        rows = pd.DataFrame(parts(25_000), columns=list("abcd")).rename_axis("serial").reset_index()
        model = andon.run(rows[:500]).model
        scored = andon.spark.score(model, self.spark.createDataFrame(rows).repartition(3)).toPandas()
        self.assert_close(scored.sort_values("serial")["score"], model.score(rows).scores)

        model = andon.run(pump(), healthy=600).model
        pumps(2).to_parquet(self.folder / "pumps.parquet", index=False)
        scored = (
            andon.spark.score(model, self.folder / "pumps.parquet", group_by="unit").where("unit = 'P01'").toPandas()
        )
        self.assert_close(scored.sort_values("time")["score"], model.score(pumps(2)[900:]).scores)

    def test_bad_input_raises_on_the_driver(self):
        frame = self.spark.createDataFrame(pumps(1))
        with self.assertRaisesRegex(andon.InputError, "no column 'pump' for 'group_by'"):
            andon.spark.run(frame, group_by="pump", out=self.folder / "out")
        with self.assertRaisesRegex(andon.InputError, "no column 'x' for 'label'"):
            andon.spark.run(frame, group_by="unit", label="x", out=self.folder / "out")
        self.addCleanup(self.spark.conf.unset, "spark.sql.session.timeZone")
        self.spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        with self.assertRaisesRegex(andon.InputError, "Give its times with offsets"):
            andon.spark.run(frame, group_by="unit", healthy="..2024-03-01 09:00", out=self.folder / "out")
        (self.folder / "lake").mkdir()
        pumps(1).to_parquet(self.folder / "lake/pumps.parquet")
        for data, message in [(self.folder / "lake", "would be lost"), (frame, "no fleet's")]:
            with self.assertRaisesRegex(andon.InputError, message):
                andon.spark.run(data, group_by="unit", out=self.folder / "lake/../lake", mode="overwrite")
        with self.assertRaisesRegex(andon.InputError, "'power' is missing"):
            andon.spark.score(andon.run(pump()).model, frame.drop(sql.col("power")))

    def test_when_a_worker_is_killed_in_mid_job_the_scores_are_the_same(self):
        """It comes last, since the worker stays dead."""
        data = pumps(32, 3000)
        data.to_parquet(self.folder / "pumps.parquet", index=False)
        tracker = self.spark.sparkContext.statusTracker()
        done = threading.Event()
        killed = []

        def kill_while_fitting():
            while not killed and not done.is_set():
                for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
                    if stage.numTasks == 16 and stage.numCompletedTasks >= 3:
                        os.killpg(int(self.workers[0]), signal.SIGKILL)
                        killed.append(stage.stageId)
                time.sleep(0.02)

        killer = threading.Thread(target=kill_while_fitting)
        killer.start()
        try:
            fleet = andon.spark.run(
                self.folder / "pumps.parquet", group_by="unit", healthy=600, out=self.folder / "spark"
            )
        finally:
            done.set()
            killer.join()
        self.assertGreater(tracker.getStageInfo(killed[0]).numFailedTasks, 0)
        self.assert_like_local(fleet, andon.run_fleet(data, group_by="unit", healthy=600, out=self.folder / "local"))
