"""Collecting experience, learning from it, and running with the result."""

import gzip
import json
import random
import shutil

from harness import ROOT, CommandLineTest
from image_harness import ImageTest

SHIPPED = ROOT / "assets/judge/experience"


def read_experience(file):
    return json.loads(gzip.decompress(file.read_bytes()))


class JudgeTest(CommandLineTest):
    def parts(self, name="parts.csv", seed=0):
        """Of 300 parts, ten of the last hundred break the link between two sizes."""
        draw = random.Random(seed)
        lines = ["length,width,mass,scrap"]
        for row in range(300):
            size, scrap = draw.gauss(0, 1), row >= 200 and row % 10 == 0
            lines.append(f"{size},{size + draw.gauss(0, 1 if scrap else 0.2)},{draw.gauss(0, 1)},{int(scrap)}")
        (self.folder / name).write_text("\n".join(lines))
        return (name, "--healthy", 200, "--label", "scrap")

    def collect(self, *options, code=0):
        return self.andon("judge", "collect", *self.parts(), "--name", "parts", "--out", "mine", *options, code=code)

    def own_experience(self):
        return sorted(self.folder.glob("home/andon/experience/*"))

    def some_shipped(self):
        (self.folder / "some").mkdir()
        for name in ("wine", "wbc", "breastw", "pima", "stamps"):
            shutil.copy(SHIPPED / f"{name}.json.gz", self.folder / "some")
        return ("--experience", "some")


class Choosing(CommandLineTest):
    def test_faults_that_resemble_each_other_alarm_where_no_rows_are_named_healthy(self):
        draw = random.Random(0)
        lines = ["a,b,c,d,fault"]
        for row in range(2000):
            size, is_faulty = draw.gauss(0, 1), row % 133 == 7
            sizes = (1, -0.3, 1, 1) if is_faulty else (size,) * 4
            lines.append(",".join(f"{draw.gauss(mean, 0.2):.3f}" for mean in sizes) + f",{int(is_faulty)}")
        (self.folder / "parts.csv").write_text("\n".join(lines))
        self.andon("run", "parts.csv", "--label", "fault")
        self.assertGreater(self.json("andon-run/run.json")["metrics"]["recall"], 0.9)


