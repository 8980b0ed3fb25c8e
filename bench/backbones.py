"""Compare Andon's pretrained networks for images with timm's, transformers' and spandrel's, on the same weights."""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from page import publish, table
from safetensors.torch import load_file, save_file
from spandrel import ModelLoader  # type: ignore[import-not-found, unused-ignore]
from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection, Dinov2Model
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

TOOL = Path(__file__).resolve().parent.parent / "build/andon_backbone_layers"
TOLERANCE = 1e-3
SAMPLE_STEPS = {"clip": 73, "real_esrgan": 401}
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


def mixed(states: Any) -> Any:
    """SplitMix64's output."""
    bits = (states ^ (states >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)


def generated_weights(shapes: dict[str, tuple[int, ...]], path: Path) -> dict[str, Any]:
    """tests/neural/vision_test.cpp generates the same, from andon::Random(0, the tensor's rank by name)."""
    step = np.array([0x9E3779B97F4A7C15], np.uint64)
    tensors = {}
    for rank, (name, shape) in enumerate(sorted(shapes.items())):
        size = int(np.prod(shape))
        start = mixed(mixed(step) + rank + step)
        uniform = (mixed(start + step * np.arange(1, size + 1, dtype=np.uint64)) >> 11) * 2.0**-53
        centre = len(shape) == 1 and name.endswith(".weight")
        spread = 1 / np.sqrt(size / shape[0]) if len(shape) > 1 else 0.2
        upper_halves = (centre + spread * (2 * uniform - 1)).astype(np.float32).view(np.uint32) & 0xFFFF0000
        tensors[name] = torch.from_numpy(upper_halves.view(np.float32).reshape(shape))
    save_file(tensors, path)
    return tensors


def clip(path: Path, picture: Any) -> Any:
    model = CLIPVisionModelWithProjection(CLIPVisionConfig(hidden_act="gelu")).eval()
    model.load_state_dict(generated_weights({name: value.shape for name, value in model.state_dict().items()}, path))
    pixels = torch.tensor((picture - OPENAI_CLIP_MEAN) / OPENAI_CLIP_STD, dtype=torch.float32).permute(2, 0, 1)
    return torch.nn.functional.normalize(model(pixels[None]).image_embeds)[0]


def real_esrgan(path: Path, picture: Any, blocks: int) -> Any:
    layers = {"conv_first": (64, 3), "conv_last": (3, 64)}
    layers |= {f"conv_{name}": (64, 64) for name in ("body", "up1", "up2", "hr")}
    for block, dense, layer in itertools.product(range(blocks), (1, 2, 3), (1, 2, 3, 4, 5)):
        layers[f"body.{block}.rdb{dense}.conv{layer}"] = (64 if layer == 5 else 32, 32 + 32 * layer)
    shapes: dict[str, tuple[int, ...]] = {f"{name}.weight": (*shape, 3, 3) for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    model = ModelLoader().load_from_state_dict(generated_weights(shapes, path)).eval()
    return model(torch.tensor(picture).permute(2, 0, 1)[None])[0].permute(1, 2, 0)


def gap(name: str, weights: str, picture: Any, expected: list[Any], kernels: str) -> float:
    height, width, _ = picture.shape
    command = [str(part) for part in (TOOL, name, weights, width, height, len(expected), kernels)]
    ours = np.frombuffer(subprocess.check_output(command, input=picture.tobytes()), np.float32)
    return float(np.abs(ours - np.concatenate([layer.numpy().ravel() for layer in expected])).max())


def difference(name: str, weights: str, reference: Layers, unit: int, kernels: str) -> float:
    pictures = (waves(448, 448), waves(5 * unit, 3 * unit))
    return max(gap(name, weights, picture, reference(batch_of(picture)), kernels) for picture in pictures)


def generated_differences(path: Path) -> Iterator[tuple[str, str, list[float]]]:
    """Also prints the values that tests/neural/vision_test.cpp expects."""
    cases: list[tuple[str, str, Any, Callable[[Path, Any], Any]]] = [
        ("clip", "random", waves(224, 224), clip),
        ("real_esrgan", "random, 6 blocks", waves(13, 9), partial(real_esrgan, blocks=6)),
        ("real_esrgan", "random, 23 blocks", waves(13, 9), partial(real_esrgan, blocks=23)),
    ]
    for name, source, picture, reference in cases:
        expected = reference(path, picture).flatten()
        print(name, source, [round(value, 6) for value in expected[:: SAMPLE_STEPS[name]].tolist()], file=sys.stderr)
        yield name, source, [gap(name, str(path), picture, [expected], kernels) for kernels in ("own", "torch")]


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
        for name, source, differences in generated_differences(Path(folder) / "generated"):
            rows.append([f"`{name}`", source, *(f"{value:.1e}" for value in differences)])
            worst = max(worst, *differences)
    publish("backbones", table(["Backbone", "Weights", "Processor's path", "GPU's path, on the processor"], rows), True)
    sys.exit(not worst <= TOLERANCE)


if __name__ == "__main__":
    main()
