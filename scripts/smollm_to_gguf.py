"""Downloads SmolLM2 or SmolVLM and rewrites it for llama.cpp, whose packages come without their converter.

Usage: smollm_to_gguf.py REPOSITORY MODEL PROJECTOR. Only SmolVLM has a projector, which holds its image encoder.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import deserialize

FILES = ["*config.json", "tokenizer.json", "model.safetensors"]
VISION_PARTS = ("model.vision_model.", "model.connector.")
LEAST_WEIGHTS_IN_FOUR_BITS = 1e9  # a smaller model is quick enough in eight, and suffers more from four


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: Any, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | special
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def add_tensor(writer: Any, name: str, values: Any, bits: int = 8) -> None:
    """llama.cpp multiplies by matrices in a few bits, but adds and convolves in floats."""
    multiplies = values.ndim == 2 and "position" not in name
    kind = gguf.GGMLQuantizationType[f"Q{bits}_0" if multiplies else "F32"]
    writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)


def language_model(folder: Path, config: dict[str, Any], tensors: dict[str, Any]) -> Any:
    writer = gguf.GGUFWriter(None, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_width = config["hidden_size"] // config["num_attention_heads"]
    is_large = sum(values.size for values in tensors.values()) >= LEAST_WEIGHTS_IN_FOUR_BITS
    for name, values in tensors.items():
        # llama.cpp rotates neighbouring rows, not a head's halves.
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = values.reshape(-1, 2, head_width // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        bits = 4 if is_large and ".layers." in name else 8
        add_tensor(writer, names.get_name(name.replace("text_model.", ""), [".weight"]), values, bits)
    return writer


def projector(folder: Path, config: dict[str, Any], tensors: dict[str, Any]) -> Any:
    """The preprocessor's size is left out, so that llama.cpp encodes an image once and cuts no tiles."""
    vision = config["vision_config"]
    colours = json.loads((folder / "preprocessor_config.json").read_text())
    widths = [len(values) for name, values in tensors.items() if name.endswith("fc1.bias")]
    writer = gguf.GGUFWriter(None, "clip")
    writer.add_type(gguf.GGUFType.MMPROJ)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_image_mean(colours["image_mean"])
    writer.add_vision_image_std(colours["image_std"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_block_count(len(widths))
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(widths[0])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision.get("layer_norm_eps", 1e-6))
    writer.add_vision_use_gelu(True)
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, len(widths))
    for name, values in tensors.items():
        add_tensor(writer, names.get_name(name, [".weight", ".bias"]), values)
    return writer


def read_tensors(file: Path) -> dict[str, Any]:
    tensors = {}
    for name, tensor in sorted(deserialize(file.read_bytes())):
        values = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), gguf.GGMLQuantizationType[tensor["dtype"]])
        tensors[name] = values.reshape(tensor["shape"])
    return tensors


def save(writer: Any, file: Path) -> None:
    partial = file.with_suffix(".part")
    file.parent.mkdir(parents=True, exist_ok=True)
    writer.write_header_to_file(partial)
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(file)


def main(repository: str, model_file: Path, projector_file: Path) -> None:
    folder = Path(snapshot_download(repository, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_text())
    tensors = read_tensors(folder / "model.safetensors")
    vision = {name: tensors.pop(name) for name in list(tensors) if name.startswith(VISION_PARTS)}
    if vision:  # first, since the model's file marks the work as done
        save(projector(folder, config, vision), projector_file)
    save(language_model(folder, config.get("text_config", config), tensors), model_file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
