"""Write what follows from the program's own declarations: the estimators, the options' types and two references.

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
# PyOD's other parameters. They are taken so that a script runs, and those that would change its scores are warned of.
NEIGHBOURS = "algorithm leaf_size metric p metric_params"
NETWORK = """preprocessing epoch_num optimizer_name optimizer_params device verbose hidden_activation_name batch_norm
dropout_rate"""
PYOD_ONLY = {
    "abod": f"method {NEIGHBOURS}",
    "autoencoder": f"{NETWORK} hidden_neuron_list",
    "cblof": "clustering_estimator use_weights check_estimator",
    "deep_svdd": "n_features use_ae hidden_neurons optimizer epochs dropout_rate l2_regularizer preprocessing verbose",
    "feature_bagging": "base_estimator max_features bootstrap_features check_estimator combination verbose",
    "gmm": "covariance_type tol reg_covar max_iter n_init init_params",
    "iforest": "max_features bootstrap behaviour verbose",
    "knn": f"method radius {NEIGHBOURS}",
    "lof": f"{NEIGHBOURS} novelty",
    "lscp": "detector_list local_max_features n_bins",
    "mcd": "store_precision assume_centered",
    "ocsvm": "kernel degree coef0 tol shrinking cache_size verbose max_iter",
    "pca": "n_components n_selected_components copy whiten svd_solver tol weighted standardization",
    "suod": "base_estimators combination verbose",
    "vae": f"{NETWORK} beta capacity encoder_neuron_list decoder_neuron_list latent_dim output_activation_name",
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


def annotation(name: str, param: Method) -> str:
    if name in ("max_samples", "gamma"):
        return 'float | Literal["auto"]'
    return "int" if param["type"] == "integer" else "float"


def docstring(summary: str, params: dict[str, Method]) -> list[str]:
    if not params:
        return [wrapped(f'"""{summary}"""', 4)]
    lines = [
        wrapped(f"{name}: {own['doc']} From {span(own)}; as a rule {own['default']:g}.", 8, 4)
        for name, own in params.items()
    ]
    return [wrapped('"""' + summary, 4), "", "    Parameters:", *lines, '    """', ""]


def estimator(method: Method) -> str:
    params = {PYOD_NAMES.get(param["name"], param["name"]): param for param in method["params"]}
    names = [f'        "{name}": "{own["name"]}",' for name, own in params.items()]
    lines = [
        "@dataclass(kw_only=True, repr=False, eq=False)",
        f"class {class_name(method)}({BASES[method['kinds'][0]]}):",
        *docstring(method["summary"], params),
        *(f"    {name}: {annotation(name, own)} | None = None" for name, own in params.items()),
        *(f"    {name}: object = None" for name in PYOD_ONLY.get(method["name"], "").split()),
        "",
        f'    _method = "{method["name"]}"',
        *(f"    _most_samples = {own['max']}" for name, own in params.items() if name == "max_samples"),
        *(["    _catalogue_names = {", *names, "    }"] if params else ["    _catalogue_names = {}"]),
    ]
    return "\n".join(lines)


def detectors_module(methods: list[Method]) -> str:
    detectors = [method for method in methods if method["role"] == "detector"]
    names = sorted(["Auto", "Detector", *map(class_name, detectors)])
    head = f'''"""The catalogue's detectors, and the automatic loop, as estimators with PyOD's interface.

A parameter that is None is chosen as `andon run --method` chooses it. Those typed `object` are PyOD's alone.
"""

# Written by `make references`.
from dataclasses import dataclass
from typing import Literal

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
    }
    for name, form in (("docs/reference/options.md", "markdown"), ("python/andon/_option_types.py", "python")):
        texts[name] = subprocess.check_output([arguments.build / "andon_reference", form], text=True)
    for name, text in texts.items():
        if not arguments.check:
            (ROOT / name).write_text(text)
        elif (ROOT / name).read_text() != text:
            sys.exit(f"{name} is out of date. Run `make references`.")


if __name__ == "__main__":
    main()
