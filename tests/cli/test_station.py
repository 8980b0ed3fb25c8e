"""A camera on the line: its station, the review of parts, retraining, and parts that lie any way round."""

import base64
import io
import json
import math
import shutil
import time
from random import Random

from image_harness import ImageTest
from line_harness import LineTest, of_type, until
from PIL import Image, ImageChops, ImageDraw

SIDE = 240


def bolt(number, mark=None):
    """A bolt at a random angle and place. Also gives where its mark lies, which is so far along it from its middle."""
    random = Random(number)
    degrees, shift = random.uniform(0, 360), (random.randint(-12, 12), random.randint(-12, 12))
    image = Image.new("L", (4 * SIDE, 4 * SIDE), 200)
    pen = ImageDraw.Draw(image)
    pen.rectangle((180, 440, 800, 520), 90)
    pen.rectangle((160, 390, 240, 570), 70)
    for x in range(520, 790, 36):
        pen.line((x, 440, x + 12, 520), 40, 10)
    if mark is not None:
        pen.ellipse((480 + 4 * mark - 24, 456, 480 + 4 * mark + 24, 504), 255)
    image = image.rotate(degrees, Image.BICUBIC, translate=(4 * shift[0], 4 * shift[1]), fillcolor=200).reduce(4)
    grain = Image.frombytes("L", image.size, bytes(value % 4 for value in random.randbytes(SIDE * SIDE)))
    along = (math.cos(math.radians(degrees)), -math.sin(math.radians(degrees)))
    return ImageChops.add(image, grain), [SIDE / 2 + shift[i] + (mark or 0) * along[i] for i in (0, 1)]


