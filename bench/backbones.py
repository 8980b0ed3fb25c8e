"""Compare Andon's pretrained networks for images with timm's and transformers', on the same weights."""

import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from page import publish, table
from safetensors.torch import load_file, save_file
from transformers import Dinov2Model, SiglipConfig, SiglipModel, SiglipTokenizer

TOOL = Path(__file__).resolve().parent.parent / "build/andon_backbone_layers"
TOLERANCE = 1e-3
SIGLIP = "google/siglip-base-patch16-224"
# tests/neural/siglip_test.cpp has the same pieces, and the first two texts.
PIECES = ["▁", "▁a", "▁bent", "▁nut", "s", "é", "n", "u", "t"]
TEXTS = ["A BENT,\tnut's É 7?", "a nut " * 40, "", "...", "Écrou n° 12 – 螺母 ½ µm", "A well-made M8×1.25 screw."]  # noqa: RUF001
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
    """tests/neural/siglip_test.cpp generates the same, from andon::Random(0, the tensor's rank by name)."""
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


def generated_siglip(folder: Path) -> tuple[Any, Any]:
    """Small, with a vocabulary that is written as SentencePiece's protocol buffer."""
    entries = [("<pad>", 3), ("</s>", 3), ("<unk>", 2), *((piece, 1) for piece in PIECES)]
    fields = [
        b"\n%c%s\x15%s\x18%c" % (len(piece.encode()), piece.encode(), struct.pack("<f", -1), kind)
        for piece, kind in entries
    ]
    (folder / "spiece.model").write_bytes(b"".join(b"\n%c%s" % (len(field), field) for field in fields))
    tower = {"hidden_size": 128, "intermediate_size": 512, "num_attention_heads": 2, "num_hidden_layers": 2}
    model = SiglipModel(SiglipConfig(text_config=tower | {"vocab_size": len(entries)}, vision_config=tower)).eval()
    shapes = {name: value.shape for name, value in model.state_dict().items()}
    model.load_state_dict(generated_weights(shapes, folder / "model.safetensors"))
    return model, SiglipTokenizer(str(folder / "spiece.model"))


def gap(name: str, weights: str, picture: Any, expected: list[Any], kernels: str, texts: str = "") -> float:
    height, width, _ = picture.shape
    command = [str(part) for part in (TOOL, name, weights, width, height, len(expected), kernels)]
    ours = np.frombuffer(subprocess.check_output(command, input=picture.tobytes() + texts.encode()), np.float32)
    return float(np.abs(ours - np.concatenate([layer.numpy().ravel() for layer in expected])).max())


def difference(name: str, weights: str, reference: Layers, unit: int, kernels: str) -> float:
    pictures = (waves(448, 448), waves(5 * unit, 3 * unit))
    return max(gap(name, weights, picture, reference(batch_of(picture)), kernels) for picture in pictures)


def siglip_differences(folder: Path) -> Iterator[tuple[str, list[float]]]:
    """Also prints the values that tests/neural/siglip_test.cpp expects."""
    hf_hub_download(SIGLIP, "spiece.model")
    published = SiglipModel.from_pretrained(SIGLIP).eval(), SiglipTokenizer.from_pretrained(SIGLIP)
    picture, lines = waves(224, 224), "".join(text + "\n" for text in TEXTS)
    for source, weights, (model, tokenizer) in (
        (SIGLIP, hf_hub_download(SIGLIP, "model.safetensors"), published),
        ("random", str(folder / "model.safetensors"), generated_siglip(folder)),
    ):
        tokens = tokenizer(TEXTS, padding="max_length", max_length=64, truncation=True, return_tensors="pt").input_ids
        output = model(input_ids=tokens, pixel_values=torch.tensor(2 * picture - 1).permute(2, 0, 1)[None])
        expected = [*output.image_embeds, *output.text_embeds]
        for embedding in expected[:3]:
            print(source, [round(value, 6) for value in embedding[:120:20].tolist()], file=sys.stderr)
        print(source, "scale", model.logit_scale.exp().item(), file=sys.stderr)
        yield source, [gap("siglip", weights, picture, expected, kernels, lines) for kernels in ("own", "torch")]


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
        for source, differences in siglip_differences(Path(folder)):
            rows.append(["`siglip`", source, *(f"{value:.1e}" for value in differences)])
            worst = max(worst, *differences)
    publish("backbones", table(["Backbone", "Weights", "Processor's path", "GPU's path, on the processor"], rows), True)
    sys.exit(not worst <= TOLERANCE)


if __name__ == "__main__":
    main()
