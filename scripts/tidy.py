"""Run clang-tidy on every C++ source of a finished Ninja build, except those that passed with the same inputs.

The checks run on the build's batches, which parses shared headers once. The check for unused using-declarations looks
only at the main file, so a source that has such a declaration is also checked alone.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-22"
USING_DECLARATION = re.compile(r"^\s*using [\w:]+::\w+;", re.MULTILINE)
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "andon-tidy"


@dataclass
class Batch:
    """A file that the build compiles: one source, or a generated list of several."""

    file: Path
    flags: list[str]
    sources: list[Path]
    included: list[Path]


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def included_files(build: Path) -> dict[Path, list[Path]]:
    """Each compiled file with all that it includes, from Ninja's log of dependencies."""
    log = subprocess.run(["ninja", "-C", build, "-t", "deps"], check=True, capture_output=True, text=True).stdout
    resolve = cache(lambda name: (build / name).resolve())
    records = ([resolve(line.strip()) for line in record.splitlines()[1:]] for record in log.strip().split("\n\n"))
    return {files[0]: files for files in records if files}


def batches_of(build: Path) -> list[Batch]:
    includes, batches = included_files(build), []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        flags = [flag for flag in shlex.split(entry["command"].partition(" -o ")[0])[1:] if "ggc-" not in flag]
        listed = re.findall(r'^#include "(.+\.cpp)"', file.read_text(), re.MULTILINE)
        if sources := [Path(name).resolve() for name in listed] if file.is_relative_to(build) else [file]:
            batches.append(Batch(file, [*flags, "-w"], sources, includes[file]))
    return batches


def tidy(file: Path, flags: list[str]) -> bool:
    command: list[str | Path] = [TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", file, "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def passes(batch: Batch, version: str) -> bool:
    inputs = [version, digest(Path(__file__)), digest(ROOT / ".clang-tidy"), *batch.flags]
    inputs += [digest(path) for path in batch.included if path.suffix != ".cxx"]
    stamp = PASSED / hashlib.sha256("\n".join(inputs).replace(str(ROOT), "").encode()).hexdigest()
    if stamp.exists():
        return True
    alone = [source for source in batch.sources if USING_DECLARATION.search(source.read_text())]
    if not all([tidy(file, batch.flags) for file in {batch.file, *alone}]):
        return False
    stamp.touch()
    return True


def main() -> None:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([TIDY, "--version"], check=True, capture_output=True, text=True).stdout
    batches = sorted(batches_of(Path(sys.argv[1]).resolve()), key=lambda batch: -len(batch.sources))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda batch: passes(batch, version), batches))
    print(f"clang-tidy: {sum(results)} of {len(results)} batches are clean")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
