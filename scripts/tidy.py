"""Run clang-tidy on every C++ source of a finished Ninja build, except those that passed with the same inputs."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "andon-tidy"


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def included_files(build: Path) -> dict[Path, list[Path]]:
    """Each compiled source with all that it includes, from Ninja's log of dependencies."""
    log = subprocess.run(["ninja", "-C", build, "-t", "deps"], check=True, capture_output=True, text=True).stdout
    resolve = cache(lambda name: (build / name).resolve())
    records = ([resolve(line.strip()) for line in record.splitlines()[1:]] for record in log.strip().split("\n\n"))
    return {files[0]: files for files in records if files}


def passes(build: Path, source: Path, inputs: list[str]) -> bool:
    stamp = PASSED / hashlib.sha256("\n".join(inputs).encode()).hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run([TIDY, "--quiet", "-p", build, source], capture_output=True, text=True)
    if done.returncode:
        print(done.stdout, done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([TIDY, "--version"], check=True, capture_output=True, text=True).stdout
    includes = included_files(build)
    jobs = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(build):
            command = entry["command"].replace(str(ROOT), "")
            jobs[source] = [version, command, digest(ROOT / ".clang-tidy"), *map(digest, includes[source])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: passes(build, source, jobs[source]), jobs))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
