"""Collects the experience that Andon ships with. It goes on where an earlier call stopped."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from public_sets import public_sets, without_history
from scenarios import generated_sets

ROOT = Path(__file__).resolve().parent.parent
PLANS = {"tabular": 64, "timeseries": 64, "graph": 48, "generated": 30, "alone": 16, "image": 10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has the folders tabular, timeseries, graph and image")
    parser.add_argument("--parts", nargs="+", choices=PLANS, default=list(PLANS))
    parser.add_argument("--andon", default=ROOT / "build/andon")
    parser.add_argument("--out", default=ROOT / "assets/judge/experience")
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            if part == "generated":
                sets = generated_sets(work)
            else:
                sets = without_history(options.data) if part == "alone" else public_sets(options.data, part)
            (work / "sets.json").write_text(json.dumps(sets))
            command = ["judge", "collect", "--sets", work / "sets.json", "--plans", PLANS[part], "--out", options.out]
            subprocess.run([options.andon, *map(str, command)], check=True)


if __name__ == "__main__":
    main()
