"""Types the commands of docs/tutorial.md into one shell, and checks what the page says will happen."""

import os
import re
import signal
import subprocess
from contextlib import suppress

from harness import BUILD, ROOT
from line_harness import LineTest, until

PAGE = ROOT / "docs/tutorial.md"
STEP = re.compile(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
DONE = "The step is done."


class Tutorial(LineTest):
    def setUp(self):
        super().setUp()
        self.steps = STEP.findall(PAGE.read_text("utf-8"))
        (self.folder / "build").symlink_to(BUILD.resolve())
        self.terminal = self.folder / "terminal.txt"
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ANDON_")}
        self.shell = self.enterContext(
            subprocess.Popen(
                ["bash", "-eu"],
                cwd=self.folder,
                env=environment | {"HOME": str(self.folder)},
                stdin=subprocess.PIPE,
                stdout=self.enterContext(self.terminal.open("w")),
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
        )
        self.addCleanup(self.kill_shell_and_its_jobs)

    def kill_shell_and_its_jobs(self):
        with suppress(ProcessLookupError):
            os.killpg(self.shell.pid, signal.SIGKILL)

    def type(self, commands, shown=""):
        """Waits until the commands have printed each line of `shown`, in which ... stands for any text."""
        start = len(self.terminal.read_text())
        self.shell.stdin.write(f"{commands}\necho {DONE}\n")
        self.shell.stdin.flush()

        def missing():
            printed = self.terminal.read_text()[start:]
            self.assertIsNone(self.shell.poll(), printed)
            patterns = {line: ".*".join(map(re.escape, line.split("..."))) for line in [*shown.splitlines(), DONE]}
            return [line for line, pattern in patterns.items() if not re.search(f"^{pattern}$", printed, re.MULTILINE)]

        with suppress(AssertionError):
            until(lambda: not missing())
        self.assertEqual(missing(), [], self.terminal.read_text()[start:])

    def follow_page_through(self, words):
        """Runs the page's next steps, up to and including the one whose commands contain `words`."""
        commands = ""
        while words not in commands:
            commands, shown = self.steps.pop(0)
            # The usual port may belong to a real server.
            self.type(commands.replace("andon serve", "andon serve --port 0"), shown)

    def assert_board(self, time, light, *cases):
        """Checks the board once the watch has reached `time`. Each case is its name and its sensor."""
        until(lambda: self.call("GET /api/board")["assets"][0].get("last_time") == time)
        [asset] = self.call("GET /api/board")["assets"]
        self.assertEqual(asset["light"], light)
        self.assertEqual(tuple((case["name"], case["sensor_1"]) for case in asset["cases"]), cases)

    def test_the_commands_do_what_the_page_says(self):
        self.follow_page_through("andon run")
        self.assertIn("expected at this load", (self.folder / "andon-tutorial/pump/report.html").read_text())
        self.assertEqual(self.json("andon-tutorial/pump/run.json")["threshold"], 2)

        self.follow_page_through("andon serve")
        self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)", self.terminal.read_text())[1])
        token = (self.folder / "andon-tutorial/data/andon/line/token").read_text().strip()
        self.credential = {"Authorization": f"Bearer {token}"}
        self.assert_board("2024-03-07 23:59:00", "green")

        self.follow_page_through("2024-03-08")
        self.assert_board("2024-03-08 05:59:00", "red", (None, "Flow"))

        self.follow_page_through("andon feedback fault")
        self.assert_board("2024-03-08 05:59:00", "red", ("Blocked strainer", "Flow"))

        self.follow_page_through("2024-03-08")
        self.assert_board("2024-03-08 23:59:00", "green")

        self.follow_page_through("2024-03-09")
        self.assert_board("2024-03-09 17:59:00", "red", ("Blocked strainer", "Flow"))

        self.follow_page_through("kill")
        self.type("wait")
        self.assertEqual(self.steps, [])
