"""`andon inspect` with no good images and no vision model."""

import json
import math
import shutil
import struct
from pathlib import Path
from typing import Any

import numpy as np
from scripted_inspector import InspectionTest

WIDTH = 64
WEIGHTS = ("--weights", "weights")
PIECES = ["▁", "▁a", "▁red", "▁spot", "▁grey", "▁plate", *"abcdefghijklmnopqrstuvwxyz"]


def write_siglip(folder: Path) -> None:
    """One random layer in each tower. It knows no defect, but gives like pictures like embeddings."""
    square, wide, narrow = (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)
    layers: dict[str, tuple[int, ...]] = {
        "text_model.final_layer_norm": (WIDTH,),
        "text_model.head": square,
        "vision_model.embeddings.patch_embedding": (WIDTH, 3, 16, 16),
        "vision_model.post_layernorm": (WIDTH,),
        "vision_model.head.attention.out_proj": square,
        "vision_model.head.layernorm": (WIDTH,),
        "vision_model.head.mlp.fc1": wide,
        "vision_model.head.mlp.fc2": narrow,
    }
    block = {"layer_norm1": (WIDTH,), "layer_norm2": (WIDTH,), "mlp.fc1": wide, "mlp.fc2": narrow}
    block |= {f"self_attn.{part}_proj": square for part in ("q", "k", "v", "out")}
    for tower in ("text", "vision"):
        layers |= {f"{tower}_model.encoder.layers.0.{name}": shape for name, shape in block.items()}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {
        "logit_scale": (1,),
        "text_model.embeddings.token_embedding.weight": (3 + len(PIECES), WIDTH),
        "text_model.embeddings.position_embedding.weight": (64, WIDTH),
        "vision_model.embeddings.position_embedding.weight": (196, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
    }
    random, header, data = np.random.default_rng(0), {}, b""
    for name, shape in shapes.items():
        values = random.normal(0, 1 / math.sqrt(math.prod(shape[1:])) if len(shape) > 1 else 0.02, shape)
        values += 3 if name == "logit_scale" else len(shape) == 1 and name.endswith(".weight")
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + 4 * values.size]}
        data += values.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    folder.mkdir(parents=True)
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)

    pieces = [(b"<pad>", 3), (b"</s>", 3), (b"<unk>", 2), *((piece.encode(), 1) for piece in PIECES)]
    fields = [b"\n%c%s\x15%s\x18%c" % (len(piece), piece, struct.pack("<f", -1), kind) for piece, kind in pieces]
    (folder / "spiece.model").write_bytes(b"".join(b"\n%c%s" % (len(field), field) for field in fields))