class Collecting(JudgeTest):
    def test_records_and_averages_are_what_a_run_reaches(self):
        self.collect("--plans", 12)
        saved = read_experience(self.folder / "mine/parts.json.gz")
        self.assertEqual(len(saved["records"]), 12)
        tried = [([saved["records"][index]], saved["records"][index]) for index in (0, 11)]
        tried += [([saved["records"][i] for i in mean["records"]], mean) for mean in saved["averages"][::60]]
        for members, expected in tried:
            (self.folder / "plan.json").write_text(json.dumps([member["plan"] for member in members]))
            self.andon("run", *self.parts(), "--plan", "plan.json")
            metrics = self.json("andon-run/run.json")["metrics"]
            for name in expected.keys() & metrics.keys():
                self.assertAlmostEqual(metrics[name], expected[name], delta=2e-3, msg=name)

    def test_averages_on_a_series_count_its_lasting_shifts_as_a_run_does(self):
        draw = random.Random(0)
        lines = ["load,flow,heat,fault"]
        load = 0
        for row in range(3000):
            load, is_faulty = 0.9 * load + draw.gauss(0, 1), row >= 2300
            lines.append(f"{load},{load + draw.gauss(0, 1)},{draw.gauss(0.7 * is_faulty, 1)},{int(is_faulty)}")
        (self.folder / "log.csv").write_text("\n".join(lines))
        data = ("log.csv", "--healthy", 1500, "--label", "fault", "--kind", "series")
        self.andon("judge", "collect", *data, "--name", "log", "--out", "mine", "--plans", 1)
        saved = read_experience(self.folder / "mine/log.json.gz")
        mean = min(saved["averages"], key=lambda mean: mean["auroc"])
        (self.folder / "plan.json").write_text(json.dumps([saved["records"][i]["plan"] for i in mean["records"]]))
        self.andon("run", *data, "--plan", "plan.json")
        self.assertAlmostEqual(self.json("andon-run/run.json")["metrics"]["auroc"], mean["auroc"], delta=0.01)

    def test_it_goes_on_where_it_stopped_and_keeps_other_data_apart(self):
        self.assertIn("11 records, 11 new", self.collect("--plans", 11, "--group", "lathe", "--task", "Pins").stdout)
        self.assertIn("14 records, 3 new", self.collect("--plans", 14, "--task", "Pins").stdout)
        self.assertEqual(read_experience(self.folder / "mine/parts.json.gz")["group"], "lathe")
        before = self.files("mine")
        self.assertIn("the task 'Pins'", self.collect(code=2).stderr)
        self.assertIn("another seed", self.collect("--seed", 1, code=2).stderr)
        self.assertEqual(self.files("mine"), before)

    def test_it_needs_both_classes_and_a_plain_name(self):
        name, *_ = self.parts()
        self.assertIn("--label", self.andon("judge", "collect", name, code=2).stderr)
        self.assertIn("slash", self.andon("judge", "collect", *self.parts(), "--name", "../up", code=2).stderr)

    def test_a_list_of_sets_names_its_mistake(self):
        self.parts()
        entry = {"data": "parts.csv", "healthy": 200, "label": "scrap", "name": "a", "group": "line 1"}
        (self.folder / "sets.json").write_text(json.dumps([entry]))
        self.andon("judge", "collect", "--sets", "sets.json", "--plans", 1)
        self.assertEqual(read_experience(self.own_experience()[0])["group"], "line 1")
        (self.folder / "sets.json").write_text(json.dumps([entry, entry | {"lable": "x"}]))
        self.assertIn("set 2: 'lable'", self.andon("judge", "collect", "--sets", "sets.json", code=2).stderr)

    def test_a_damaged_file_is_refused_by_name_and_left(self):
        self.collect("--plans", 1)
        file = self.folder / "mine/parts.json.gz"
        whole = read_experience(file)
        wrong = [whole | {"records": [whole["records"][0] | {"auroc": 7}] * 10}, whole | {"candidates": 99}, []]
        for damaged in (file.read_bytes()[:-9], b"", *(gzip.compress(json.dumps(text).encode()) for text in wrong)):
            file.write_bytes(damaged)
            for done in (self.collect(code=2), self.andon("judge", "eval", "--experience", "mine", code=2)):
                self.assertIn("parts.json.gz is damaged", done.stderr)
            self.assertEqual(file.read_bytes(), damaged)

    def test_records_of_a_method_that_is_gone_are_skipped_and_kept(self):
        self.collect("--plans", 11)
        file = self.folder / "mine/parts.json.gz"
        saved = read_experience(file)
        saved["records"][1]["plan"]["detector"] = {"method": "crystal_ball"}
        file.write_bytes(gzip.compress(json.dumps(saved).encode()))
        done = self.andon("judge", "train", "--experience", "mine", "--out", "my.judge")
        self.assertRegex(done.stderr, "parts.json.gz: skipped 1 record .*'crystal_ball'")
        self.assertIn("10 records", done.stdout)
        self.collect("--plans", 11)
        self.assertIn("crystal_ball", str(read_experience(file)))


