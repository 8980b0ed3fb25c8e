"""The folder in which watches, the server and feedback keep their state."""

import os
import shutil
import sqlite3
from contextlib import closing

from harness import ROOT
from line_harness import HEADER, LineTest, readings, until

FAULTY = readings(2000, 300, (0, 200, 230, -8))


def open_files(path):
    """Those that a user other than the owner can read."""
    if path.is_file():
        return [path.name] if path.stat().st_mode & 0o044 else []
    return [name for inner in path.iterdir() for name in open_files(inner)] if path.stat().st_mode & 0o011 else []


class State(LineTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.model, self.line = self.fit(), self.folder / "home/andon/line"

    def test_it_is_private_be_it_new_or_older_or_in_a_folder_of_the_users(self):
        self.assertEqual(open_files(self.folder / "home"), [])
        (self.folder / "own").mkdir()
        shutil.copytree(ROOT / "tests/formats/1/line", self.folder / "older")
        for state in ("new/nested/", "own", "older"):
            watch = self.watching(self.model, "--asset", "fan", "--state", state)
            watch.send([HEADER, *FAULTY])
            watch.scores(300)
            self.assertEqual(open_files(self.folder / state), [], state)
        self.assertEqual((self.folder / "own").stat().st_mode & 0o777, 0o755)

    def test_a_watch_outlasts_a_lock(self):
        watch = self.watching(self.model, "--asset", "pump")
        watch.send([HEADER, *FAULTY[:10]])
        watch.scores(10)
        with closing(sqlite3.connect(self.line / "line.sqlite", 60, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            watch.send(FAULTY[10:])
            self.await_log("has locked the database")
        until(lambda: self.feedback("events")["events"])
        watch.scores(300)

    def test_an_emptied_database_is_an_error(self):
        database = self.line / "line.sqlite"
        watch = self.watching(self.model, "--asset", "pump")
        watch.send([HEADER, *FAULTY[:10]])
        watch.scores(10)
        database.unlink()
        watch.send(FAULTY[10:])
        self.assertEqual(watch.process.wait(60), 1)
        self.await_log("was deleted, replaced or emptied")
        for _ in ("missing", "empty"):
            for command in (("feedback", "events"), ("watch", self.model, "--asset", "pump"), ("serve", "--port", 0)):
                self.assertIn("is empty or missing", self.andon(*command, code=2).stderr)
            database.touch()

    def test_a_damaged_model_file_is_not_restored(self):
        self.watched([HEADER, *FAULTY], "--asset", "pump")
        [first] = (self.line / "models").iterdir()
        self.feedback("fault", self.feedback("events")["events"][0]["id"])
        first.write_bytes(b"")
        self.andon("feedback", "restore", "pump", 1, code=2)
        self.assertEqual(self.feedback("versions", "pump")["version"], 2)
