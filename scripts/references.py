"""Write what follows from the program's own declarations: the estimators, and the manual's two references.

With --check, only say whether they are current.
"""

import argparse
import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Method = dict[str, Any]

SPELLINGS = """ABOD AutoEncoder CBLOF COPOD CUSUM DeepSVDD DLinear DynamicPCA ECOD EWMA ExtendedIForest FEDformer GMM
HBOS IForest INNE ITransformer KNN LOF LSCP MCD OCSVM PaDiM PatchCore PatchTST PCA ResidualEWMA SUOD TimeMixer TimesNet
TimeXer VAE VAR WindowKNN""".split()  # noqa: SIM905

# Where PyOD has a parameter that means the same, the estimator takes PyOD's name.
PYOD_NAMES = {
    "k": "n_neighbors",
    "trees": "n_estimators",
    "estimators": "n_estimators",
    "samples": "max_samples",
    "clusters": "n_clusters",
    "bins": "n_bins",
    "tolerance": "tol",
    "support": "support_fraction",
    "components": "n_components",
    "region": "local_region_size",
    "batch": "batch_size",
    "rate": "lr",
}
BASES = {"table": "Detector", "series": "SeriesDetector", "graph": "GraphDetector", "image": "ImageDetector"}
ROLES = {
    "prepare": "Preparation",
    "features": "Features",
    "detector": "Detectors",
    "smoothing": "Smoothing",
    "predictor": "Predictors",
    "forecaster": "Forecasters",
}


def class_name(method: Method) -> str:
    joined = str(method["name"]).title().replace("_", "")
    return next((name for name in SPELLINGS if name.lower() == joined.lower()), joined)


def wrapped(text: str, indent: int, hanging: int = 0) -> str:
    return textwrap.fill(text, 116, initial_indent=" " * indent, subsequent_indent=" " * (indent + hanging))


def span(param: Method) -> str:
    return f"{param['min']:g} to {param['max']:g}".replace("1e+06", "1000000")


def estimator(method: Method) -> str:
    params = {PYOD_NAMES.get(param["name"], param["name"]): param for param in method["params"]}
    lines = [
        "@dataclass(kw_only=True, repr=False, eq=False)",
        f"class {class_name(method)}({BASES[method['kinds'][0]]}):",
        wrapped('"""' + method["summary"], 4),
        "",
        "    Parameters:",
        *(
            wrapped(f"{name}: {own['doc']} From {span(own)}; as a rule {own['default']:g}.", 8, 4)
            for name, own in params.items()
        ),
        '    """',
        "",
        *(
            f"    {name}: {'int' if own['type'] == 'integer' else 'float'} | None = None"
            for name, own in params.items()
        ),
        "",
        f'    _method = "{method["name"]}"',
        "    _catalogue_names = {",
        *(f'        "{name}": "{own["name"]}",' for name, own in params.items()),
        "    }",
    ]
    return "\n".join(lines)


def detectors_module(methods: list[Method]) -> str:
    detectors = [method for method in methods if method["role"] == "detector"]
    names = sorted(["Auto", "Detector", *map(class_name, detectors)])
    head = f'''"""The catalogue's detectors, and the automatic loop, as estimators with PyOD's interface.

A parameter that is None is chosen as `andon run --method` chooses it.
"""

# Written by `make references`.
from dataclasses import dataclass

from andon._estimator import Auto, Detector, GraphDetector, ImageDetector, SeriesDetector

__all__ = [
{"".join(f'    "{name}",' + chr(10) for name in names)}]'''
    return "\n\n\n".join([head, *map(estimator, detectors)]) + "\n"


def catalogue_page(methods: list[Method]) -> str:
    lines = [
        "# Every method and parameter",
        "",
        "<!-- Written by `make references`. -->",
        "`andon methods NAME` prints the same. [Methods](../methods.md) says how they work together.",
    ]
    for role, title in ROLES.items():
        lines += ["", f"## {title}"]
        for method in (method for method in methods if method["role"] == role):
            facts = [f"Kinds: {', '.join(method['kinds'])}."]
            if method["aliases"]:
                facts.append(f"Also called {', '.join(f'`{alias}`' for alias in method['aliases'])}.")
            if role == "detector":
                facts.append(f"In Python, `{class_name(method)}`.")
            lines += ["", f"### {method['name']}", "", method["summary"], " ".join(facts)]
            if method["params"]:
                lines += ["", "| Parameter | Default | Range | Meaning |", "|---|---|---|---|"]
            lines += [
                f"| `{own['name']}` | {own['default']:g} | {span(own)} | {own['doc']} |" for own in method["params"]
            ]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    methods = json.loads(subprocess.check_output([arguments.build / "andon", "methods", "--json"]))
    texts = {
        "python/andon/detectors.py": detectors_module(methods),
        "docs/reference/catalogue.md": catalogue_page(methods),
        "docs/reference/options.md": subprocess.check_output(
            [arguments.build / "andon_reference", "markdown"], text=True
        ),
    }
    for name, text in texts.items():
        if not arguments.check:
            (ROOT / name).write_text(text)
        elif (ROOT / name).read_text() != text:
            sys.exit(f"{name} is out of date. Run `make references`.")


if __name__ == "__main__":
    main()
