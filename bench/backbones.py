"""Compare every layer of Andon's backbones with timm's and transformers', on the same weights."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from page import publish, table
from safetensors.torch import load_file, save_file
from transformers import Dinov2Model

TOOL = Path(__file__).resolve().parent.parent / "build/andon_backbone_layers"
TOLERANCE = 1e-3
Layers = Callable[[Any], list[Any]]  # from a batch of one image to each layer, as height by width by channels


def waves(width: int, height: int) -> Any:
    """tests/neural draws the same."""
    y, x, channel = np.mgrid[:height, :width, :3]
    return (0.5 + 0.5 * np.sin(0.002 * x * y + 0.1 * (x + 7 * channel))).astype(np.float32)


def batch_of(picture: Any) -> Any:
    standardised = (picture - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return torch.tensor(standardised, dtype=torch.float32).permute(2, 0, 1)[None]


def resnet(architecture: str, weights: str) -> Layers:
    model = timm.create_model(architecture).eval()
    model.load_state_dict(load_file(weights))
    return lambda batch: [
        stage[0].permute(1, 2, 0) for stage in model.forward_intermediates(batch, [1, 2, 3, 4], intermediates_only=True)
    ]


def dinov2() -> Layers:
    model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    return lambda batch: [
        tokens[0, 1:].reshape(batch.shape[2] // 14, batch.shape[3] // 14, -1)
        for tokens in model(batch, output_hidden_states=True).hidden_states[1:]
    ]


def random_weights(architecture: str, path: Path) -> str:
    """With the statistics of one batch, so that every branch counts and no layer grows large."""
    torch.manual_seed(0)
    model = timm.create_model(architecture, zero_init_last=False)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
            module.weight.uniform_(0.2, 0.6)
            module.bias.normal_(0, 0.2)
    model(batch_of(waves(320, 320)))
    save_file(model.state_dict(), path)
    return str(path)


def difference(name: str, weights: str, reference: Layers, unit: int, kernels: str) -> float:
    worst = 0.0
    for width, height in ((448, 448), (5 * unit, 3 * unit)):
        picture = waves(width, height)
        expected = reference(batch_of(picture))
        command = [str(part) for part in (TOOL, name, weights, width, height, len(expected), kernels)]
        ours = np.frombuffer(subprocess.check_output(command, input=picture.tobytes()), np.float32)
        worst = max(worst, float(np.abs(ours - np.concatenate([layer.numpy().ravel() for layer in expected])).max()))
    return worst


def main() -> None:
    torch.set_grad_enabled(False)
    rows, worst = [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name, repository, architecture in (
            ("dinov2_small", "facebook/dinov2-small", None),
            ("resnet18", "timm/resnet18.a1_in1k", "resnet18"),
            ("resnet50", "timm/resnet50.a1_in1k", "resnet50"),
            ("wide_resnet50", None, "wide_resnet50_2"),
        ):
            if repository:
                weights = hf_hub_download(repository, "model.safetensors")
            else:
                weights = random_weights(str(architecture), Path(folder) / name)
            reference, unit = (resnet(architecture, weights), 32) if architecture else (dinov2(), 14)
            differences = [difference(name, weights, reference, unit, kernels) for kernels in ("own", "torch")]
            rows.append([f"`{name}`", repository or "random", *(f"{value:.1e}" for value in differences)])
            worst = max(worst, *differences)
    publish("backbones", table(["Backbone", "Weights", "Processor's path", "GPU's path, on the processor"], rows), True)
    sys.exit(not worst <= TOLERANCE)


if __name__ == "__main__":
    main()
