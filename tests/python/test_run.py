from plants import PackageTest, parts, pump  # isort: skip

import datetime
import html
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from harness import BUILD, MODULE

import andon


def first_score(seed):
    return andon.run(parts(seed=seed)).scores[0]


class Inputs(PackageTest):
    def test_every_kind_of_table_scores_as_the_command_does(self):
        frame = pump()
        frame.loc[[5, 800], ["power", "starts", "mode"]] = None
        frame.to_csv(self.folder / "pump.csv", index=False)
        frame.set_index("time").to_parquet(self.folder / "pump.parquet")
        self.andon("run", "pump.csv", "--healthy", 600, "--task", "A pump")
        zoned = frame.assign(time=frame["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
        arrow = pa.Table.from_pandas(frame.convert_dtypes())
        for name, data in {
            "path": self.folder / "pump.csv",
            "Parquet": str(self.folder / "pump.parquet"),
            "pandas": frame,
            "time index": frame.set_index("time").rename_axis(None),
            "index of texts": frame.astype({"time": str}).set_index("time").rename_axis(None),
            "sparse": frame.astype({"power": "Sparse[float]"}),
            "list of dicts": frame.to_dict("records"),
            "zoned": zoned,
            "nullable": frame.convert_dtypes(),
            "Arrow-backed": frame.convert_dtypes(dtype_backend="pyarrow"),
            "categories": frame.astype({"mode": "category"}),
            "objects": frame.astype(object),
            "Polars": pl.from_arrow(arrow),
            "lazy, zoned": pl.from_pandas(zoned).with_columns(pl.col("mode").cast(pl.Categorical)).lazy(),
            "Arrow": arrow,
            "chunks": pa.concat_tables([arrow[:7], arrow[7:]]),
            "dict": {name: frame[name].to_numpy() for name in frame},
            "records": frame.to_records(index=False),
        }.items():
            with self.subTest(name):
                result = andon.run(data, "A pump", healthy=600)
                self.assert_close(result.scores, self.file_scores("andon-run/scores.csv"))
                self.assertEqual(result.table["time"][0], frame["time"][600])

    def test_a_range_means_the_times_of_the_columns_own_zone(self):
        times = pd.date_range("2024-03-09 20:00", periods=900, freq="min", tz="America/New_York")  # into summer time
        frame = pump().assign(time=times)
        for data in (frame, pl.from_pandas(frame), pa.Table.from_pandas(frame)):
            for end in (times[599], "2024-03-10 06:59"):
                with self.assertWarnsRegex(andon.AndonWarning, "zone America/New_York.*show them in UTC"):
                    table = andon.run(data, healthy=(None, end), method="pca").table
                self.assertEqual((table["row"][0], table["time"][0]), (600, times[600].tz_convert(None)))

    def test_arrays_of_any_layout_score_alike(self):
        matrix = parts().round(2)
        expected = andon.run(matrix).scores
        self.assertTrue(andon.run(matrix).alarms[-10:].all())
        backwards = matrix[::-1, ::-1].copy()[::-1, ::-1]
        decimals = [[Decimal(str(cell)) for cell in row] for row in matrix]
        for data in (np.asfortranarray(matrix), backwards, matrix.astype(">f8"), matrix.tolist(), decimals):
            self.assert_close(andon.run(data).scores, expected)
        masked = np.ma.masked_greater(matrix, 2)
        self.assert_close(andon.run(masked).scores, andon.run(masked.filled(np.nan)).scores)
        self.assertEqual(len(andon.run(matrix[:, 0]).scores), len(matrix))

    def test_rows_out_of_order_and_long_ids_keep_their_places(self):
        shuffled = pump().sample(frac=1, random_state=0)
        ranges = [(None, "2024-03-01 04:59"), "2024-03-01 05:00..2024-03-01 10:59"]
        split = andon.run(shuffled, healthy=ranges, exclude=("2024-03-01 10:00", None), method="pca")
        self.assertEqual(split.record["profile"]["rows"], 600)
        result = andon.run(shuffled, healthy=(None, datetime.datetime(2024, 3, 1, 9, 59)))
        self.assertTrue((shuffled["time"].to_numpy()[result.table["row"]] == result.table["time"]).all())
        serials = 2**60 + np.arange(400)
        result = andon.run(pd.DataFrame(parts()).assign(serial=serials), id="serial", ignore=0)
        self.assertEqual(list(result.table["id"]), [str(serial) for serial in serials])

    def test_bad_input_raises_with_the_commands_message(self):
        frame = pump()
        frame.to_csv(self.folder / "pump.csv", index=False)
        for options in (
            {"label": "fualt"},
            {"healthy": 5},
            {"method": "knm"},
            {"false_alarm_rate": 2},
            {"time": "mode"},
        ):
            ((name, value),) = options.items()
            printed = self.andon("run", "pump.csv", "--" + name.replace("_", "-"), value, code=2).stderr
            with self.subTest(name), self.assertRaises(andon.InputError) as raised:
                andon.run(frame, **options)
            self.assertEqual(
                f"error: {raised.exception}\n", re.sub(r"--([a-z]+)", r"'\1'", printed).replace("pump.csv", "<data>")
            )

    def test_wrong_shapes_and_types_raise(self):
        (self.folder / "cut.parquet").write_bytes(b"PAR1")
        for data, error, message in [
            (np.zeros((30, 2, 2)), ValueError, "shape"),
            (np.float64(3), ValueError, "shape"),
            (np.zeros((0, 3)), ValueError, "empty"),
            (np.zeros((30, 0)), ValueError, "empty"),
            (np.zeros((2, 30_000)), ValueError, "limit"),
            (np.full((30, 2), np.nan), ValueError, "no column of measurements"),
            (np.ones((30, 2), complex), ValueError, "complex"),
            ([[1, 2], [3]], ValueError, "lengths"),
            ({"a": [1, 2], "b": [1]}, ValueError, "one length"),
            (pd.DataFrame({"a": [[row] for row in range(30)]}), ValueError, "no column of measurements"),
            (pa.table({"a": [[row] for row in range(30)]}), ValueError, "no column of measurements"),
            (pl.DataFrame({"a": [{"b": row} for row in range(30)]}), ValueError, "no column of measurements"),
            (self.folder / "cut.parquet", ValueError, "Parquet"),
            (self.folder / "none.csv", ValueError, "cannot be opened"),
            ("a\0b", ValueError, "zero byte"),
            (None, TypeError, "NoneType"),
            (b"a,b", TypeError, "bytes"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                andon.run(data)
        for options, error, message in [
            ({"helthy": 9}, TypeError, "Did you mean 'healthy'"),
            ({"top": "3"}, TypeError, "top must be an int"),
            ({"seed": -1}, ValueError, "'seed'"),
            ({"threads": 2**63}, ValueError, "'threads'"),
            ({"budget": np.nan}, ValueError, "finite"),
            ({"plan": {"detector": 3}}, ValueError, "names no method"),
            ({"out": "/proc/none"}, andon.Error, "Cannot write"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                andon.run(parts(), **options)


class Results(PackageTest):
    def test_the_result_holds_what_the_files_do(self):
        result = andon.run(pump(), healthy=600, out=self.folder / "run")
        (event,) = (event for event in result.events if event["beyond_chance"])
        (line,) = (row for row in self.rows("run/events.csv") if row["beyond_chance"] == "1")
        self.assertEqual((event["start_row"] + 1, event["sensor_1"]), (int(line["start_row"]), line["sensor_1"]))
        self.assertEqual(pd.Timestamp(event["end"]), pd.Timestamp(line["end"]))
        self.assertEqual(list(result.table["cause"]), [row["cause"] for row in self.rows("run/scores.csv")])
        self.assertEqual(result.record, self.json("run/run.json"))
        self.assertEqual(result.model.to_bytes(), self.files("run")["model.andon"])
        self.assertEqual(result.report, self.files("run")["report.html"].decode())
        self.assertIn(html.escape(result.report), result._repr_html_().replace("about:srcdoc", ""))
        self.assertTrue(result.found)

    def test_warnings_point_at_the_caller(self):
        with self.assertWarnsRegex(andon.AndonWarning, "set aside") as caught:
            andon.run(parts())
        self.assertEqual(caught.filename, __file__)

    def test_a_model_saves_pickles_and_scores_by_name(self):
        frame = pump()
        result = andon.run(frame[:600], test=frame[600:])
        result.model.save(self.folder / "pump.andon")
        for model in (
            result.model,
            andon.Model.load(self.folder / "pump.andon"),
            pickle.loads(pickle.dumps(result.model)),
        ):
            self.assert_close(model.score(frame.iloc[600:, ::-1]).scores, result.scores)
        strict = result.model.score(frame[600:], false_alarm_rate=1e-4, out=self.folder / "scores")
        np.testing.assert_array_equal(strict.alarms, result.scores >= 4)
        self.assert_close(self.file_scores("scores/scores.csv"), result.scores)
        with self.assertRaisesRegex(ValueError, "'power' is missing"):
            result.model.score(frame.drop(columns="power"))
        with self.assertRaisesRegex(ValueError, "damaged"):
            andon.Model.from_bytes(result.model.to_bytes()[:-1])

    def test_predictions_and_forecasts_are_those_of_the_files(self):
        for options, name in [
            ({"target": "power"}, "predictions"),
            ({"target": ["mode"]}, "predictions"),
            ({"forecast": 6}, "forecast"),
        ]:
            result = andon.run(pump(), top=1, out=self.folder / name, **options)
            written = pd.read_csv(self.folder / name / f"{name}.csv", parse_dates=["time"]).drop(
                columns="id", errors="ignore"
            )
            pd.testing.assert_frame_equal(
                getattr(result, name).to_pandas()[written.columns], written, check_dtype=False, atol=1e-5
            )
            self.assertEqual(len(getattr(result.model.score(pump()), name)), len(written))

    def test_images_have_scores_and_boxes(self):
        if not MODULE.exists():
            self.skipTest("this build has no neural module")
        subprocess.run([BUILD / "andon_demo_parts", self.folder / "plates"], check=True, capture_output=True)
        plan = {"features": "filter_bank", "detector": "padim"}
        result = andon.run(self.folder / "plates", plan=plan, out=self.folder / "run")
        self.assertEqual(list(result.table["id"]), [row["id"] for row in self.rows("run/scores.csv")])
        self.assertEqual(list(result.defects["x"]), [int(row["x"]) for row in self.rows("run/defects.csv")])
        self.assertTrue(result.defects and list(self.folder.glob("run/heatmaps/**/*.png")))

    def test_a_fleet_has_a_model_for_each_asset(self):
        pumps = pd.concat([pump(seed=1, fault=slice(0)).assign(unit=1), pump().assign(unit=2)])
        fleet = andon.run_fleet(pumps, group_by="unit", healthy=600, out=self.folder / "fleet")
        self.assertEqual([(own["asset"], own["status"]) for own in fleet.assets], [("2", "found"), ("1", "clear")])
        self.assertIn("needs attention", fleet._repr_html_())
        again = fleet.score(pumps, out=self.folder / "again")
        self.assert_close(fleet.model(2).score(pump()).scores, self.file_scores(again.folder / "assets/2/scores.csv"))
        self.assertEqual(again.model(2.0).to_bytes(), fleet.model(2).to_bytes())

        (self.folder / "files").mkdir()
        for unit, rows in pumps.groupby("unit"):
            rows.drop(columns="unit").to_parquet(self.folder / f"files/{unit}.parquet")
        self.assertEqual(
            andon.run_fleet(self.folder / "files", healthy=600, out=self.folder / "filed").summary, fleet.summary
        )
        with self.assertWarnsRegex(andon.AndonWarning, "2 files are read as one table"):
            andon.run(self.folder / "files")
        pump().to_csv(self.folder / "files/3.csv")
        with self.assertRaisesRegex(andon.InputError, r"and also '3\.csv'"):
            andon.run_fleet(self.folder / "files", healthy=600, out=self.folder / "filed")


class Interpreter(PackageTest):
    def test_it_exits_while_daemon_threads_are_at_work(self):
        script = """if True:
            import threading, warnings, numpy, andon
            warnings.simplefilter("ignore")
            began = threading.Event()
            def work(rows):
                while True:
                    andon.run(numpy.random.normal(size=(rows, 5)), no_memory=True).report
                    began.set()
            for rows in (100, 50_000):
                threading.Thread(target=work, args=[rows], daemon=True).start()
            began.wait()
        """
        for _ in range(3):
            done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_other_threads_run_and_ctrl_c_stops_a_call(self):
        """The signal comes from a Python thread, once the call has begun to write. Left alone, it would take hours."""

        def interrupt():
            while not (self.folder / "run").exists():
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Thread(target=interrupt, daemon=True).start()
        rows = np.random.default_rng(0).normal(size=(60_000, 200))
        with self.assertRaises(KeyboardInterrupt):
            andon.run(
                rows,
                method="feature_bagging",
                params={"max_rows": 60_000, "estimators": 100},
                budget=1e9,
                out=self.folder / "run",
            )
        self.assertFalse((self.folder / "run").exists())

    def test_a_forked_child_can_run_after_its_parent(self):
        expected = [first_score(seed) for seed in range(2)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            self.assertEqual(pool.map_async(first_score, range(2)).get(120), expected)
