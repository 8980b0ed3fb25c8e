import gzip
import json
import math
import os
import shutil
import time
from datetime import UTC, datetime

from image_harness import ImageTest
from line_harness import COLUMNS, HEADER, LineTest, of_type, readings, stamp, until

FAULTY = readings(2000, 400, (0, 150, 200, -8))


class Streams(LineTest):
    def setUp(self):
        super().setUp()
        self.model = self.fit()
        self.expected = self.scored(self.write("new.csv", FAULTY))

    def test_scores_and_events_are_those_of_score_in_any_batch(self):
        self.andon("run", self.demo_log(), "--healthy", 2000, "--label", "fault", "--out", "demo")
        expected, events = self.scored("log.csv", "demo/model.andon"), self.rows("andon-scores/events.csv")
        for batch in (1, 7, 4096):
            lines = self.watched(
                (self.folder / "log.csv").read_text().splitlines(), "--batch", batch, model="demo/model.andon"
            )
            self.assert_scores(lines, expected)
            closed = of_type(lines, "event", state="closed", kind="anomaly")
            self.assertEqual(
                [(e["start"], e["end"], e["alarms"], e["cause"]) for e in closed],
                [(e["start"], e["end"], int(e["alarms"]), e["sensor_1"]) for e in events],
            )
            self.assertEqual([e["id"] for e in of_type(lines, "event", state="open")], [e["id"] for e in closed])
        self.assertFalse((self.folder / "home/andon/line").exists())

    def test_a_stream_reads_alike_however_it_is_written(self):
        rows = [line.split(",") for line in FAULTY]
        epoch = [datetime.fromisoformat(row[0]).replace(tzinfo=UTC).timestamp() for row in rows]
        forms = {
            "semicolons": ["\ufeffPump 3 export", "", HEADER.upper().replace(",", ";") + "\r", ";m3/h;bar;K"]
            + [line.replace(",", ";").replace(".", ",") + ";\r" for line in FAULTY],
            "reordered": ["\t".join(f'"{cell}"' for cell in ["x", *row[::-1]]) for row in [HEADER.split(","), *rows]],
            "repeated header": [HEADER, *FAULTY[:9], HEADER, ",,,", *FAULTY[9:]],
            "date apart": ["Date,Time," + ",".join(COLUMNS)] + [f"{line[8:10]}.03.2024,{line[11:]}" for line in FAULTY],
            "json": [
                json.dumps({"ts": 1000 * t, **dict(zip(COLUMNS, map(float, row[1:]), strict=True))})
                for t, row in zip(epoch, rows, strict=True)
            ],
            "long": ["tag,time,value"]
            + [f"{tag},{row[0]},{row[j + 1]}" for row in rows for j, tag in enumerate(COLUMNS)],
        }
        for name, form in forms.items():
            with self.subTest(name):
                lines = self.watched(form)
                self.assert_scores(lines, self.expected)
                self.assertEqual(lines[0]["time"], stamp(2000))
                self.assertNotIn("skipped", self.log)

    def test_malformed_lines_are_counted_logged_and_skipped(self):
        junk = ["1,2", '{"flow": ', '{"other": 1}', 'a,"b,c,d,e', "{" + '"a":{' * 50, "x" * 17_000_000, "Total,9,9,9"]
        lines = self.watched([HEADER, *FAULTY[:5], *junk, *FAULTY[5:]])
        self.assert_scores(lines, self.expected)
        self.assertIn("Line 7 was skipped (1 so far): there are 2 cells, but the table has 4 columns", self.log)
        self.assertIn("6 malformed", self.log)
        self.assertEqual(len(of_type(lines, "event", kind="skipped")), 1)
        self.assertFalse(of_type(self.watched([HEADER, *FAULTY[:5], *junk[:3], *FAULTY[5:]]), "event", kind="skipped"))

    def test_a_source_that_cannot_work_is_refused_with_the_cause(self):
        self.watched(["time,flow,pressure", "2024-03-04,1,2"], code=2)
        self.assertIn("'<b>heat</b>' is missing", self.log)
        self.watched(["a,b", "1,2"], code=2)
        self.assertIn("are missing; the file has 'a' and 'b'", self.log)
        for nothing in ([], [HEADER], ["tag,time,value", f"other,{stamp(0)},5"]):
            self.watched(nothing, code=2)
            self.assertIn("nothing that the model can score", self.log)
        for options, cause in [
            (["none.csv"], "no file or folder"),
            (["."], "is a folder"),
            (["mqtt://user:secret@127.0.0.1/x"], "ANDON_MQTT_PASSWORD"),
            (["--to", "ftp://127.0.0.1"], "--to is no"),
            (["--asset", "../x"], "name of an asset"),
        ]:
            self.watched([], *options, code=2)
            self.assertIn(cause, self.log)
            self.assertNotIn("secret", self.log)

    def one_by_one(self, lines, *options):
        """Each line reaches the watch by itself, since lines that come together are put in order."""
        watch = self.watching(self.model, *options)
        for line in [HEADER, *lines]:
            watch.send([line])
            time.sleep(0.03)
        watch.process.stdin.close()
        watch.process.wait()
        watch.reader.join()
        return watch.lines

    def test_late_and_repeated_rows(self):
        mixed = [*FAULTY[:5], FAULTY[6], FAULTY[5], FAULTY[6], *FAULTY[7:10]]
        for lines in (self.watched([HEADER, *mixed]), self.one_by_one(mixed, "--lateness", 120)):
            for ours, theirs in zip(of_type(lines, "score"), self.expected[:10], strict=True):
                self.assertAlmostEqual(ours["score"], float(theirs["score"]), places=3)

    def test_many_late_rows_raise_an_event_and_the_board_is_not_green(self):
        watch = self.watching(self.model, "--asset", "pump")
        watch.send([HEADER, FAULTY[20]])
        for count in range(1, 7):
            watch.scores(count)
            watch.send([FAULTY[count], FAULTY[20 + count]])
        self.assertIn("--lateness", watch.event(kind="skipped")["text"])
        self.serve()
        self.assertEqual(self.call("GET /api/board")["assets"][0]["condition"], "Readings are skipped")

    def test_another_time_step_and_a_sensor_that_never_reports_raise_events(self):
        self.assertTrue(of_type(self.watched([HEADER, *readings(2000, 300)[::5]]), "event", kind="unjudged"))
        lines = self.watched([HEADER, *(line.rsplit(",", 1)[0] + "," for line in FAULTY[:25])])
        self.assertEqual([event["kind"] for event in of_type(lines, "event", cause=COLUMNS[2])], ["stuck"])

    def test_a_fault_outlasts_a_pause_in_the_log_as_it_does_for_score(self):
        rows = readings(2000, 100, (0, 50, 100, -8)) + readings(3000, 100, (0, 0, 50, -8))
        self.scored(self.write("paused.csv", rows))
        (event,) = [row for row in self.rows("andon-scores/events.csv") if row["beyond_chance"] == "1"]
        (closed,) = of_type(self.watched([HEADER, *rows]), "event", state="closed", beyond_chance=True)
        self.assertEqual((closed["start"], closed["end"]), (event["start"], event["end"]))
        self.assertGreater(closed["end"], stamp(3040))

    def test_a_fall_at_the_top_of_a_cycle_is_called_low(self):
        def cycling(first, count, fall):
            rows = [line.split(",") for line in readings(first, count)]
            for i, row in enumerate(rows):
                row[1] = f"{float(row[1]) + 40 * math.sin(2 * math.pi * (first + i) / 2000) - 25 * (i in fall):.3f}"
            return [",".join(row) for row in rows]

        self.andon("run", self.write("cycle.csv", cycling(0, 4100, ())), "--healthy", 4000, "--out", "fit")
        events = of_type(self.watched([HEADER, *cycling(4100, 480, range(430, 480))]), "event", beyond_chance=True)
        self.assertEqual({event["text"] for event in events}, {"flow low"})

    def test_a_clock_that_is_set_back_loses_no_row(self):
        watch = self.watching(self.model, self.write("live.csv", FAULTY[300:]))
        watch.scores(100)
        with (self.folder / "live.csv").open("a") as file:
            file.write("".join(line + "\n" for line in FAULTY[100:120]))
        watch.scores(120)
        self.write("live.csv", readings(0, 50, (0, 20, 50, -8)))
        watch.scores(170)
        watch.event(cause="flow", beyond_chance=True)

    def test_rows_that_were_rotated_while_it_was_stopped_are_scored_once(self):
        options = ("live.csv", "--once", "--asset", "pump")
        self.write("live.csv", FAULTY[:100])
        self.write("live2.csv", FAULTY[:7])
        lines = self.watched([], *options)
        (self.folder / "live.csv.2.gz").write_bytes(gzip.compress("\n".join([HEADER, *FAULTY[:200]]).encode()))
        os.utime(self.folder / self.write("live.csv.1", FAULTY[200:300]), (time.time() + 1,) * 2)
        os.utime(self.folder / self.write("live2.csv.1", readings(5000, 50)), (time.time() + 2,) * 2)
        self.write("live.csv", FAULTY[300:])
        self.assert_scores(lines + self.watched([], *options), self.expected)

    def test_rows_that_went_with_a_file_that_cannot_be_found_raise_an_event(self):
        options = ("live.csv", "--once", "--asset", "pump")
        for first, last, skipped in [(0, 50, []), (50, 100, []), (300, 400, [200])]:
            self.write("live.csv", FAULTY[first:last])
            events = of_type(self.watched([], *options), "event", kind="skipped")
            self.assertEqual([event["skipped"] for event in events], skipped)

    def test_rows_whose_time_cannot_be_read_are_no_totals(self):
        for time_cell in ("########", "Zeitfehler", ""):
            rows = [*FAULTY[:170], *(time_cell + line[line.index(",") :] for line in FAULTY[170:191])]
            rows.insert(170, "Shift 1 total,8500,3400,11900")
            scored = self.scored(self.write("untimed.csv", rows))
            self.assertEqual((len(scored), scored[-1]["alarm"]), (191, "1"))
            self.assert_scores(self.watched([HEADER, *rows]), scored)

    def test_a_sensor_that_keeps_dropping_out_raises_one_lasting_event(self):
        rows = [line if i % 2 else line.rsplit(",", 1)[0] + ",Bad" for i, line in enumerate(readings(2000, 300))]
        (event,) = of_type(self.watched([HEADER, *rows]), "event", kind="stuck", state="open")
        self.assertIn("lacks far more readings", event["text"])

    def test_a_mark_of_over_range_is_a_fault_unless_the_history_has_it_often(self):
        def marked(lines, *starts):
            rows = [line.split(",") for line in lines]
            for start in starts:
                for row in rows[start : start + 5]:
                    row[2] = "Over Range"
            return [",".join(row) for row in rows]

        day = self.write("day.csv", marked(FAULTY[:100], 50))
        self.assertEqual({(row["alarm"], row["cause"]) for row in self.scored(day)[50:55]}, {("1", "pressure")})
        history = self.write("history.csv", marked(readings(0, 1200), 100, 300, 500, 700))
        self.andon("run", history, "--test", day, "--method", "var", "--out", "routine")
        self.assertFalse(self.json("routine/run.json")["verdict"]["found"])

    def test_a_sensor_that_sticks_or_dies_and_a_silent_source_raise_events(self):
        rows = [line.split(",") for line in readings(2000, 200)]
        for row in rows[20:120]:
            row[1:3] = "50.1", "Bad"
        watch = self.watching(self.model, "--silence", 0.3)
        watch.send([HEADER, *map(",".join, rows)])
        stuck = watch.event(kind="stuck", cause="flow", state="closed")
        self.assertEqual((stuck["start_row"], stuck["end_row"]), (70, 121))
        self.assertIn("no reading", watch.event(kind="stuck", cause="pressure")["text"])
        watch.scores(200)
        silence = watch.event(kind="silence", state="open", start_row=200)
        watch.send(readings(2200, 1))
        watch.event(id=silence["id"], state="closed")

    def test_a_killed_watch_resumes_a_growing_file_within_an_event(self):
        whole = self.watched([HEADER, *FAULTY], "--asset", "pump", "--state", "other")
        lines = []
        for begin, end in ((0, 170), (170, 171), (171, 400)):
            with (self.folder / "live.csv").open("a") as file:
                file.write("\n".join([HEADER] * (begin == 0) + FAULTY[begin:end]) + "\n")
            watch = self.watching(self.model, "live.csv", "--asset", "pump")
            until(lambda watch=watch, end=end: of_type(watch.lines, "score", id=str(end)))
            self.assertIn("being watched already", self.andon("watch", "pump", "live.csv", code=2).stderr)
            watch.stop(kill=True)
            lines += watch.lines
        self.assert_scores({line["id"]: line for line in lines}.values(), self.expected)
        self.assertEqual({e["id"] for e in of_type(lines, "event")}, {e["id"] for e in of_type(whole, "event")})

    def test_it_follows_a_file_that_is_rotated_emptied_or_saved_again(self):
        watch = self.watching(self.model, self.write("live.csv", FAULTY[:50]))
        watch.scores(50)
        (self.folder / "live.csv").rename(self.folder / "old.csv")
        self.write("live.csv", FAULTY[50:150])
        watch.scores(150)
        self.write("live.csv", FAULTY[150:200])
        watch.scores(200)
        (self.folder / self.write("saved.csv", FAULTY[150:])).rename(self.folder / "live.csv")
        self.assert_scores(watch.scores(400), self.expected)

    def test_the_same_command_goes_on_unless_it_is_to_start_afresh(self):
        self.assert_scores(self.watched([], "new.csv", "--once"), self.expected)
        self.assertEqual(self.watched([], "new.csv", "--once"), [])
        self.assertIn("--afresh", self.log)
        self.assert_scores(self.watched([], "new.csv", "--once", "--afresh"), self.expected)

    def test_rows_under_a_header_that_does_not_fit_are_not_scored(self):
        lines = self.watched([HEADER, *FAULTY[:9], "time,pressure,flow,other", *FAULTY[9:20], HEADER, *FAULTY[20:30]])
        self.assertEqual(len(of_type(lines, "score")), 19)
        self.watched(['{"flow": 50, "presure": 20}'])
        self.assertIn("lacks 'pressure' and '<b>heat</b>'", self.log)

    def test_files_that_start_alike_or_overlap_are_told_apart(self):
        preamble = "".join(f"# setting {number}\n" for number in range(90)) + HEADER
        for rows, new in ((FAULTY[:100], 100), (FAULTY[100:300], 200), (FAULTY[:310], 10)):
            lines = self.watched([], self.write("day.csv", rows, preamble), "--once", "--asset", "pump")
            self.assertEqual(len(of_type(lines, "score")), new)
        long = readings(3000, 2010)
        for rows, new in ((long[:2000], 2000), (long[10:], 10)):
            lines = self.watched([], self.write("day.csv", rows), "--once", "--asset", "pump")
            self.assertEqual(len(of_type(lines, "score")), new)

    def test_a_timer_that_runs_it_once_meets_half_lines_and_open_events(self):
        (self.folder / "pump").mkdir()
        whole, lines = (self.folder / "new.csv").read_text(), []
        for size, model in ((whole.index(FAULTY[170]) + 37, self.model), (len(whole), "pump")):
            (self.folder / "live.csv").write_text(whole[:size])
            lines += self.watched([], "live.csv", "--once", "--asset", "pump", model=model)
        self.assert_scores(lines, self.expected)
        self.assertEqual(len({event["id"] for event in of_type(lines, "event", beyond_chance=True)}), 1)

    def test_each_row_of_a_table_that_alarms_is_an_event(self):
        self.fit("--kind", "table", "--method", "knn")
        lines = self.watched([HEADER, *FAULTY])
        self.assert_scores(lines, self.scored("new.csv"))
        alarms = [line["id"] for line in of_type(lines, "score", alarm=1)]
        self.assertEqual([event["item"] for event in of_type(lines, "event", state="closed", kind="anomaly")], alarms)


