import csv
import math
import random
import signal
import time

from harness import ROOT, CommandLineTest


def readings(seed, rows=600, fault=range(0)):
    noise = random.Random(seed)
    for row in range(rows):
        load = math.sin(row / 9)
        flow = 50 + 5 * load + noise.gauss(0, 0.3) - (6 if row in fault else 0)
        yield [f"2024-03-01 {row // 60:02}:{row % 60:02}:00", f"{flow:.3f}", f"{3 + load + noise.gauss(0, 0.1):.3f}"]


PUMPS = {
    "well": list(readings(1, 640)),
    "past": list(readings(2, fault=range(450, 520))),
    "now": list(readings(3, fault=range(570, 600))),
    "new": list(readings(4, 5)),
}


class Fleets(CommandLineTest):
    def write(self, name, rows, header=("pump", "time", "flow", "power"), **dialect):
        (self.folder / name).parent.mkdir(exist_ok=True)
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([header, *rows])
        return name

    def table(self, pumps=PUMPS, name="all.csv", part=slice(None)):
        rows = [[pump, *row] for pump, own in pumps.items() for row in own[part]]
        return self.write(name, sorted(rows, key=lambda row: row[1]))

    def run_fleet(self, *more, pumps=PUMPS, **options):
        return self.andon("run", self.table(pumps), "--group-by", "pump", "--healthy", 400, *more, **options)

    def ranking(self, out="andon-fleet"):
        return [(row["asset"], row["status"]) for row in self.rows(f"{out}/fleet.csv")]

    def test_assets_are_ranked_and_a_broken_one_stops_no_other(self):
        done = self.run_fleet("--fail-on-alarm", code=3)
        self.assertEqual(self.ranking(), [("now", "ongoing"), ("past", "found"), ("new", "broken"), ("well", "clear")])
        self.assertIn("Look first at 'now'", done.stdout)
        self.assertIn("Asset 'new' is left out", done.stderr)
        self.assertEqual(self.rows("andon-fleet/fleet.csv")[0]["cause"], "flow")
        self.assertIn('href="assets/now/report.html"', (self.folder / "andon-fleet/report.html").read_text())
        self.assertFalse((self.folder / "andon-fleet/assets/new").exists())

    def test_plans_are_chosen_once_and_each_asset_scores_as_it_would_alone(self):
        self.run_fleet()
        (shared,) = self.json("andon-fleet/fleet.json")["plans"]
        self.assertEqual(shared["planned_on"], "well")
        record = self.json("andon-fleet/assets/past/run.json")
        self.assertEqual(record["plan"], shared["plan"])
        self.assertNotIn("improve", record["timings"])
        self.write("past.csv", PUMPS["past"], ["time", "flow", "power"])
        self.andon("run", "past.csv", "--healthy", 400, "--plan", "andon-fleet/assets/well/run.json", "--out", "alone")
        self.assertEqual(self.files("alone")["scores.csv"], self.files("andon-fleet/assets/past")["scores.csv"])

    def test_a_folder_and_one_thread_give_the_same_and_other_columns_get_their_own_plans(self):
        self.run_fleet()
        for pump, rows in PUMPS.items():
            self.write(f"pumps/{pump}.csv", rows, ["Time", "flow", "power"], delimiter=";")
        self.write("pumps/fan.tsv", [row[:2] for row in PUMPS["well"]], ["time", "speed"], delimiter="\t")
        (self.folder / "pumps/junk.csv").write_bytes(bytes(range(256)))
        (self.folder / "pumps/layout.png").write_bytes(b"")
        done = self.andon("run", "pumps", "--healthy", 400, "--threads", 1, "--out", "files")
        self.assertIn("layout.png", done.stderr)
        self.assertEqual([own["planned_on"] for own in self.json("files/fleet.json")["plans"]], ["fan", "well"])
        self.assertIn(("junk", "broken"), self.ranking("files"))
        for pump in ("well", "past", "now"):
            self.assertEqual(
                self.rows(f"files/assets/{pump}/scores.csv"), self.rows(f"andon-fleet/assets/{pump}/scores.csv")
            )

    def test_only_what_changed_is_done_again(self):
        def resumed(*more, **options):
            self.run_fleet(*more, **options)
            return self.json("andon-fleet/fleet.json")["resumed"]

        self.assertEqual(resumed(), 0)
        first = self.rows("andon-fleet/fleet.csv")
        self.assertEqual(resumed(), 3)
        self.assertEqual(self.rows("andon-fleet/fleet.csv"), first)
        (self.folder / "andon-fleet/assets/now/model.andon").unlink()
        (self.folder / "andon-fleet/assets/past/asset.json").write_text("{")
        self.assertEqual(resumed(), 1)
        (self.folder / "andon-fleet/assets/now/scores.csv").unlink()
        self.assertEqual(resumed(), 2)
        changed = PUMPS | {"past": PUMPS["past"][:-1]}
        self.assertEqual(resumed(pumps=changed), 2)
        self.assertEqual(resumed(pumps=changed | {"twin": PUMPS["well"]}), 2)  # all but the two that were planned on
        for option in (["--seed", 1], ["--false-alarm-rate", 0.02], ["--method", "pca"]):
            resumed()
            self.assertEqual(resumed(*option), 0)

    def test_a_rerun_repairs_damaged_files(self):
        self.run_fleet()
        models = {name: self.folder / f"andon-fleet/assets/{name}/model.andon" for name in ("now", "past")}
        whole = {name: model.read_bytes() for name, model in models.items()}
        models["now"].write_bytes(whole["now"][:-1] + bytes([whole["now"][-1] ^ 1]))
        models["past"].write_bytes(bytes(100))
        self.run_fleet()
        self.assertEqual({name: model.read_bytes() for name, model in models.items()}, whole)
        self.assertEqual(self.json("andon-fleet/fleet.json")["resumed"], 1)

    def test_the_default_folder_keeps_a_fleet_of_other_data(self):
        self.run_fleet()
        model = self.files("andon-fleet/assets/now")["model.andon"]
        self.run_fleet(pumps={"now": PUMPS["well"]})
        (kept,) = self.folder.glob("andon-fleet/earlier/*")
        self.assertEqual(self.files(kept / "assets/now")["model.andon"], model)
        self.andon("score", kept, self.table())

    def test_files_that_cannot_be_read_are_never_passed(self):
        run = ["run", "pumps", "--healthy", 400, "--fail-on-alarm", "--out", "pumps/results"]
        self.write("pumps/well.csv", PUMPS["well"], ["time", "flow", "power"])
        (self.folder / "pumps/README.md").write_text("Pumps")
        self.andon(*run)
        (self.folder / "pumps/fan.tdms").write_bytes(b"TDSm")
        self.assertIn("cannot say that all is well", self.andon(*run, code=3).stdout)
        self.assertEqual(self.ranking("pumps/results"), [("fan.tdms", "broken"), ("well", "clear")])
        (self.folder / "pumps/clips").mkdir()
        (self.folder / "pumps/clips/1.wav").write_bytes(b"RIFF")
        self.assertIn("2 files that Andon cannot read, such as 'clips/1.wav'", self.andon(*run, code=2).stderr)

    def test_an_asset_of_another_kind_imposes_nothing_on_the_others(self):
        untimed = [["", *row[1:]] for row in random.Random(0).sample(list(readings(5, 700)), 700)]
        self.run_fleet(pumps=PUMPS | {"untimed": untimed})
        self.assertEqual(self.json("andon-fleet/assets/untimed/run.json")["kind"], "table")
        self.assertEqual(self.ranking()[:2], [("now", "ongoing"), ("past", "found")])

    def test_a_number_is_the_same_name_with_a_decimal_zero(self):
        self.run_fleet(pumps={"101": PUMPS["now"], "1.10": PUMPS["well"]})
        self.andon("score", "andon-fleet", self.table({"101.0": PUMPS["now"], "1.1": PUMPS["well"]}))
        self.assertEqual(self.ranking("andon-scores"), [("101", "ongoing"), ("1.1", "broken"), ("1.10", "broken")])

    def test_a_killed_run_goes_on(self):
        pumps = {f"p{number}": list(readings(number)) for number in range(24)}
        process = self.start("run", self.table(pumps), "--group-by", "pump", "--healthy", 400, "--threads", 1)
        while process.poll() is None and len(list(self.folder.glob("andon-fleet/assets/*/report.html"))) < 3:
            time.sleep(0.002)
        process.send_signal(signal.SIGKILL)
        process.communicate()
        self.run_fleet(pumps=pumps)
        self.assertGreaterEqual(self.json("andon-fleet/fleet.json")["resumed"], 2)
        self.run_fleet("--out", "whole", pumps=pumps)
        self.assertEqual(self.rows("andon-fleet/fleet.csv"), self.rows("whole/fleet.csv"))
        self.assertEqual(list(self.folder.glob("andon-fleet/**/.andon-*")), [])

    def test_no_name_becomes_an_unsafe_path_or_a_formula(self):
        names = ["../../escape", "/etc/x", "..", "a/b", "a b", "=cmd|x", "泵 1", "x" * 5000, "<script>", "-rf"]
        self.run_fleet(
            "--method", "pca", "--out", "deep/run", pumps=dict.fromkeys(names, PUMPS["past"]) | {"": PUMPS["new"]}
        )
        folders = [row["folder"] for row in self.rows("deep/run/fleet.csv") if row["status"] != "broken"]
        models = {str(model.parent.relative_to(self.folder / "deep/run")) for model in self.folder.rglob("model.andon")}
        self.assertEqual((len(folders), set(folders)), (len(names), models))
        for folder in folders:
            self.assertRegex(folder, r"^assets/[\w-]{0,64}~[0-9a-f]{12}$")
        self.assertIn(("'=cmd|x", "found"), self.ranking("deep/run"))
        self.assertIn(("", "broken"), self.ranking("deep/run"))

    def test_new_rows_score_as_a_test_file_does(self):
        history = self.table(name="history.csv", part=slice(400))
        today = self.table(
            {"PAST ": PUMPS["past"], "now": PUMPS["now"], "other": PUMPS["now"]}, "today.csv", slice(400, None)
        )
        self.andon("run", history, "--test", today, "--group-by", "pump", "--out", "tested")
        self.andon("run", self.table(), "--healthy", 400, "--group-by", "pump", "--plan", "tested/assets/now/run.json")
        self.andon("score", "andon-fleet", today)
        reasons = {
            row["asset"]: row["summary"] for row in self.rows("andon-scores/fleet.csv") if row["status"] == "broken"
        }
        self.assertEqual(reasons, {"other": "The fleet has no model of it.", "well": "It has no rows in this data."})
        self.assertEqual(self.ranking("andon-scores")[:2], self.ranking("tested")[:2])
        self.assert_same_scores(
            self.rows("andon-scores/assets/past/scores.csv"), self.rows("tested/assets/past/scores.csv")
        )

    def test_each_asset_can_be_forecast_or_learn_a_target(self):
        for option, output in ((["--forecast", 5], "forecast.csv"), (["--target", "flow"], "predictions.csv")):
            self.andon("run", self.table(), "--group-by", "pump", "--top", 1, *option)
            self.assertTrue(self.rows(f"andon-fleet/assets/now/{output}"))
            self.assertIn(("now", "done"), self.ranking())
            self.assertIn("There are predictions for 3 of 4", self.json("andon-fleet/fleet.json")["summary"])

    def test_what_is_wrong_with_the_whole_fleet_is_an_error(self):
        self.run_fleet("--out", "fleet")
        self.write("pumps/a.csv", PUMPS["well"], ["time", "flow", "power"])
        for arguments, message in [
            (["run", "all.csv", "--group-by", "unit"], "no column 'unit' for --group-by"),
            (["run", "all.csv", "--group-by", "flow"], "and none has more than"),
            (["run", "all.csv", "--group-by", "pump", "--label", "x"], "no column 'x' for --label"),
            (["run", "all.csv", "--group-by", "pump", "--method", "knm"], "knm"),
            (["run", "pumps", "--group-by", "pump"], "is a folder"),
            (["run", "pumps", "--out", "pumps"], "also the folder for the results"),
            (["run", "fleet/fleet.csv", "--group-by", "asset", "--out", "fleet"], "could be lost"),
            (["score", "fleet", "all.csv", "--out", "fleet"], "holds a fleet's models"),
            (["run", "pumps/a.csv", "--out", "fleet"], "holds a fleet"),
            (["run", "pumps", "--out", "fleet/assets/now"], "holds a single run"),
            (["score", "pumps", "all.csv"], "without fleet.json"),
            (["score", "fleet/assets/now/model.andon", "all.csv", "--group-by", "pump"], "a model for each asset"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.andon(*arguments, code=2).stderr)
        self.assertFalse((self.folder / "andon-fleet").exists())

    def test_a_stored_fleet_gives_the_scores_that_it_gave(self):
        for stored in sorted(ROOT.glob("tests/formats/*/fleet")):
            self.andon("score", stored, stored / "today.csv")
            (row,) = self.rows("andon-scores/fleet.csv")
            self.assert_same_scores(
                self.rows(f"andon-scores/{row['folder']}/scores.csv"), self.rows(stored / "scores.csv")
            )
