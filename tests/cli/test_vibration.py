"""Vibration recordings, from the command line, a watch and HTTP."""

import base64
import shutil
import struct
import subprocess

import numpy as np
from harness import BUILD
from line_harness import LineTest, of_type

RATE, SHAFT = 12000, 29.0
ORDERS = {"BPFO": 3.585, "BPFI": 5.415, "BSF": 2.357, "FTF": 0.398}
BEARING = ("--rpm", 1800, "--fault-orders", ",".join(f"{name}={order}" for name, order in ORDERS.items()))


def write_wav(path, rate, samples):
    channels, size, data = samples[0].size, samples.itemsize, samples.tobytes()
    form = 3 if samples.dtype.kind == "f" else 1
    layout = struct.pack("<IHHIIHH", 16, form, channels, rate, rate * channels * size, channels * size, 8 * size)
    body = b"WAVEfmt " + layout + b"data" + struct.pack("<I", len(data)) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def machine(seed, order=0, once=0.05, twice=0.03, seconds=1, bursts=False):
    """Its shaft turns 3.3% under the rated speed. With `bursts`, the impacts come in threes at random times."""
    random = np.random.default_rng(seed)
    time = np.arange(RATE * seconds) / RATE
    force = random.normal(0, 0.05, time.size)
    if bursts:
        starts = random.uniform(0, seconds - 0.05, 12 * seconds)
        force[((starts[:, None] + np.arange(3) / (order * SHAFT)) * RATE).astype(int).ravel()] += 1.5
    elif order:
        force[(np.arange(0, seconds, 1 / (order * SHAFT)) * RATE).astype(int) % time.size] += 1.5
    ringing = np.convolve(force, 0.9 ** np.arange(99) * np.sin(1.62 * np.arange(1, 100)))[: time.size]
    turning = sum(size * np.sin(2 * np.pi * k * SHAFT * time) for k, size in enumerate((once, twice, 0.02), 1))
    return (0.1 * (ringing + turning + random.normal(0, 0.02, time.size))).astype("f4")


