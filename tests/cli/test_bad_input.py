import gzip
import os
import signal
import time

from harness import ROOT, CommandLineTest

CASE = ROOT / "tests/cases/columns_reordered"
GOOD = [CASE / "train.csv", "--test", CASE / "test.csv"]

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


class BadInput(CommandLineTest):
    def setUp(self):
        super().setUp()
        self.andon("run", *GOOD, "--out", "out")
        self.earlier = self.files("out")

    def refused(self, arguments, *words):
        with self.subTest(arguments=arguments):
            message = self.andon(*arguments, "--out", "out", code=2).stderr.splitlines()[-1]
            self.assertTrue(message.startswith("error: "), message)
            for word in words:
                self.assertIn(word, message)
            self.assertEqual(self.files("out"), self.earlier)

    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def test_bad_files(self):
        train = (CASE / "train.csv").read_bytes()
        for name, content, words in [
            ("empty.csv", b"", ["empty"]),
            ("binary.csv", bytes(range(256)) * 20, ["text"]),
            ("cut.csv.gz", gzip.compress(train)[:-200], ["cut"]),
            ("ragged.csv", train + b"1,2,3,4,5\n" + train.split(b"\n", 1)[1], ["line 242"]),
        ]:
            self.refused(["run", self.write(name, content)], name, *words)
            self.refused(["run", GOOD[0], "--test", name], name, *words)
            self.refused(["score", "out/model.andon", name], name, *words)
        self.refused(["run", "absent.csv"], "absent.csv")
        self.refused(["run", self.write("short.csv", b"a,b\n1.5,2\n2.5,1\n")], "short.csv", "too few", "at least 20")
        self.refused(["score", "out/model.andon", "short.csv"], "'temperature'")

    def test_bad_models(self):
        model = self.earlier["model.andon"]
        self.refused(["score", self.write("cut.andon", model[:-9]), GOOD[2]], "cut.andon", "damaged")
        self.refused(["score", self.write("new.andon", model.replace(b" 2 ", b" 7 ", 1)), GOOD[2]], "newer", "Upgrade")
        self.refused(["score", GOOD[2], "out/model.andon"], "not an Andon model")
        self.refused(["score", "absent.andon", GOOD[2]], "absent.andon", "No such file")

    def test_bad_plans(self):
        self.refused(["run", *GOOD, "--plan", self.write("p.json", b'{"detector": "magic"}')], "p.json", "'magic'")
        self.refused(["run", *GOOD, "--plan", self.write("q.json", b"detector: knn")], "q.json", "not valid JSON")
        self.refused(["run", *GOOD, "--method", "var"], "needs a series")
        self.refused(["run", *GOOD, "--method", "knn", "--budget", 0.00001], "--budget")

    def test_bad_options(self):
        for options, word in [
            (["--healthy", 100], "--healthy"),
            (["--false-alarm-rate", 5], "0.01 for 1%"),
            (["--false-alarm-rate", "nan"], "false-alarm rate"),
            (["--label", "truth"], "'truth'"),
            (["--ignore", "flow,absent"], "'absent'"),
            (["--kind", "sound"], "--kind"),
            (["--top", 0], "--top"),
            (["--budget", "nan"], "--budget"),
            (["--colour"], "--colour"),
        ]:
            self.refused(["run", *GOOD, *options], word)
        self.refused(["run", GOOD[0], "--healthy", 9999], "240 rows")

    def test_a_folder_that_cannot_be_written(self):
        self.assertIn("--out", self.andon("run", *GOOD, "--out", "out/scores.csv/below", code=2).stderr)
        self.assertEqual(self.files("out"), self.earlier)

    def test_an_input_is_never_an_output(self):
        self.write("out/events.csv", GOOD[0].read_bytes())
        self.earlier = self.files("out")
        (self.folder / "link.csv").symlink_to("out/events.csv")
        for name in ["out/events.csv", "out/../out/scores.csv", "link.csv"]:
            self.refused(["run", name], name, "also the output", "--out")
            self.refused(["run", GOOD[0], "--test", name], name, "also the output")
            self.refused(["score", "out/model.andon", name], name, "also the output")
        with open(self.folder / "out/events.csv") as file:
            process = self.start("run", "-", "--out", "out", stdin=file)
        self.assertIn("also the output", process.communicate()[1])
        self.assertEqual(self.files("out"), self.earlier)
        self.andon("run", *GOOD, "--plan", "out/run.json", "--out", "out")

    def test_only_its_own_stale_files_are_removed(self):
        table = ["run", *GOOD, "--kind", "table", "--out", "out"]
        self.andon("run", self.demo_log(), "--out", "out")
        self.andon("score", "out/model.andon", "log.csv", "--out", "out")
        self.assertLessEqual({"events.csv", "score.json"}, set(self.files("out")))
        self.andon(*table)
        self.assertFalse({"events.csv", "score.json"} & set(self.files("out")))

        theirs = {"events.csv": b"start,end,what\n1,2,trip\n", "score.json": b'{\n  "version": "2"\n}\n'}
        for name, content in theirs.items():
            self.write(f"out/{name}", content)
        self.andon(*table)
        self.assertLessEqual(theirs.items(), self.files("out").items())

    def test_a_file_that_andon_did_not_write_is_never_replaced(self):
        log = self.demo_log()
        self.andon("run", log, "--method", "pca", "--out", "series")
        (self.folder / "pumps").mkdir()
        (self.folder / "pumps/a.csv").symlink_to(self.folder / log)
        for command, names in [
            (["run", log, "--method", "pca"], ["events.csv", "report.html", "run.json", "model.andon"]),
            (["score", "series/model.andon", log], ["scores.csv", "score.json"]),
            (["run", "pumps"], ["fleet.csv", "fleet.json", "report.html"]),
        ]:
            for name in names:
                folder = f"{len(command)}-{name}"
                (self.folder / folder).mkdir()
                self.write(f"{folder}/{name}", b"id,score,alarm,cause,my notes\n")
                self.assertIn(f"{name}' is in the way", self.andon(*command, "--out", folder, code=2).stderr)
                self.assertEqual(self.files(folder), {name: b"id,score,alarm,cause,my notes\n"})

    def test_scoring_into_a_run_keeps_that_run_whole_and_apart(self):
        score = ["score", "out/model.andon", GOOD[2], "--out", "out"]
        said = self.andon(*score).stderr
        (kept,) = self.folder.glob("out/earlier/*")
        self.assertIn(kept.name, said)
        self.assertEqual(self.files(kept), self.earlier)
        self.assertNotIn("run.json", self.files("out"))
        self.assertNotEqual(self.files("out")["report.html"], self.earlier["report.html"])
        self.assertNotIn("held a run", self.andon(*score).stderr)

    def test_the_default_folder_keeps_the_model_of_other_data(self):
        for seed in (1, 2):
            self.andon("run", *GOOD, "--seed", seed)
        self.assertFalse((self.folder / "andon-run/earlier").exists())
        first = self.files("andon-run")
        self.assertIn("andon-run/earlier/", self.andon("run", GOOD[2]).stderr)
        self.assertEqual([self.files(kept) for kept in self.folder.glob("andon-run/earlier/*")], [first])

    def waiting(self, *arguments):
        def default_signals():
            for number in STOPS:
                signal.signal(number, signal.SIG_DFL)

        process = self.enterContext(self.start(*arguments, "--out", "new/out", preexec_fn=default_signals))
        self.addCleanup(process.kill)
        while process.poll() is None and not list(self.folder.glob("new/out/.andon-staging-*")):
            time.sleep(0.01)
        time.sleep(0.2)
        return process

    def test_a_stopped_run_leaves_nothing_and_dies_by_its_signal(self):
        os.mkfifo(self.folder / "pipe")
        for number in STOPS:
            for arguments in [["run", "-"], ["run", "pipe"], ["score", "out/model.andon", "-"]]:
                process = self.waiting(*arguments)
                process.send_signal(number)
                self.assertEqual(process.wait(10), -number)
                self.assertFalse((self.folder / "new").exists())

    def test_a_killed_run_leaves_earlier_outputs_whole_and_the_next_run_tidies_up(self):
        process = self.start("run", "-", "--out", "out")
        process.stdin.write((self.folder / self.demo_log()).read_text("utf-8"))  # returns once it is being read
        process.kill()
        process.communicate()
        self.assertEqual(self.files("out"), self.earlier)
        self.andon("run", *GOOD, "--out", "out")
        self.assertEqual({path.name for path in (self.folder / "out").iterdir()}, set(self.earlier))