class ZeroShot(InspectionTest):
    def setUp(self) -> None:
        super().setUp()
        write_siglip(self.folder / "weights/siglip-base-patch16-224")

    def alone(self, *arguments: str) -> dict[str, Any]:
        self.latest = self.inspect(*arguments, *WEIGHTS, llm=None)
        return {image["id"]: image for image in self.latest["images"]}

    def batch(self) -> None:
        for number in range(12):
            self.plate(f"parts/good/{number}.png")
        self.plate("parts/spot/0.png", (0.7, 0.2), size=40)

    def test_what_stands_out_is_rejected_and_nothing_passes(self) -> None:
        self.batch()
        shutil.copy(self.folder / "parts/spot/0.png", self.folder / "parts/spot/copy.png")
        (self.folder / "parts/spot/broken.png").write_text("no image")
        images = self.alone("parts")
        spot, copy, broken = (images.pop(f"spot/{name}.png") for name in ("0", "copy", "broken"))
        self.assertEqual((spot["verdict"], copy["verdict"], copy["score"]), ("anomalous", "anomalous", spot["score"]))
        x, y, width, height = spot["boxes"][0]
        self.assertTrue(x < 300 < x + width and y < 100 < y + height)
        self.assertEqual((broken["verdict"], broken["score"]), ("needs_review", None))
        self.assertEqual({image["verdict"] for image in images.values()}, {"needs_review"})
        self.assertLess(max(image["score"] for image in images.values()), spot["score"])
        self.assertIn("passes none", self.latest["verdict"]["summary"])
        self.assertTrue((self.folder / self.out / "heatmaps/spot/0.png.png").exists())
        self.assertFalse((self.folder / self.out / "model.andon").exists())

    def test_a_batch_whose_parts_all_have_the_defect_does_not_pass(self) -> None:
        for number in range(6):
            self.plate(f"parts/{number}.png", (0.7, 0.2), size=40)
        for without in ([], ["--without", "templates"], ["--without", "cascade"]):
            self.assertNotIn("normal", [image["verdict"] for image in self.alone("parts", *without).values()])

    def test_no_name_or_folder_shapes_a_score(self) -> None:
        self.batch()
        labelled = self.alone("parts")
        (self.folder / "flat").mkdir()
        names = {name: f"{number * 5 % 13}.png" for number, name in enumerate(labelled)}
        for name, other in names.items():
            shutil.copy(self.folder / "parts" / name, self.folder / "flat" / other)
        flat = self.alone("flat", "--threads", "1")
        for name, other in names.items():
            self.assertAlmostEqual(labelled[name]["score"], flat[other]["score"], places=4)

    def test_a_score_joins_the_comparison_with_the_templates_by_fishers_method(self) -> None:
        self.batch()
        single = self.alone("parts", "--without", "cascade")
        batch = self.alone("parts")
        checked = 0
        for rank, name in enumerate(sorted(single, key=lambda name: single[name]["score"])[:10]):  # below the tail
            if batch[name]["verdict"] == "needs_review":
                product = 10 ** -batch[name]["detector_score"] * (1 - rank / len(single))
                self.assertAlmostEqual(10 ** -batch[name]["score"], product * (1 - math.log(product)), places=4)
                checked += 1
        self.assertGreaterEqual(checked, 9)

    def test_few_pictures_get_the_templates_alone(self) -> None:
        for number in range(4):
            self.plate(f"parts/{number}.png", shade=60 + 40 * number)
        few = self.alone("parts")
        (single,) = self.alone("parts/2.png").values()
        self.assertEqual((single["verdict"], single["decided_by"]), ("needs_review", "templates"))
        self.assertEqual(few["2.png"], single | {"id": "2.png"})
        self.assertEqual(len({image["score"] for image in few.values()}), 4)

    def test_candidates_and_examples_need_no_language_model(self) -> None:
        self.plate("earlier/red_spot/1.png", (0.3, 0.3), size=250)
        self.plate("earlier/dark/1.png", shade=40)
        self.plate("parts/red.png", (0.2, 0.3), size=240)
        self.plate("parts/dark.png", shade=50)
        images = self.alone("parts", "--examples", "earlier")
        self.assertIn('nearest example is "red spot"', images["red.png"]["reason"])
        self.assertIn('nearest example is "dark"', images["dark.png"]["reason"])

        scores = {}
        for bad, good in [("a red spot", "a grey plate"), ("a grey plate", "a red spot")]:
            (self.folder / "phrases.txt").write_text(f"[anomalous]\n{bad}\n[normal]\n{good}\n")
            (image,) = self.alone("parts/red.png", "--candidates", "phrases.txt").values()
            scores[bad] = image["score"]
        self.assertIn(f'nearest candidate is "{max(scores, key=scores.__getitem__)}"', image["reason"])
        self.assertGreater(max(scores.values()), min(scores.values()))

    def test_without_siglip_a_batch_is_still_compared(self) -> None:
        self.batch()
        self.assert_warned(self.inspect("parts", llm=None), "andon fetch siglip")
        self.assertEqual(self.verdicts()["spot/0.png"], "anomalous")
        for needs_it in (["parts/good/0.png"], ["parts", "--examples", "parts"]):
            self.assertIn("andon fetch siglip", self.inspect(*needs_it, llm=None, code=2))
        self.assertIn("nothing is left", self.inspect("parts", "--without", "templates,cascade", llm=None, code=2))

    def test_the_agent_retrieves_by_siglip_once_it_is_at_hand(self) -> None:
        self.plate("earlier/red_spot/1.png", (0.3, 0.3), size=250)
        self.plate("earlier/dark/1.png", shade=40)
        for query, shown in [("", "First: dark."), ("a red spot", 'found for "a red spot"')]:
            self.script["planner"] = [{"suspected": "", "guidance": "", "tool": {"name": "retrieval", "query": query}}]
            options = ("--examples", "earlier", "--without", "templates", *WEIGHTS)
            run = self.inspect(self.plate("a.png", shade=50), *options)
            self.assertEqual(run["llm"]["models"]["likeness"], "siglip")
            self.assertIn(shown, self.asked("reasoner")[0].data["second_image"])