class Vibration(LineTest):
    def record(self, folder, **clips):
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        for name, clip in clips.items():
            write_wav(self.folder / folder / f"{name}.wav", RATE, clip)
        return folder

    def healthy(self, folder="healthy", count=6):
        return self.record(folder, **{f"day{k}": machine(k) for k in range(count)})

    def causes(self, out="andon-run"):
        return {
            row["id"].removesuffix(".wav"): row["cause"]
            for row in self.rows(f"{out}/scores.csv")
            if row["alarm"] == "1"
        }

    def fit(self):
        self.andon(
            "run",
            self.healthy(),
            "--test",
            self.record("new", fine=machine(20)),
            *BEARING,
            "--out",
            "fit",
            "--fail-on-alarm",
        )

    def test_each_fault_is_named_with_and_without_healthy_recordings(self):
        faults = {
            "outer race": machine(10, ORDERS["BPFO"]),
            "inner race": machine(11, 1.01 * ORDERS["BPFI"]),
            "ball": machine(12, 2 * ORDERS["BSF"], bursts=True),
            "cage": machine(13, ORDERS["FTF"]),
            "unbalance": machine(14, once=0.5),
            "misalignment": machine(15, twice=0.5),
        }
        new = self.record("new", fine=machine(16), **faults)
        geometry = ("--rpm", 1800, "--bearing", "balls=9,Ball=7.94,pitch=39.04")
        for arguments in ((self.healthy(), "--test", new, *BEARING), (new, *geometry)):
            self.andon("run", *arguments, "--fail-on-alarm", code=3)
            self.assertEqual(self.causes(), {name: name for name in faults})
        for name, order in self.json("andon-run/run.json")["vibration"]["fault_orders"].items():
            self.assertAlmostEqual(order, ORDERS[name], places=2)
        self.assertRegex((self.folder / "andon-run/report.html").read_text(), r"the shaft at 17[34]\d rpm")

    def test_noise_and_impacts_of_the_shaft_name_no_part_and_are_not_green_alone(self):
        noise = np.random.default_rng(0).normal(0, 0.1, (60, RATE)).astype("f4")
        clips = {f"noise{k}": clip for k, clip in enumerate(noise)} | {f"order{k}": machine(k, k) for k in (1, 2, 5)}
        orders = "BPFO=3.03,BPFI=4.97,BSF=2.48"
        self.andon(
            "run", self.record("new", **clips), "--rpm", 1740, "--fault-orders", orders, "--fail-on-alarm", code=3
        )
        # Impacts at five a turn are all that the inner race would give.
        self.assertLessEqual(set(self.causes()), {"order5"})
        (self.folder / "new/order5.wav").unlink()
        done = self.andon("run", "new", "--rpm", 1740, "--fault-orders", orders, "--fail-on-alarm", code=3)
        self.assertIn("no healthy recording to compare with", done.stdout)

    def test_vanes_and_hum_name_nothing_and_a_race_shows_without_lines_of_the_shaft(self):
        hum = np.sin(2 * np.pi * 60 * np.arange(RATE) / RATE).astype("f4")
        hidden = np.diff(machine(4, ORDERS["BPFO"], once=0, twice=0), 3)
        new = self.record("new", seven=machine(1, 7), eleven=machine(2, 11), hum=machine(3) + hum, hidden=hidden)
        self.andon("run", new, *BEARING)
        self.assertEqual(self.causes(), {"hidden": "outer race"})

    def test_a_knock_shows_wherever_it_lies_in_a_file(self):
        self.fit()
        knock = machine(5, seconds=2)[: RATE + 900]
        knock[-400:] *= 40
        self.record("new", first=knock[::-1], last=knock)
        self.scored("new")
        self.assertEqual(set(self.causes("andon-scores")), {"first", "last"})

    def test_a_spoilt_recording_is_named_and_never_passes(self):
        self.fit()
        clip = machine(30)
        limit = np.quantile(clip, 0.997)
        dropout = clip.copy()
        dropout[3000:4000] = 0
        spoilt = self.record(
            "spoilt",
            clipped=clip.clip(-limit, limit),
            silent=0 * clip,
            dropout=dropout,
            quiet=clip / 30,
            short=clip[:3000],
            cut=clip,
            gaps=np.where(np.arange(RATE) == 7, np.float32("nan"), clip),
            channels=np.c_[clip, clip],
        )
        write_wav(self.folder / "spoilt/sample rate.wav", 2 * RATE, clip)
        cut = self.folder / "spoilt/cut.wav"
        cut.write_bytes(cut.read_bytes()[:-4000])
        (self.folder / "spoilt/unreadable.wav").write_text("no sound")
        said = self.andon("score", "fit/model.andon", spoilt, "--fail-on-alarm", code=3).stdout
        own = {name: name for name in ("clipped", "silent", "cut", "gaps", "channels", "sample rate", "unreadable")}
        self.assertEqual(self.causes("andon-scores"), own | {"dropout": "silent", "quiet": "silent", "short": "cut"})
        self.assertIn("cannot say that all is well", said)

        shutil.copy(self.folder / "spoilt/clipped.wav", self.folder / "healthy")
        self.assertIn("clipped.wav, where channel 1 is clipped", self.andon("run", "healthy", "--test", "new").stderr)
        shutil.copy(self.folder / "spoilt/sample rate.wav", self.folder / "healthy")
        self.assertIn(
            "sample rate.wav has 1 channel at a sample rate of 24000",
            self.andon("run", "healthy", "--test", "new", code=2).stderr,
        )

    def test_wrong_options_are_refused(self):
        new = self.record("new", clip=machine(1))
        for options, words in [
            (("--fault-orders", "BPFO=3.5"), "--rpm"),
            (("--rpm", 1800, "--fault-orders", "BPFO=107.3"), "not a frequency"),
            (("--rpm", 1800, "--fault-orders", "BPF=3"), "BPFO, BPFI"),
            (("--rpm", 1800, "--bearing", "balls=9,ball=39,pitch=8"), "describes no bearing"),
            (("--rpm", 0), "out of range"),
            (("--sample-rate", 12000), "its own sample rate"),
            (("--context", "x"), "does not apply"),
            ((), "too few"),
        ]:
            self.assertIn(words, self.andon("run", new, *options, code=2).stderr)

    def test_a_long_recording_and_its_table_give_a_line_for_each_second_and_a_case(self):
        clips = [machine(k, ORDERS["BPFO"] * (k >= 8)) for k in range(11)]
        whole = np.round(32767 * np.concatenate(clips)).astype("<i2")
        write_wav(self.folder / "long.wav", RATE, whole)
        self.write(
            "long.csv",
            [f"{k / RATE:.6f};{value}".replace(".", ",") for k, value in enumerate(whole)],
            "Time [s];Drive end",
        )
        self.andon("run", "long.wav", "--healthy", 6, *BEARING, "--out", "wav")
        self.assertIn("--sample-rate", self.andon("run", "long.csv", *BEARING, code=2).stderr)
        self.andon("run", "long.csv", "--healthy", 6, *BEARING, "--sample-rate", RATE, "--out", "csv")
        self.assertEqual(self.causes("wav"), {f"long.wav at {k} s": "outer race" for k in (8, 9, 10)})
        self.assert_same_scores(
            [row | {"id": row["id"].replace("csv", "wav")} for row in self.rows("csv/scores.csv")],
            self.rows("wav/scores.csv"),
        )
        (case,) = self.rows("csv/cases.csv")
        self.assertEqual((case["opened_row"], case["sensor_1"], case["state"]), ("9", "Drive end", "open"))
        self.write(
            "slow.csv", [f"{k / 9600:.6f},{value}" for k, value in enumerate(whole[:RATE])], "Time [s],Drive end"
        )
        self.assertEqual(self.scored("slow.csv", "csv/model.andon")[0]["cause"], "sample rate")
        self.record("whole", long=whole)
        self.andon("score", "wav/model.andon", "whole")
        self.assertEqual(self.causes("andon-scores"), {"long": "outer race"})

    def write_table(self, name, seed, dead=None, speeds=(1740, 1740)):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        drive, fan = np.round(machine(seed), 5), np.round(machine(seed + 100), 5)
        lines = [
            f"{drive[k]:.5f},{f'{fan[k]:.5f}' if dead is None else dead},{speeds[2 * k // RATE]}" for k in range(RATE)
        ]
        self.write(name, lines, "Drive end,Fan end,Speed")

    def test_a_channel_that_is_dead_in_the_first_table_is_still_watched(self):
        for day in range(1, 6):
            self.write_table(f"healthy/day{day}.csv", day, speeds=(1740, 1741))
        self.write_table("new/fine.csv", 20)
        self.write_table("new/dead.csv", 21, dead="0")
        for dead in ("0", ""):
            self.write_table("healthy/day0.csv", 0, dead)
            done = self.andon("run", "healthy", "--test", "new", "--sample-rate", RATE)
            self.assertIn("day0.csv, where Fan end", done.stderr)
            self.assertEqual(self.causes(), {"dead.csv": "silent"})

    def test_only_a_subfolder_of_results_is_passed_over(self):
        self.write_table("new/monday.csv", 1)
        self.write_table("new/tuesday/pump.csv", 2)
        self.write("new/tuesday/scores.csv", ["pump,7"], "machine,grade")
        for _ in range(2):
            self.andon("run", "new", "--sample-rate", RATE, *BEARING, "--out", "new/results")
            self.assertEqual(
                [row["id"] for row in self.rows("new/results/scores.csv")],
                ["monday.csv", "tuesday/pump.csv", "tuesday/scores.csv"],
            )

    def test_a_watch_and_the_server_give_the_scores_of_a_folder(self):
        self.fit()
        drop = self.record("drop", a=machine(21), b=machine(22, ORDERS["BPFI"]), c=machine(23, ORDERS["BPFI"]))
        lines = self.watched([], drop, "--once", "--asset", "fan")
        self.record("drop", d=machine(24, ORDERS["BPFI"]), e=0 * machine(25))
        lines += self.watched([], drop, "--once", "--asset", "fan")
        expected = self.scored(drop)
        self.assert_scores([line for line in lines if line["id"] != "e.wav"], expected[:4])
        raised = of_type(lines, "event", state="open")
        self.assertEqual(
            [(own["kind"], own.get("cause")) for own in raised], [("anomaly", "inner race"), ("unjudged", None)]
        )
        self.assertTrue(raised[0]["beyond_chance"])
        self.assertIn("only from a new run", self.andon("feedback", "retrain", "fan", code=2).stderr)

        self.serve()
        self.assertEqual(self.call("GET /api/board")["assets"][0]["light"], "red")
        body = (self.folder / "drop/b.wav").read_bytes()
        (line,) = self.call("POST /api/models/fan/score", body)["scores"]
        tensor = {"name": "waveform", "datatype": "BYTES", "shape": [1], "data": [base64.b64encode(body).decode()]}
        outputs = self.call("POST /v2/models/fan/infer", {"inputs": [tensor]})["outputs"]
        for score in (line["score"], outputs[0]["data"][0]):
            self.assertAlmostEqual(score, float(expected[1]["score"]), places=3)

    def test_subfolders_are_a_fleet(self):
        for name, order in (("fan", 0), ("pump", ORDERS["BPFO"])):
            self.healthy(f"then/{name}")
            self.record(f"now/{name}", today=machine(40, order))
        self.andon("run", "then", "--test", "now", *BEARING, "--out", "fleet")
        self.andon("score", "fleet", "now", "--out", "again")
        self.andon("run", "now", *BEARING, "--out", "alone")
        for out, quiet in (("fleet", "clear"), ("again", "clear"), ("alone", "check")):
            self.assertEqual(
                [(row["asset"], row["status"]) for row in self.rows(f"{out}/fleet.csv")],
                [("pump", "ongoing"), ("fan", quiet)],
            )

    def test_the_demo_names_the_outer_race_soon_after_it_spalls(self):
        subprocess.run([BUILD / "andon_demo_bearing", self.folder / "motor"], check=True)
        self.andon("run", "motor", "--healthy", 30, "--rpm", 1500, "--bearing", "balls=9,ball=7.94,pitch=39.04")
        (case,) = self.rows("andon-run/cases.csv")
        self.assertEqual(case["cause"], "outer race")
        self.assertIn(int(case["opened_row"]), range(46, 51))
