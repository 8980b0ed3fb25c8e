import json
import shutil
import struct
import zlib

from harness import ROOT, CommandLineTest
from image_harness import ImageTest
from PIL import Image


class WithoutTheModule(CommandLineTest):
    def test_images_say_what_is_missing_and_tables_run(self):
        self.environment["ANDON_NEURAL_MODULE"] = str(self.folder / "absent.so")
        (self.folder / "good").mkdir()
        (self.folder / "good/a.png").touch()
        self.assertRegex(self.andon("run", "good", code=2).stderr, "neural module.*Run `make`")
        self.assertFalse((self.folder / "andon-run").exists())
        self.andon("run", self.demo_log(), "--healthy", 2000)


class Images(ImageTest):
    def test_without_weights_it_warns_and_still_finds_and_boxes_defects(self):
        plates = self.plates()
        self.assertRegex(self.andon("run", plates).stderr, "filter_bank instead.*misses.*andon fetch")
        run = self.json("andon-run/run.json")
        self.assertEqual((run["kind"], run["metrics"]["faulty"], run["metrics"]["recall"]), ("image", 6, 1))
        self.assertLessEqual(run["metrics"]["false_alarm_rate"], 0.1)
        boxes = self.rows("andon-run/defects.csv")
        for image in [*plates.glob("test/scratch/*"), *plates.glob("test/stain/*")]:
            name = f"{image.parent.name}/{image.name}"
            box = next(row for row in boxes if row["id"] == name)
            with Image.open(plates / f"ground_truth/{image.parent.name}/{image.stem}_mask.bmp") as mask:
                left, top, right, bottom = mask.getbbox()
            self.assertAlmostEqual(int(box["x"]) + int(box["width"]) / 2, (left + right) / 2, delta=10)
            self.assertAlmostEqual(int(box["y"]) + int(box["height"]) / 2, (top + bottom) / 2, delta=10)
            with Image.open(self.folder / f"andon-run/heatmaps/{name}.png") as heat:
                self.assertEqual(heat.size, (224, 224))
                self.assertGreater(heat.getpixel(((left + right) // 2, (top + bottom) // 2)), 128)

    def test_one_answer_whatever_the_labels_batch_or_threads(self):
        plates = self.plates()
        self.andon("run", plates)
        (self.folder / "flat").mkdir()
        for image in plates.glob("test/*/*"):
            shutil.copy(image, self.folder / "flat")
        self.andon("run", plates / "train/good", "--test", "flat", "--out", "unlabelled", "--threads", 1)
        self.assertEqual(
            {name.split("/")[1]: score for name, score in self.scores().items()}, self.scores("unlabelled")
        )
        self.andon("score", "andon-run/model.andon", plates / "test", "--fail-on-alarm", code=3)
        for name in ("scores.csv", "defects.csv"):
            self.assertEqual(self.rows(f"andon-scores/{name}"), self.rows(f"andon-run/{name}"))
        self.andon("score", "andon-run/model.andon", "flat/041.bmp")
        self.assertEqual(self.scores("andon-scores"), {"041.bmp": self.scores()["scratch/041.bmp"]})
        self.assertEqual(set(self.files("andon-scores/heatmaps")), {".andon-heatmaps", "041.bmp.png"})

    def test_a_folder_alone_or_its_first_images_serve_as_good(self):
        plates = self.plates()
        for name in ("scratch/040.bmp", "stain/042.bmp"):
            shutil.copy(plates / "test" / name, plates / "train/good")
        for options, count in (((), 32), (("--healthy", 25), 7)):
            self.andon("run", plates / "train/good", *options)
            rows = self.rows("andon-run/scores.csv")
            self.assertEqual(len(rows), count)
            self.assertEqual([row["alarm"] for row in rows[-2:]], ["1", "1"])
            good = [row["verdict"] for row in rows[:-2]]
            self.assertLessEqual(good.count("anomalous"), 1)
            self.assertLessEqual(good.count("needs_review"), 3)  # about the two oddest, by design

    def test_bad_images_are_not_learnt_as_good_unnoticed(self):
        plates = self.plates()
        for image in plates.glob("train/good/*"):
            image.rename(plates / "train" / image.name)
        (plates / "train/good").rmdir()
        shutil.copy(plates / "test/scratch/040.bmp", plates / "train/slipped.bmp")
        self.assertRegex(self.andon("run", plates).stderr, "stand out from the others.*'slipped.bmp'")
        self.assertIn("scratch/040.bmp", self.scores())
        self.assertIn("outside the subfolder", self.andon("run", plates / "test", "--healthy", 12, code=2).stderr)

    def test_one_good_image_gives_a_rough_threshold(self):
        plates = self.plates()
        self.assertIn("rough", self.andon("run", plates / "train/good/000.bmp", "--test", plates / "test").stderr)
        self.assertGreater(self.json("andon-run/run.json")["metrics"]["auroc"], 0.7)
        self.assertIn("--test", self.andon("run", plates / "train/good/000.bmp", code=2).stderr)

    def test_every_way_of_saving_a_part_scores_alike(self):
        plates = self.plates()
        (self.folder / "today").mkdir()
        with Image.open(plates / "test/scratch/040.bmp") as file:
            grey = file.convert("L")
        turned, exif = grey.transpose(Image.Transpose.ROTATE_90), Image.Exif()
        exif[0x0112] = 6
        deep = Image.frombytes("I;16", grey.size, bytes(byte for value in grey.tobytes() for byte in (value, value)))
        for name, image, options in (
            *((f"{mode}.png", grey.convert(mode), {}) for mode in ("L", "LA", "P", "RGB", "RGBA")),
            *((f"{mode}.bmp", grey.convert(mode), {}) for mode in ("L", "RGB", "RGBA")),
            *((f"{mode}.TIF", grey.convert(mode), {"compression": "tiff_lzw"}) for mode in ("L", "LA", "RGB", "RGBA")),
            ("deep.png", deep, {}),
            ("deep.tiff", deep, {}),
            ("turned.png", turned, {"exif": exif}),
            ("turned.tiff", turned, {"exif": exif}),
            ("turned.jpg", turned, {"exif": exif, "quality": 100, "progressive": True}),
            ("misnamed.jpg", grey, {"format": "PNG"}),
            ("large.png", grey.resize((448, 448), Image.Resampling.LANCZOS), {}),
        ):
            image.save(self.folder / "today" / name, **options)
        for image in plates.glob("train/good/*"):
            with Image.open(image) as file:
                converted = file.convert("L")
            converted.save(image)
        self.andon("run", plates, "--test", "today")
        scores = self.scores()
        self.assertEqual(len(scores), 19)
        corners = {row["id"]: (int(row["x"]), int(row["y"])) for row in reversed(self.rows("andon-run/defects.csv"))}
        for name, score in scores.items():
            lossy = name in ("turned.jpg", "large.png")
            self.assertAlmostEqual(score, scores["L.png"], delta=score * (0.1 if lossy else 1e-3), msg=name)
            for ours, plain in zip(corners[name], corners["L.png"], strict=True):
                self.assertAlmostEqual(ours / (2 if name == "large.png" else 1), plain, delta=3, msg=name)

    def test_an_unreadable_image_is_named_and_never_passes(self):
        plates = self.plates()
        today = plates / "test/good"
        size = b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 0, 0, 0, 0)
        huge = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + size + struct.pack(">I", zlib.crc32(size)) + b"\0\0\0\x01IDATx"
        (today / "huge.png").write_bytes(huge)
        (today / "cut.bmp").write_bytes((today / "030.bmp").read_bytes()[:9000])
        (today / "=<b>.png").write_text("not an image")
        (today / "empty.jpg").touch()
        with Image.open(today / "030.bmp") as file:
            file.save(today / "hollow.jpg", quality=95)
        whole = (today / "hollow.jpg").read_bytes()
        (today / "hollow.jpg").write_bytes(whole[: len(whole) // 2] + whole[-2:])
        (today / "short.jpg").write_bytes(whole[: len(whole) // 2])
        (today / f"{'long' * 62}er.jpg").write_bytes(whole[:-2] + bytes(20) + whole[-2:])
        (today / "gone.png").symlink_to("nowhere")
        (plates / "train/good/bad.png").touch()
        done = self.andon("run", plates, "--test", today)
        failed = {row["id"]: row for row in self.rows("andon-run/scores.csv") if not row["score"]}
        self.assertEqual(
            set(failed), {"huge.png", "cut.bmp", "'=<b>.png", "empty.jpg", "gone.png", "hollow.jpg", "short.jpg"}
        )
        self.assertEqual({row["alarm"] for row in failed.values()}, {"1"})
        self.assertIn("160 million pixels", failed["huge.png"]["cause"])
        self.assertEqual(len(self.scores()), 11)
        for name in ("bad.png", "hollow.jpg", "cut.bmp", "empty.jpg", "gone.png"):
            self.assertIn(name, done.stderr)
        page = (self.folder / "andon-run/report.html").read_text("utf-8")
        self.assertNotIn("=<b>", page)
        self.assertNotIn('id="verdict" class="good"', page)

    def test_heat_maps_replace_only_their_own_kind(self):
        plates = self.plates()
        self.assertIn("--label", self.andon("run", plates, "--label", "x", code=2).stderr)
        self.andon("run", plates)
        self.andon("run", self.demo_log(), "--healthy", 2000)
        self.assertFalse({"heatmaps", "defects.csv"} & {path.name for path in (self.folder / "andon-run").iterdir()})
        (self.folder / "andon-run/heatmaps").mkdir()
        (self.folder / "andon-run/heatmaps/mine.png").touch()
        self.assertIn("in the way", self.andon("run", plates, code=2).stderr)
        self.assertEqual(set(self.files("andon-run/heatmaps")), {"mine.png"})

    def test_stored_models_give_the_scores_that_they_gave(self):
        for stored in sorted((ROOT / "tests/formats").glob("*/images")):
            self.andon("score", stored / "model.andon", stored / "test")
            self.assert_same_scores(self.rows("andon-scores/scores.csv"), self.rows(stored / "scores.csv"))
        self.assertTrue(self.scores("andon-scores"))

    def test_the_shared_cases_hold_without_weights(self):
        cases = sorted((ROOT.parent / "shared/cases").glob("image_*"))
        if not cases:
            self.skipTest("the shared cases are not beside the project")
        for case in cases:
            self.andon("run", case / "train", "--test", case / "test")
            top, scores = json.loads((case / "expect.json").read_text("utf-8"))["top"], self.scores()
            self.assertEqual(set(sorted(scores, key=scores.get)[-len(top) :]), set(top), case.name)