class Learning(JudgeTest):
    def test_a_labelled_run_is_recorded_once_and_changes_no_later_result(self):
        self.andon("run", *self.parts(), "--no-memory", "--out", "first")
        self.andon("run", *self.parts()[:3], "--ignore", "scrap")
        self.assertEqual(self.own_experience(), [])
        for _ in range(2):
            self.andon("run", *self.parts())
        [file] = self.own_experience()
        run = self.json("andon-run/run.json")
        self.assertEqual([record["plan"] for record in read_experience(file)["records"]], run["plan"])
        self.assertEqual(run["candidates"], self.json("first/run.json")["candidates"])
        self.assertIn("±", (self.folder / "andon-run/report.html").read_text())

        file.write_bytes(b"damaged")
        self.assertIn(file.name, self.andon("run", *self.parts()).stderr)
        self.assertEqual(file.read_bytes(), b"damaged")

    def test_a_better_judge_takes_over_until_it_is_deleted(self):
        def judge(*options):
            self.andon("run", *self.parts(), *options)
            return self.json("andon-run/run.json")["agents"]["improve"]["name"]

        shipped = judge("--no-memory")
        self.assertIn("already learnt", self.andon("judge", "train").stdout)
        for seed in range(4):
            self.andon("judge", "collect", *self.parts(seed=seed), "--plans", 1)
        for file in self.own_experience():  # on this line, the last candidate alone is any good
            saved = read_experience(file)
            for record in saved["records"] + saved["averages"]:
                record["auroc"] = 1 if record is saved["records"][-1] else 0.5
            file.write_bytes(gzip.compress(json.dumps(saved).encode()))
        self.assertEqual(judge(), shipped)
        self.assertIn("replaces", self.andon("judge", "train", "--experience", file.parent).stdout)
        self.assertNotEqual(judge(), shipped)
        self.assertEqual(self.json("andon-run/run.json")["plan"], [saved["records"][-1]["plan"]])
        self.assertEqual(judge("--no-memory"), shipped)

        own = self.folder / "home/andon/profile.judge"
        own.write_bytes(own.read_bytes()[:-1])
        self.assertIn(f"{own} is damaged", self.andon("run", *self.parts(), code=2).stderr)
        self.assertIn(f"{own} is damaged", self.andon("judge", "train", code=2).stderr)
        own.unlink()
        self.assertEqual(judge(), shipped)

    def test_a_run_without_a_limit_leaves_experience_that_opens(self):
        self.andon("run", *self.parts(), "--budget", "inf")
        self.assertIn(
            "1 set", self.andon("judge", "train", "--experience", "home/andon/experience", "--out", "j").stdout
        )

    def test_train_overwrites_nothing_but_a_judge(self):
        name, *_ = self.parts()
        done = self.andon("judge", "train", *self.some_shipped(), "--out", name, code=2)
        self.assertIn("not a judge", done.stderr)
        self.assertIn("length", (self.folder / name).read_text())

    def test_eval_is_the_same_on_any_number_of_threads(self):
        command = ("judge", "eval", "--judge", "profile", *self.some_shipped())
        printed = self.andon(*command, "--json", "--threads", 1).stdout
        self.assertEqual(self.andon(*command, "--json", "--threads", 3).stdout, printed)
        tables = json.loads(printed)["sections"]["tables"]
        self.assertEqual((tables["sets"], tables["groups"]), (5, 4))
        self.assertIn(f"{tables['contenders']['random candidate']['auroc']:.4f}", self.andon(*command).stdout)
        self.assertIn("'pima'", self.andon(*command, "puma", code=2).stderr)


class Semantic(JudgeTest, ImageTest):
    def test_it_says_how_to_get_its_weights(self):
        done = self.andon("run", *self.parts(), "--judge", "semantic", "--task", "Parts", code=2)
        self.assertRegex(done.stderr, "all-MiniLM-L6-v2.*andon fetch")
        self.assertIn("left out", self.andon("judge", "eval", *self.some_shipped()).stderr)

    def test_it_ranks_plans_and_rates_any_text(self):
        self.fetch("semantic")
        self.environment["ANDON_WEIGHTS"] = str(self.folder / "weights")
        for judge in ("Semantic", *(ROOT / "tests/formats").glob("*/judge/semantic.judge")):
            self.andon("run", *self.parts(), "--judge", judge, "--task", "Turned parts; find scrap", "--top", 1)
            candidates = self.json("andon-run/run.json")["candidates"]
            self.assertEqual(max(candidates, key=lambda candidate: candidate["utility"])["chosen"], True)
        lines = self.andon("judge", "rate", "A normalising flow", "Toss a coin", "--task", "Pumps").stdout.splitlines()
        self.assertEqual(len({float(line.split()[0]) for line in lines}), 2)
