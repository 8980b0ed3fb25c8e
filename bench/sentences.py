"""Compare Andon's sentence embeddings with those of sentence-transformers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from page import publish
from public_sets import TASKS
from sentence_transformers import SentenceTransformer

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-3
AWKWARD = [
    "",
    "Kühlwasserpumpe: Öl 85 °C ± 2, İSTANBUL naïve façade",
    "冷却水泵 ポンプ 펌프 насос مضخة 🔧",
    "a\tb\u00a0c\u200bd\x07e — “quoted” $5^2 `x`",
    "x" * 150 + " pneumonoultramicroscopicsilicovolcanoconiosis",
    "the pump leaks, " * 200,
]


def main() -> None:
    texts = [*TASKS.values(), *AWKWARD, *filter(None, (ROOT / "README.md").read_text().splitlines())]
    expected = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu").encode(texts)
    printed = subprocess.check_output(ROOT / "build/andon_sentence_embeddings", input="\n".join([*texts, ""]).encode())
    worst = float(np.abs(np.frombuffer(printed, np.float32).reshape(expected.shape) - expected).max())
    words = f"On {len(texts)} texts, its embeddings differ from those of sentence-transformers by {worst:.0e} at most."
    publish("sentences", words, True)
    sys.exit(not worst <= TOLERANCE)


if __name__ == "__main__":
    main()
