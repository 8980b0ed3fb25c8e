"""Each package is installed outside the checkout, and does the main job there."""

import re
import shutil
import socket
import subprocess
import sys
import urllib.request
import zipfile

from harness import BUILD, MODULE, ROOT, CommandLineTest

# What every Linux has, by the manylinux standard.
SYSTEM_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|pthread|resolv|rt|z|gcc_s|stdc\+\+|expat))\.so")
FROM_PYTHON = """
import andon, andon.detectors
result = andon.run("log.csv", "A pump", healthy=2000, label="fault", out="from-python")
assert result.found and andon.detectors.IForest().fit(result.scores[:, None]).labels_.any()
"""


class Packages(CommandLineTest):
    def setUp(self):
        super().setUp()
        self.environment = {
            name: value for name, value in self.environment.items() if not name.startswith(("ANDON_", "PYTHON"))
        }
        self.job = ["run", self.demo_log(), "--healthy", "2000", "--label", "fault", "--task", "A pump"]
        self.andon(*self.job, "--out", "expected")

    def execute(self, *command, **variables):
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment | variables, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr)[-4000:])
        return done.stdout

    def assert_expected(self, out):
        self.assert_same_scores(self.rows(f"{out}/scores.csv"), self.rows("expected/scores.csv"))

    def assert_does_the_job(self, program):
        self.execute(program, *self.job, "--out", "found")
        self.assert_expected("found")

    def assert_has_the_module(self, program, **variables):
        self.execute(program, *self.job, "--method", "dlinear", "--budget", "2", "--out", "deep", **variables)

    def committed_copy(self):
        listing = subprocess.run(
            ["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True
        )
        if listing.returncode:
            self.skipTest("this is no git checkout")
        for name in (name for name in listing.stdout.split("\0") if (ROOT / name).is_file()):
            (self.folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.folder / "source" / name)
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Copy"],
        ):
            self.execute("git", "-C", "source", *arguments)
        return self.folder / "source"

    def test_pip_installs_from_git_and_the_wheel_made_of_that_carries_its_libraries(self):
        pip = ROOT / ".cache/packaging/bin/pip"
        self.execute(sys.executable, "-m", "venv", "--without-pip", "venv")
        install = [pip, "--python", "venv/bin/python", "install", "--no-compile", "--cache-dir", "cache"]
        commit = self.execute(
            "git", "-C", self.committed_copy(), "rev-parse", "HEAD"
        ).strip()  # so that pip keeps its wheel
        # With the checkout's own layout and compiler, ccache has nearly every object already.
        self.execute(*install, f"git+file://{self.folder}/source@{commit}", SKBUILD_BUILD_DIR="build", CXX="c++")
        shutil.rmtree(self.folder / "source")
        self.assert_does_the_job("venv/bin/andon")
        self.execute("venv/bin/python", "-c", FROM_PYTHON)
        self.assert_expected("from-python")

        self.execute(
            ROOT / "scripts/build-wheel", sys.executable, "dist", *self.folder.glob("cache/wheels/**/andon-*.whl")
        )
        (wheel,) = self.folder.glob("dist/andon-*manylinux*.whl")
        names = "\n".join(zipfile.ZipFile(wheel).namelist())
        for name in ("andon/py.typed", "andon/_core.pyi", "licenses/bundled/libcurl4"):
            self.assertIn(name, names)
        self.execute(*install, "--force-reinstall", "--no-deps", wheel)
        for binary in [
            *self.folder.glob("venv/lib/*/site-packages/andon/_core*.so"),
            *self.folder.glob("venv/lib/*/site-packages/andon.scripts/*"),
        ]:
            for name, path in re.findall(r"(\S+) => (\S+)", self.execute("ldd", binary)):
                self.assertTrue(path.startswith(str(self.folder)) or SYSTEM_LIBRARIES.match(name), path)
        self.assert_does_the_job("venv/bin/andon")
        self.execute("venv/bin/python", "-c", FROM_PYTHON)
        self.assert_expected("from-python")
        if MODULE.exists():
            self.assert_has_the_module("venv/bin/andon", ANDON_NEURAL_MODULE=str(MODULE))

    def test_the_debian_packages(self):
        if not shutil.which("dpkg-shlibdeps"):
            self.skipTest("this is not Debian")
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "deb")
        packages = sorted(self.folder.glob("deb/*.deb"))
        self.assertEqual([path.name.split("_")[0] for path in packages], ["andon-neural"] * MODULE.exists() + ["andon"])
        self.execute("apt-get", "install", "--simulate", "--no-install-recommends", *packages)
        self.assertNotIn("torch", self.execute("dpkg-deb", "--field", packages[-1], "Depends"))
        usr = self.folder / "root/usr"
        (self.folder / "root/var/lib/dpkg").mkdir(parents=True)
        forced = "--force-depends,not-root,bad-path,script-chrootless"
        self.execute(
            "dpkg", f"--root={usr.parent}", "--log=dpkg.log", forced, "--path-include=*", "--install", *packages
        )
        self.assert_does_the_job(usr / "bin/andon")
        if MODULE.exists():
            self.assert_has_the_module(usr / "bin/andon")
        self.assertIn(r"\-\-group\-by", self.execute("zcat", usr / "share/man/man1/andon.1.gz"))
        self.assertIn(
            "_andon", self.execute("bash", "-c", f"source {usr}/share/bash-completion/completions/andon; complete -p")
        )

        unit = (usr / "lib/systemd/system/andon.service").read_text()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = re.search("ExecStart=/usr(.*)", unit)[1].replace("$ANDON_OPTIONS", f"--port {port}")
        with subprocess.Popen((str(usr) + command).split(), env=self.environment, stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()
                self.assertEqual(
                    urllib.request.build_opener(urllib.request.ProxyHandler({}))
                    .open(f"http://127.0.0.1:{port}/")
                    .status,
                    200,
                )
            finally:
                server.terminate()

    def test_the_manuals_cpp_example_builds_against_the_cmake_package(self):
        page = (ROOT / "docs/cpp.md").read_text()
        for language, name in (("cpp", "main.cpp"), ("cmake", "CMakeLists.txt")):
            (self.folder / name).write_text(re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1])
        self.execute("cmake", "--install", BUILD, "--prefix", "prefix")
        self.execute(
            "cmake",
            "-B",
            "build",
            f"-DCMAKE_PREFIX_PATH={self.folder / 'prefix'}",
            "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
        )
        self.execute("cmake", "--build", "build")
        printed = self.execute("build/example")
        self.assertIn("Row 1 alarms on flow", printed)
        self.assertNotIn("Row 0", printed)
        self.assert_does_the_job("prefix/bin/andon")
        exported = self.execute("nm", "-DC", "--defined-only", "prefix/lib/libandon.so").splitlines()
        self.assertEqual([line for line in exported if "andon::v1::" not in line], [])
