from scripted_inspector import BAD, GOOD, InspectionTest, images_in, inspector, red_share
from scripted_service import Raw


class WithGoodImages(InspectionTest):
    def setUp(self):
        super().setUp()
        for number in range(4):
            self.plate(f"good/{number}.png")
        self.plate("parts/spot.png", (0.8, 0.8))

    def test_the_detectors_decide_alone_as_a_run_would(self):
        self.andon("inspect", self.plates(), "--class", "plate", "--normal", "plates", "--out", "alone")
        rows = self.rows("alone/scores.csv")
        self.andon("score", "alone/model.andon", "plates")
        for ours, scored in zip(rows, self.rows("andon-scores/scores.csv"), strict=True):
            self.assertEqual((ours["score"], ours["verdict"]), (scored["score"], scored["verdict"]))
            self.assertIn(ours["verdict"], {"normal", "needs_review"} if "good" in ours["id"] else {"anomalous"})

    def test_between_plainly_good_and_bad_a_person_looks(self):
        for tenths in range(25):
            self.plate(f"parts/{tenths}.png", shade=120 + tenths / 10)
        run = self.inspect("parts", "--normal", "good", llm=None)
        for image in run["images"]:
            if image["verdict"] == "normal":
                self.assertLess(image["score"], run["limits"]["pass"])
            if image["verdict"] == "anomalous":
                self.assertGreaterEqual(image["score"], 2)
        self.andon("score", f"{self.out}/model.andon", "parts")
        self.assertEqual({row["id"]: row["verdict"] for row in self.rows("andon-scores/scores.csv")}, self.verdicts())
        self.assertEqual(len(set(self.verdicts().values())), 3)
        self.inspect("parts", "--normal", "good", "--without", "cascade", llm=None)
        self.assertEqual(set(self.verdicts().values()), {"normal", "anomalous"})

    def test_one_good_image_condemns_nothing(self):
        run = self.inspect("parts", "--normal", "good/0.png", llm=None)
        self.assertEqual(self.row()["verdict"], "needs_review")
        self.assert_warned(run, "only rank the parts")

    def test_a_model_neither_passes_nor_loses_a_part_that_the_detectors_flag(self):
        for said, reason in (([GOOD] * 3, "But the detectors scored it"), ([Raw(400)], "400")):
            self.script["reasoner"] = said
            run = self.inspect("parts", "--normal", "good", "--without", "cascade,calibration,hard-normal")
            image = run["images"][0]
            self.assertEqual((image["verdict"], image["score"]), ("needs_review", image["detector_score"]))
            self.assertIn(reason, image["reason"])

    def test_a_model_that_fails_its_trial_changes_nothing(self):
        for tenths in range(0, 25, 3):
            self.plate(f"parts/{tenths}.png", shade=120 + tenths / 10)
        for good in (("--normal", "good"), ()):
            alone = self.inspect("parts", *good, llm=None)
            for said in ([GOOD], [BAD, BAD], [BAD, GOOD, GOOD, BAD, BAD, GOOD, GOOD], [Raw(400)]):
                with self.subTest(good=good, said=said):
                    self.script["trial"] = list(said)
                    run = self.inspect("parts", *good)
                    self.assertEqual(run["images"], alone["images"])
                    self.assertEqual(len(self.asked("trial")), len(said))
                    self.assertFalse(self.asked("reasoner"))
                    self.assert_warned(run, "failed its trial")

    def test_no_part_passes_while_its_rules_have_no_model(self):
        (self.folder / "rules.txt").write_text("one hole")
        self.script["trial"] = [GOOD]
        self.inspect("parts", "good/0.png", "--normal", "good", "--rules", "rules.txt")
        self.assertEqual(list(self.verdicts().values()), ["anomalous", "needs_review"])

    def test_what_the_cascade_settles_costs_no_call(self):
        run = self.inspect("parts", "good/0.png", "--normal", "good")
        self.assertEqual(list(self.verdicts().values()), ["anomalous", "normal"])
        self.assertEqual({request.purpose for request in self.requests}, {"check", "colour", "trial"})
        self.assert_warned(run, "among the good ones too")
        box = self.rows(f"{self.out}/defects.csv")[0]
        self.assertTrue(int(box["x"]) <= 326 <= int(box["x"]) + int(box["width"]) < 380)

    def test_the_heat_map_leads_to_a_spot_that_the_paper_misses(self):
        run = self.inspect("parts", "--normal", "good", "--without", "cascade")
        self.assertEqual((self.row()["verdict"], run["images"][0]["decided_by"]), ("anomalous", "agent"))
        place = self.asked("planner")[-1].data["detectors"]["places_to_zoom"][0]
        self.assertAlmostEqual(place["x"], 0.815, delta=0.03)
        pair = images_in(self.asked("reasoner")[-1])[1]
        self.assertGreater(red_share(pair[:, :512]), 0.002)
        self.assertEqual(red_share(pair[:, 512:]), 0)

        (self.folder / "rules.txt").write_text("no spots")
        run = self.inspect("parts", "--normal", "good", "--mode", "paper", "--rules", "rules.txt")
        self.assertEqual((self.row()["verdict"], self.row()["score"], run["plan"]), ("normal", "0", []))
        self.assertEqual(self.asked("reasoner")[-1].schema["required"], ["reason", "verdict", "defect"])
        self.assertFalse(self.asked("rules") or self.asked("trial"))

    def test_calibration_moves_the_margin_and_is_reused(self):
        unaided = self.inspect("parts", "--mode", "paper")["images"][0]["steps"][0]["captions"][0]["margin"]
        run = self.inspect("parts", "--normal", "good", "--mode", "paper")
        self.assertEqual(run["calibration"]["weights"][:2], [0.5, 0])
        shift = 0.1 * (0 - run["calibration"]["weights"][2])  # equation 15, on the two best matches' weights
        self.assertAlmostEqual(run["images"][0]["steps"][0]["captions"][0]["margin"], unaided + shift, delta=0.002)
        self.assertEqual(self.asked("reasoner")[-1].data["memory"]["of_them_judged_normal"], 4)

        again = self.inspect("parts", "--normal", "good", "--mode", "paper")
        self.assertEqual((again["calibration"]["reused"], len(self.asked("captioner"))), (True, 1))
        self.assertEqual(again["images"], run["images"])
        (self.folder / again["calibration"]["file"]).write_text("{")
        self.assert_warned(self.inspect("parts", "--normal", "good", "--mode", "paper"), "is made again")
        self.plate("good/4.png")
        self.assertFalse(self.inspect("parts", "--normal", "good", "--mode", "paper")["calibration"]["reused"])

    def test_every_path_of_the_notes_validation(self):
        self.plate("two/bright.png", shade=200)
        self.plate("two/dark.png", shade=40)

        def model(unaided, with_memory, with_note):
            """Each is what it says of the bright and of the dark good image."""

            def answer(request):
                if request.purpose != "reasoner":
                    return inspector(request)
                said = (
                    with_note if "class_note" in request.data else with_memory if "memory" in request.data else unaided
                )
                return said[int(images_in(request)[0].mean() < 150)]

            return answer

        wrong, right, failed = (BAD, GOOD), (GOOD, GOOD), (Raw(400), GOOD)
        for name, said, validation, enabled in [
            ("no mistake", (right, right, right), None, False),
            ("the weights mend it", (wrong, right, right), None, False),
            ("it helps", (wrong, wrong, right), [1, 2, 0], True),
            ("it changes nothing", (wrong, wrong, wrong), [1, 1, 0], False),
            ("it spoils another", (wrong, wrong, (GOOD, BAD)), [1, 1, 1], False),
            ("its trial fails", (wrong, wrong, failed), None, False),
        ]:
            with self.subTest(name):
                self.usual_answer = model(*said)
                run = self.inspect("parts", "--normal", "two", "--mode", "paper", "--task", name)
                found = run["calibration"]
                self.assertEqual(found["validation"] and list(found["validation"].values()), validation)
                self.assertEqual(found["note_enabled"], enabled)
                self.assertEqual("class_note" in self.asked("reasoner")[-1].data, enabled)
                self.assertEqual(len(self.asked("cues")), said[0] is wrong)
                self.assertEqual(found["file"] == "", said[2] is failed)
