"""Run clang-tidy on every C++ source of a finished Ninja build, except those that passed with the same inputs.

The build compiles sources in batches. Here each stands alone, which also shows that it includes what it needs.
"""

import hashlib
import json
import os
import re
import shlex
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


def sources_of(build: Path, compiled: Path) -> list[Path]:
    """The project's sources in a compiled file: itself, or those of a batch. A generated file has none."""
    if not compiled.is_relative_to(build):
        return [compiled]
    return [Path(name).resolve() for name in re.findall(r'^#include "(.+\.cpp)"', compiled.read_text(), re.MULTILINE)]


def passes(database: Path, source: Path, inputs: list[str]) -> bool:
    stamp = PASSED / hashlib.sha256("\n".join(inputs).encode()).hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run([TIDY, "--quiet", "-p", database, source], capture_output=True, text=True)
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
    commands = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiled = Path(entry["file"]).resolve()
        flags = entry["command"].partition(" -o ")[0]
        headers = [digest(path) for path in includes[compiled] if path.suffix not in (".cpp", ".cxx")]
        for source in sources_of(build, compiled):
            command = f"{flags} -c {shlex.quote(str(source))}"
            commands.append({"directory": entry["directory"], "file": str(source), "command": command})
            jobs[source] = [
                version,
                command.replace(str(ROOT), ""),
                digest(ROOT / ".clang-tidy"),
                digest(source),
                *headers,
            ]
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(commands))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: passes(database, source, jobs[source]), jobs))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
