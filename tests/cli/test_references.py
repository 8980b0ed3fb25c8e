import re
import subprocess
import sys

from harness import BUILD, ROOT, CommandLineTest


class References(CommandLineTest):
    def test_the_generated_files_are_current(self):
        done = subprocess.run(
            [sys.executable, ROOT / "scripts/references.py", BUILD, "--check"], capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_shell_completes_commands_options_and_choices(self):
        def completions(line):
            script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _andon; echo "${COMPREPLY[*]}"'
            return subprocess.check_output(
                ["bash", "-c", script, "-", BUILD / "andon.bash", *line.split(" ")], text=True
            ).split()

        self.assertEqual(completions("andon s"), ["score", "serve"])
        self.assertEqual(completions("andon judge tr"), ["train"])
        self.assertEqual(completions("andon run score --gr"), ["--group-by"])
        self.assertEqual(completions("andon run x --kind s"), ["series"])
        self.assertEqual(completions("andon run "), [])

    def test_every_link_of_the_manual_leads_somewhere(self):
        def anchors(page):
            headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
            return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))
