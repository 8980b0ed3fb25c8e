"""A pass means that the part was checked: three verdicts, known bad parts, the picture itself, and masks."""

import base64
import json
import shutil
from pathlib import Path

from image_harness import ImageTest
from line_harness import LineTest, of_type, until
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

CAUSES = {
    "black.png": "picture too dark",
    "blurred.png": "picture blurred",
    "dim.png": "picture too dark",
    "empty.png": "picture without a part",
    "glare.png": "picture with glare",
    "other.png": "picture of another product",
    "white.png": "picture with glare",
}


class SignOff(LineTest, ImageTest):
    def setUp(self) -> None:
        super().setUp()
        self.parts: Path = self.plates()
        self.good = self.parts / "train/good"
        for image in sorted(self.good.iterdir())[16:]:
            image.unlink()
        (self.folder / "today").mkdir()
        features = {"method": "filter_bank", "params": {"size": 160}}
        plan = {"features": features, "detector": {"method": "patch_neighbours"}}
        (self.folder / "plan.json").write_text(json.dumps(plan))
        with Image.open(self.parts / "test/good/031.bmp") as file:
            self.part = file.convert("RGB")

    def learn(self, *arguments: object) -> str:
        """Runs a quick plan, and gives the warnings."""
        return str(self.andon("run", *arguments, "--plan", "plan.json").stderr)

    def spoil(self) -> None:
        red, green, blue = self.part.split()
        for name, image in {
            "black.png": Image.new("RGB", self.part.size),
            "blurred.png": self.part.filter(ImageFilter.GaussianBlur(4)),
            "dim.png": ImageEnhance.Brightness(self.part).enhance(0.2),
            "empty.png": Image.new("RGB", self.part.size, self.part.getpixel((3, 3))),
            "glare.png": ImageEnhance.Brightness(self.part).enhance(2),
            "other.png": Image.merge("RGB", (red, green.point(lambda value: value // 2), blue.point(lambda _: 20))),
            "white.png": Image.new("RGB", self.part.size, "white"),
        }.items():
            image.save(self.folder / "today" / name)

    def column(self, name: str, out: str = "andon-run") -> dict[str, str]:
        return {row["id"]: row[name] for row in self.rows(f"{out}/scores.csv")}

    def test_trouble_with_the_picture_is_named_and_never_learnt(self) -> None:
        self.spoil()
        shutil.copy(self.folder / "today/black.png", self.good)
        shutil.copy(self.parts / "test/stain/042.bmp", self.good)
        shutil.copy(self.parts / "test/stain/042.bmp", self.folder / "today")
        errors = self.learn(self.good, "--test", "today", "--out", "fit")
        self.assertRegex(errors, "nothing is learnt from a picture too dark: 'black.png'")
        self.assertRegex(errors, "leaves them out: '042.bmp'")
        self.assertEqual(self.column("cause", "fit"), CAUSES | {"042.bmp": "local defect"})
        self.assertEqual(
            self.column("verdict", "fit"), dict.fromkeys(CAUSES, "needs_review") | {"042.bmp": "anomalous"}
        )
        self.assertIn("escapes are unknown", (self.folder / "fit/report.html").read_text("utf-8"))

        (self.folder / "today/cut.png").write_bytes(b"\x89PNG")
        lines = self.watched([], "today", "--once", "--asset", "camera")
        self.assertEqual(
            {line["id"]: line["verdict"] for line in of_type(lines, "score")},
            self.column("verdict", "fit") | {"cut.png": "needs_review"},
        )
        events = {event["cause"].split(":")[0]: event for event in of_type(lines, "event", kind="picture")}
        self.assertEqual(set(events), {*CAUSES.values(), "unreadable"})
        self.feedback("false-alarm", events["picture blurred"]["id"])
        again = self.watched([], "today", "--once", "--afresh", model="camera")
        self.assertEqual(of_type(again, "score"), of_type(lines, "score"))

        shutil.copy(self.folder / "today/black.png", self.folder / "today/dark.png")
        [dark] = of_type(self.watched([], "today", "--once", model="camera"), "event", item="dark.png")
        self.feedback("false-alarm", dark["id"])
        shutil.copy(self.folder / "today/black.png", self.folder / "today/still.png")
        self.assertTrue(of_type(self.watched([], "today", "--once", model="camera"), "event", item="still.png"))

    def test_known_bad_parts_set_the_limit_in_every_front_end(self) -> None:
        (self.folder / "bad").mkdir()
        faint = self.part.copy()
        ImageDraw.Draw(faint).point((60, 100), (150, 150, 150))
        faint.save(self.folder / "bad/faint.png")
        shutil.copy(self.parts / "test/stain/043.bmp", self.folder / "bad")
        self.learn(self.parts, "--out", "plain")
        errors = self.learn(self.parts, "--bad", "bad", "--out", "fit")
        self.assertRegex(errors, "among the known bad ones too.*'stain/043.bmp'")
        plain, run = self.json("plain/run.json"), self.json("fit/run.json")
        self.assertEqual(self.scores("fit"), self.scores("plain"))
        self.assertIsNone(plain["limits"]["escapes"])
        self.assertLess(run["limits"]["pass"], plain["limits"]["pass"])
        self.assertEqual(
            [self.column("verdict", out)["good/031.bmp"] for out in ("plain", "fit")], ["normal", "needs_review"]
        )
        self.assertAlmostEqual(run["limits"]["escapes"]["interval"][1], 1 - 0.025**0.5, delta=1e-6)
        self.assertRegex(
            (self.folder / "fit/report.html").read_text("utf-8"), "<h1>0 of 5 bad parts passed, and . of 10"
        )

        self.serve()
        self.add_model("camera")
        raw = {"Content-Type": "application/octet-stream"}
        reply = self.call("POST /api/models/camera/score", (self.folder / "bad/faint.png").read_bytes(), headers=raw)
        self.assertEqual((reply["scores"][0]["verdict"], reply["clear"]), ("needs_review", False))
        image = base64.b64encode((self.parts / "test/stain/042.bmp").read_bytes()).decode()
        inputs = [{"name": "image", "datatype": "BYTES", "shape": [1], "data": [image]}]
        outputs = {
            one["name"]: one["data"] for one in self.call("POST /v2/models/camera/infer", {"inputs": inputs})["outputs"]
        }
        self.assertEqual(outputs["verdict"], ["anomalous"])
        boxes = [row for row in self.rows("fit/defects.csv") if row["id"] == "stain/042.bmp"]
        self.assertEqual(outputs["defect_x"], [int(box["x"]) for box in boxes])

    def test_a_mask_and_a_least_defect_hide_only_what_they_name(self) -> None:
        mask = Image.new("L", self.part.size)
        ImageDraw.Draw(mask).rectangle((40, 90, 80, 130), 255)
        mask.save(self.good / "mask.png")
        for name, box in {
            "masked": (45, 95, 75, 125),
            "speck": (150, 110, 153, 113),
            "line": (145, 95, 146, 130),
        }.items():
            marked = self.part.copy()
            ImageDraw.Draw(marked).rectangle(box, "black")
            marked.save(self.folder / f"today/{name}.png")
        self.part.save(self.folder / "today/plain.png")
        self.learn(self.good, "--test", "today", "--mask", self.good / "mask.png", "--least-defect", 8)
        self.andon("score", "andon-run/model.andon", "today")
        self.assertEqual(self.rows("andon-scores/scores.csv"), self.rows("andon-run/scores.csv"))
        self.assertEqual(self.scores()["masked.png"], self.scores()["plain.png"])
        self.assertEqual([name for name, alarm in self.column("alarm").items() if alarm == "1"], ["line.png"])

    def test_a_variant_is_learnt_and_does_not_blunt_the_limits(self) -> None:
        (self.good / "brass").mkdir()
        for image in [*sorted(self.good.glob("*.bmp"))[:3], *self.parts.glob("test/*/0[34]0.bmp")]:
            with Image.open(image) as file:
                red, green, blue = file.split()
            folder = self.good / "brass" if image.parent == self.good else self.folder / "today"
            Image.merge("RGB", (red, green, blue.point(lambda value: value // 2))).save(folder / image.name)
            image.unlink()
        self.assertNotIn("leaves them out", self.learn(self.good, "--test", "today"))
        self.assertNotEqual(self.column("verdict")["030.bmp"], "anomalous")
        self.assertEqual(
            (self.column("verdict")["040.bmp"], self.column("cause")["040.bmp"]), ("anomalous", "local defect")
        )

    def test_label_folders_are_no_variants(self) -> None:
        labelled = self.parts / "test"
        for image in labelled.glob("*/*"):
            shutil.copy(image, self.folder / "today" / f"{image.parent.name}-{image.name}")

        def scores(folder: object) -> list[str]:
            self.learn(folder)
            return list(self.column("score").values())

        flat = scores("today")
        self.assertEqual(scores(labelled), flat)
        (labelled / "good").rename(labelled / "gold")  # so that they are variants, in the same order
        self.assertNotEqual(scores(labelled), flat)

    def test_a_batch_that_no_one_called_good_passes_no_part(self) -> None:
        for image in self.good.iterdir():
            with Image.open(image) as file:
                part = file.convert("RGB")
            ImageDraw.Draw(part).line(
                (0.4 * part.width, 0.4 * part.height, part.width / 2, part.height / 2), "black", 3
            )
            part.save(self.folder / "today" / image.name)
        said = self.andon("run", "today", "--plan", "plan.json", "--fail-on-alarm", code=3).stdout
        self.assertIn("a defect that many of them share", said)
        self.assertEqual(set(self.column("alarm").values()), {"1"})
        self.assertGreaterEqual(list(self.column("cause").values()).count("unsure"), 12)
        self.assertEqual(self.json("andon-run/run.json")["verdict"]["normal"], 0)
        said = self.andon("score", "andon-run/model.andon", "today", "--fail-on-alarm", code=3).stdout
        self.assertIn("a defect that many of them share", said)

        for named_good in (self.good, self.good.parent):
            self.learn(named_good)
            self.assertGreaterEqual(list(self.column("verdict").values()).count("normal"), 12)

    def test_a_larger_budget_adds_a_closer_look_and_keeps_the_plans(self) -> None:
        for image in sorted(self.good.iterdir())[5:]:
            image.unlink()
        for image in self.good.iterdir():
            with Image.open(image) as file:
                large = file.resize((760, 760))
            large.save(image)
        self.andon("run", self.good, "--test", self.good / "000.bmp", "--budget", 600)
        plans = self.json("andon-run/run.json")["plan"]
        self.assertEqual(
            [(plan["detector"]["method"], plan["features"]["params"]["size"]) for plan in plans],
            [("patch_neighbours", 256), ("composition", 256), ("patch_neighbours", 830)],
        )

    def test_a_frame_that_is_overwritten_is_reported(self) -> None:
        self.learn(self.good, "--test", self.good / "001.bmp", "--out", "fit")
        watch = self.watching("fit/model.andon", "today")
        frames = [image.read_bytes() for image in sorted(self.good.iterdir())]
        cause = "picture overwritten before it was read"

        def overwrite() -> list[dict[str, object]]:
            frames.append(frames.pop(0))
            (self.folder / "today/.next").write_bytes(frames[0])
            (self.folder / "today/.next").rename(self.folder / "today/frame.bmp")
            return list(of_type(watch.lines, "event", kind="picture", cause=cause))

        self.assertEqual(until(overwrite)[0]["item"], "frame.bmp")
        self.assertEqual(of_type(watch.lines, "score", cause=cause)[0]["verdict"], "needs_review")

    def test_bad_input_is_refused_by_name(self) -> None:
        self.part.resize((100, 100)).point(lambda value: 255 * (value > 128)).save(self.folder / "small.png")
        with Image.open(self.good / "003.bmp") as file:
            file.save(self.folder / "today/resaved.png")
        for options, words in (
            (("--mask", "small.png"), "small.png is 100 by 100.*224 by 224"),
            (("--bad", "today"), "'resaved.png'.*'good/003.bmp'"),
            (("--escape-rate", 0.1), "--escape-rate.*--bad"),
        ):
            self.assertRegex(self.andon("run", self.parts, *options, code=2).stderr, words)
        self.assertIn("--bad does not apply", self.andon("run", self.demo_log(), "--bad", "today", code=2).stderr)