class Station(LineTest, ImageTest):
    def setUp(self):
        super().setUp()
        for name in ("good", "bad", "drop"):
            (self.folder / name).mkdir()
        for number in range(16):
            bolt(number)[0].save(self.folder / f"good/{number:02}.png")
        plan = {"features": {"method": "filter_bank", "params": {"size": 128}}, "detector": "patch_neighbours"}
        (self.folder / "plan.json").write_text(json.dumps(plan))

    def learn(self, *options):
        self.andon("run", "good", "--test", "drop", "--plan", "plan.json", "--out", "fit", *options)

    def test_a_part_is_turned_upright_and_its_defect_is_boxed_where_it_lies(self):
        places = {}
        for number in range(100, 106):
            image, places[f"{number}.png"] = bolt(number, mark=-30)
            image.save(self.folder / f"drop/{number}.png")
        beside = bolt(0)[0]
        ImageDraw.Draw(beside).ellipse((4, 4, 30, 30), 60)
        beside.save(self.folder / "drop/beside.png")
        whole = bolt(1)[0]
        whole.resize((SIDE + 20, SIDE + 20)).crop((10, 10, SIDE + 10, SIDE + 10)).save(self.folder / "drop/large.png")
        mask = Image.new("L", (SIDE, SIDE))
        mask.paste(255, (SIDE - 12, SIDE - 12, SIDE, SIDE))
        mask.save(self.folder / "mask.png")
        self.learn("--mask", "mask.png")
        self.assertTrue(self.json("fit/run.json")["profile"]["images"]["framed"])
        self.assertEqual({row["alarm"] for row in self.rows("fit/scores.csv")}, {"1"})
        hottest = {row["id"]: row for row in reversed(self.rows("fit/defects.csv"))}
        for name, (x, y) in places.items():
            left, top, width, height = (int(hottest[name][key]) for key in ("x", "y", "width", "height"))
            self.assertLess(math.hypot(left + width / 2 - x, top + height / 2 - y), 8, name)
        self.andon("score", "fit/model.andon", "drop")
        self.assertEqual(self.rows("andon-scores/scores.csv"), self.rows("fit/scores.csv"))

        self.andon("run", self.plates(), "--plan", "plan.json", "--out", "plain")
        self.assertFalse(self.json("plain/run.json")["profile"]["images"]["framed"])

    def test_the_station_shows_the_last_part_and_retrains_on_what_passed_or_was_reviewed(self):
        # A known bad part that looks good sends many good ones to review.
        bolt(200)[0].save(self.folder / "bad/unseen.png")
        for number in range(100, 140):
            bolt(number)[0].save(self.folder / f"drop/{number}.png")
        self.learn("--bad", "bad")
        verdicts = [row["verdict"] for row in self.rows("fit/scores.csv")]
        self.serve()
        self.add_model("camera")
        self.assertIsNone(self.call("GET /api/assets/camera/station")["last"])
        self.assertIn("needs 16", self.call("POST /api/models/camera/retrain", {})["reason"])

        watch = self.watching("camera", "drop")
        watch.scores(40)
        bolt(300, mark=-30)[0].save(self.folder / "drop/marked.png")
        station = until(lambda: len((own := self.call("GET /api/assets/camera/station"))["recent"]) == 41 and own)
        last = station["last"]
        self.assertEqual((last["item"], last["outcome"], station["checking"]), ("marked.png", "anomalous", True))
        self.assertEqual(last["defects"], watch.event(item="marked.png")["defects"])
        self.assertEqual(Image.open(io.BytesIO(base64.b64decode(last["jpeg"]))).format, "JPEG")
        self.assertEqual(station["counts"]["normal"], verdicts.count("normal"))
        self.assertEqual(station["waiting"], verdicts.count("needs_review"))
        self.assertGreater(station["waiting"], 0)
        awaiting = self.call("GET /api/assets/camera")["awaiting_answer"]
        watch.stop()
        self.assertFalse(self.call("GET /api/assets/camera/station")["checking"])

        self.feedback("fault", watch.event(item="marked.png")["id"])
        steps = []
        while queue := self.call("GET /api/assets/camera/station")["queue"]:
            steps.append(self.call(f"POST /api/events/{queue[0]['id']}/feedback", {"answer": "false_alarm"})["step"])
        self.assertEqual(len(steps), station["waiting"])
        self.assertEqual(self.call("GET /api/models/camera")["version"], 2)
        self.assertEqual(self.call("GET /api/assets/camera")["awaiting_answer"], awaiting - len(steps) - 1)

        retrained = self.feedback("retrain", "camera")
        self.assertTrue(retrained["promoted"], retrained)
        self.assertRegex(retrained["origin"], "Retrained on (3.|40) images")
        shutil.copy(self.folder / "bad/unseen.png", self.folder / "drop/unseen.png")
        shutil.copy(self.folder / "drop/marked.png", self.folder / "drop/again.png")
        later = of_type(self.watched([], "drop", "--once", model="camera"), "score")
        self.assertEqual({line["id"]: line["alarm"] for line in later}, {"unseen.png": 1, "again.png": 1})
        self.assertEqual(sum(self.call("GET /api/assets/camera/station")["counts"].values()), 43)

        waiting = self.call("GET /api/assets/camera/station")["waiting"]
        self.assertIn("also undoes 1 later retraining", self.feedback("undo", steps[0])["text"])
        versions = self.feedback("versions", "camera")["versions"]
        self.assertEqual(versions[-1]["sha256"], versions[1]["sha256"])
        self.assertEqual(self.call("GET /api/assets/camera/station")["waiting"], waiting + 1)

    def test_a_dismissal_does_not_teach_a_known_bad_part(self):
        for number in range(200, 212):
            bolt(number, mark=3 * number - 640)[0].save(self.folder / f"bad/{number}.png")
        worst = self.scored_worst_bad_part()
        with Image.open(worst) as image:
            image.save(self.folder / "drop/twin.bmp")
        event = of_type(self.watched([], "drop", "--once", "--asset", "camera"), "event", item="twin.bmp")[0]
        self.assertIn("too like a known bad part", self.andon("feedback", "false-alarm", event["id"]).stderr)
        shutil.copy(worst, self.folder / "drop")
        self.assertEqual(of_type(self.watched([], "drop", "--once", model="camera"), "score")[0]["alarm"], 1)

    def scored_worst_bad_part(self):
        self.andon("run", "good", "--test", "bad", "--bad", "bad", "--plan", "plan.json", "--out", "fit")
        scores = self.scores("fit")
        return self.folder / "bad" / max(scores, key=scores.get)

    def test_a_frozen_camera_a_removed_frame_and_a_video_raise_events(self):
        shutil.copy(self.folder / "good/00.png", self.folder / "drop/a.png")
        self.learn()
        shutil.copy(self.folder / "drop/a.png", self.folder / "drop/b.png")
        (self.folder / "drop/c.mp4").write_bytes(b"film")
        lines = self.watched([], "drop", "--once")
        self.assertEqual(
            [(line["id"], line["alarm"], line["cause"].split(":")[0]) for line in of_type(lines, "score")],
            [("a.png", 0, ""), ("b.png", 1, "picture the same as the last"), ("c.mp4", 1, "unreadable")],
        )
        watch = self.watching("fit/model.andon", "drop")

        def remove_too_soon():
            bolt(0)[0].save(self.folder / "drop/brief.tif")
            time.sleep(0.2)
            (self.folder / "drop/brief.tif").unlink()
            time.sleep(0.2)
            return of_type(watch.lines, "event", item="brief.tif", cause="picture overwritten before it was read")

        self.assertEqual(until(remove_too_soon)[0]["kind"], "picture")

    def test_a_mask_with_greys_is_refused_and_one_that_hides_the_part_is_named(self):
        shutil.copy(self.folder / "good/00.png", self.folder / "drop")
        painted = bolt(0)[0]
        painted.paste(255, (0, 0, 20, 20))
        painted.save(self.folder / "painted.png")
        bolt(0)[0].point(lambda value: 255 * (value < 190)).save(self.folder / "inverted.png")
        run = ("run", "good", "--test", "drop", "--plan", "plan.json", "--mask")
        self.assertIn("painted.png is not plain black and white", self.andon(*run, "painted.png", code=2).stderr)
        self.assertRegex(self.andon(*run, "inverted.png").stderr, "inverted.png hides (9.|100)%")

    def test_like_bad_parts_in_a_row_are_not_learnt_as_a_variant(self):
        for number in range(16, 27):
            bolt(number, mark=-30 if number >= 24 else None)[0].save(self.folder / f"good/{number}.png")
        bolt(300, mark=-30)[0].save(self.folder / "drop/marked.png")
        self.learn()
        self.assertEqual(self.rows("fit/scores.csv")[0]["verdict"], "anomalous")