class Camera(LineTest, ImageTest):
    def test_a_drop_folder_is_scored_once_and_learns(self):
        self.andon("run", self.plates(), "--out", "fit")
        images = sorted((self.folder / "plates/test").glob("*/*"))
        bad = [image for image in images if image.parent.name != "good"]
        (self.folder / "drop").mkdir()
        watch = self.watching("fit/model.andon", "drop", "--asset", "camera")
        for image in (bad[0], bad[-1], next(image for image in images if image not in bad)):
            shutil.copy(image, self.folder / "drop" / f"{image.parent.name}.png")
        scores = sorted(watch.scores(3), key=lambda line: line["id"])
        self.assert_scores(scores, self.scored("drop"))
        (self.folder / "drop/cut.png").write_bytes(bad[0].read_bytes()[:100])
        self.assertEqual([watch.scores(4)[3][key] for key in ("score", "alarm")], [None, 1])
        watch.stop()

        first, last = (watch.event(item=f"{image.parent.name}.png") for image in (bad[0], bad[-1]))
        self.assertTrue(first["defects"])
        shutil.rmtree(self.folder / "drop")
        self.assertTrue(self.feedback("fault", first["id"], "--name", "as before")["promoted"])
        self.assertTrue(self.feedback("false-alarm", last["id"])["promoted"])
        (self.folder / "drop").mkdir()
        shutil.copy(bad[0], self.folder / "drop/a.png")
        shutil.copy(bad[-1], self.folder / "drop/b.png")
        lines = self.watched([], "drop", "--once", model="camera")
        self.assertEqual([line["alarm"] for line in of_type(lines, "score")], [1, 0])
        self.assertEqual(of_type(lines, "event", kind="anomaly")[0]["name"], "as before")
        self.assertEqual(self.watched([], "drop", "--once", model="camera"), [])

        self.andon("run", "plates", "--seed", 1, "--out", "fit")
        lines = self.watched([], "drop", "--once", "--afresh", "--asset", "camera")
        self.assertIn("with version 4", self.log)
        self.assertEqual([line["alarm"] for line in of_type(lines, "score")], [1, 0])
        self.assertEqual(of_type(lines, "event", kind="anomaly")[0]["name"], "as before")
