"""Collects the experience that Andon ships with. It goes on where an earlier call stopped."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from plant_sets import plant_sets, planted_sets
from public_sets import LabelledSet, public_sets, without_history
from scenarios import generated_sets

ROOT = Path(__file__).resolve().parent.parent
PLANS = {
    "tabular": 64,
    "timeseries": 40,
    "plant": 40,
    "graph": 48,
    "generated": 20,
    "planted": 14,
    "alone": 16,
    "image": 10,
}


def sets_of(part: str, data: Path, work: Path) -> list[LabelledSet]:
    if part == "generated":
        return generated_sets(work)
    if part in ("plant", "planted"):
        return (plant_sets if part == "plant" else planted_sets)(data, work)
    return without_history(data) if part == "alone" else public_sets(data, part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data, with its folders tabular, timeseries and so on")
    parser.add_argument("--parts", nargs="+", choices=PLANS, default=list(PLANS))
    parser.add_argument("--andon", default=ROOT / "build/andon")
    parser.add_argument("--out", default=ROOT / "assets/judge/experience")
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            (work / "sets.json").write_text(json.dumps(sets_of(part, options.data, work)))
            command = ["judge", "collect", "--sets", work / "sets.json", "--plans", PLANS[part], "--out", options.out]
            subprocess.run([options.andon, *map(str, command)], check=True)


if __name__ == "__main__":
    main()
