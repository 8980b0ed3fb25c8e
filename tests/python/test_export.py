from plants import PackageTest, pump  # isort: skip

import json
import subprocess
import sys

from harness import BUILD, ROOT

HOSTILE = '"""); import os; )" \\ ??/ é\n# {task}'


class Export(PackageTest):
    def setUp(self):
        super().setUp()
        pump().assign(fault=0, note="x").to_csv(self.folder / 'the "pump".csv', index=False, sep=";", encoding="utf-16")
        options = ["--healthy", 600, "--label", "fault", "--ignore", "note,starts", "--encoding", "utf-16", "--seed", 5]
        self.andon("run", 'the "pump".csv', *options, "--false-alarm-rate", 0.002, "--task", HOSTILE)

    def execute(self, *command):
        done = subprocess.run(command, cwd=self.folder / "andon-export", capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def assert_reproduced(self, name="scores.csv"):
        self.assertEqual(self.files("again")[name], self.files("andon-run")[name])
        self.assertEqual(self.json("again/run.json")["task"], self.json("andon-run/run.json")["task"])

    def test_the_python_script_reproduces_the_scores(self):
        self.andon("export", "andon-run")
        self.execute(sys.executable, "rerun.py", "../again")
        self.assert_reproduced()
        self.assertLess(len(self.files("andon-export")["rerun.py"].splitlines()), 50)

    def test_the_cpp_program_builds_against_an_installation_and_reproduces_the_scores(self):
        self.andon("export", "andon-run/run.json", "--language", "C++")
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        self.execute(
            "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.folder / 'prefix'}", "-DCMAKE_CXX_FLAGS=-Wall -Werror"
        )
        self.execute("cmake", "--build", "build")
        self.execute("build/rerun", "../again")
        self.assert_reproduced()

    def test_other_tasks_are_reproduced(self):
        pump().to_csv(self.folder / "pump.csv", index=False)
        graph = ROOT / "tests/formats/1/graph"
        for arguments, output in [
            (["pump.csv"], "scores.csv"),
            (["pump.csv", "--test", "pump.csv", "--kind", "table"], "scores.csv"),
            (["pump.csv", "--target", "power", "--top", 2], "predictions.csv"),
            (["pump.csv", "--forecast", 5, "--top", 2], "forecast.csv"),
            ([graph / "nodes.csv", "--edges", graph / "edges.csv"], "scores.csv"),
        ]:
            with self.subTest(arguments):
                self.andon("run", *arguments)
                self.andon("export", "andon-run")
                self.execute(sys.executable, "rerun.py", "../again")
                self.assert_reproduced(output)
            (self.folder / "andon-export/rerun.py").unlink()

    def test_it_finds_the_input_from_elsewhere_and_refuses_an_asset_of_one_table(self):
        (self.folder / "elsewhere").mkdir()
        done = subprocess.run(
            [BUILD / "andon", "export", "../andon-run"], cwd=self.folder / "elsewhere", capture_output=True
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        pump().to_csv(self.folder / "pump.csv", index=False)
        self.andon("run", "pump.csv", "--group-by", "mode")
        self.assertIn("needs a file", self.andon("export", "andon-fleet/assets/auto", code=2).stderr)

    def test_changed_inputs_are_warned_of_and_an_edited_program_is_kept(self):
        self.andon("export", "andon-run")
        (self.folder / 'the "pump".csv').write_text("other")
        self.assertIn("has changed since the run", self.andon("export", "andon-run").stderr)
        (self.folder / "andon-export/rerun.py").write_text("mine")
        self.assertIn("is there already", self.andon("export", "andon-run", code=2).stderr)

    def test_a_record_cannot_put_code_into_the_program(self):
        record = self.json("andon-run/run.json")
        for change in ({"plan": [{"detector": 'knn)"; system("x'}]}, {"seed": "0); evil("}, {"options": {"data": 3}}):
            (self.folder / "bad.json").write_text(json.dumps(record | change))
            self.assertIn("bad.json", self.andon("export", "bad.json", code=2).stderr)
        (self.folder / "odd.json").write_text(json.dumps(record | {"options": record["options"] | {"evil()": 1}}))
        self.andon("export", "odd.json")
        self.assertNotIn(b"evil", self.files("andon-export")["rerun.py"])
