"""A stand-in for a vision model, which answers from the pixels it is sent. It tests control flow, never accuracy."""

import base64
import io
import zlib

import numpy as np
from image_harness import ImageTest
from PIL import Image
from scripted_service import Raw, ScriptedTest, usual_answer

SIDE = 400
LEAST_VISIBLE = 0.002  # the share of an image that red must cover; a spot covers less until it is zoomed
QUADRANTS = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)]
GOOD = {"reason": "An even surface.", "verdict": "normal", "defect": "", "chance": 10, "box": []}
BAD = {"reason": "A red spot.", "verdict": "anomalous", "defect": "red spot", "chance": 90, "box": []}
UNSURE = GOOD | {"reason": "Hard to tell.", "verdict": "uncertain", "chance": 50}


def images_in(request):
    parts = request.messages[0]
    data = [] if isinstance(parts, str) else [(p.get("source") or {}).get("data") or p["image_url"] for p in parts[:-1]]
    data = [(one["url"] if isinstance(one, dict) else one).split(",")[-1] for one in data]
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(one))).convert("RGB"), int) for one in data]


def red_share(image):
    return np.mean(image[..., 0] - image[..., 1] > 80)


def is_even_disc(image):
    inside = np.hypot(*(np.indices(image.shape[:2]) / len(image) - 0.5)) < 0.37
    return np.ptp(image[inside], axis=0).max() < 40


def bag_of_words(text):
    return np.bincount([zlib.crc32(word.strip(".,").encode()) % 64 for word in text.lower().split()], minlength=64)


def next_tool(request):
    """The heat map if it is offered, and else each quadrant in turn."""
    offered = request.schema["properties"].get("tool", {"properties": {"name": {"enum": []}}})["properties"]["name"]
    if "heat_map" in offered["enum"]:
        return {"name": "heat_map"}
    x, y = QUADRANTS[len(request.data.get("tools_used", [])) % 4]
    return {"name": "zoom", "x": x, "y": y, "size": 0.5}


def inspector(request):
    if request.purpose == "embeddings":
        data = [{"index": i, "embedding": bag_of_words(t).tolist()} for i, t in enumerate(request.body["input"])]
        return Raw(200, {"data": data[::-1], "usage": {"prompt_tokens": 5}})
    if request.purpose == "check":
        return usual_answer(request)
    images = images_in(request)
    if request.purpose == "colour":
        return {"colour": ["red", "green", "blue"][images[0].mean((0, 1)).argmax()]}
    if request.purpose == "trial":
        return GOOD if is_even_disc(images[0]) else BAD
    if request.purpose in ("planner", "reflector"):
        texts = dict.fromkeys(request.schema["required"], "Red spots.")
        return texts | {"guidance": f"Advice {len(request.data.get('verdicts', []))}.", "tool": next_tool(request)}
    if request.purpose == "reasoner":
        return BAD if max(map(red_share, images)) > LEAST_VISIBLE else GOOD
    if request.purpose == "rules":
        return {n: {"evidence": "It holds.", "answer": "pass", "confidence": 0.9} for n in request.data["rules"]}
    return {
        "candidates": {"anomalous": ["a red spot", "a grey plate with glare"], "normal": ["an even surface"]},
        "captioner": {"overall": "A grey plate.", "surface": "It has glare.", "hints": "Nothing else."},
        "reports": {"general": "They lean little.", "counterfactual": "Glare matches."},
        "relations": {"fit": [2, 3, 99], "conflict": [1]},
        "cues": {"cues": ["a bright corner"]},
        "note": {"note": "A bright corner is normal."},
    }[request.purpose]


class InspectionTest(ScriptedTest, ImageTest):
    usual_answer = staticmethod(inspector)

    def setUp(self):
        super().setUp()
        self.configure(rest=f'[endpoints.cheap]\nurl = "{self.url}/v1"\nmodel = "small"')

    def plate(self, name, spot=None, size=12, shade=120):
        """Grey and grainy, perhaps with a red spot whose top left corner is at these shares."""
        grain = np.random.default_rng(zlib.crc32(name.encode())).normal(shade, 3, (SIDE, SIDE, 1))
        pixels = (grain + np.linspace(-20, 20, SIDE)[:, None, None]).repeat(3, 2)
        if spot:
            x, y = (int(SIDE * share) for share in spot)
            pixels[y : y + size, x : x + size] = (230, 20, 20)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(self.folder / name)
        return name

    def inspect(self, *arguments, llm="local", code=0, out=None):
        """Its run.json, or its errors if it is to fail. Without `out` it starts afresh in a new folder."""
        self.requests.clear()
        self.out = out or f"out{len(list(self.folder.glob('out*')))}"
        models = ("--llm", llm, "--llm-embeddings", "local") if llm else ()
        done = self.andon("inspect", *arguments, "--class", "plate", *models, "--out", self.out, code=code)
        return done.stderr if code == 2 else self.json(f"{self.out}/run.json")

    def verdicts(self):
        return {row["id"]: row["verdict"] for row in self.rows(f"{self.out}/scores.csv")}

    def row(self):
        return self.rows(f"{self.out}/scores.csv")[0]
