import json
import threading
import time

from scripted_inspector import BAD, GOOD, UNSURE, InspectionTest, images_in, inspector, red_share
from scripted_service import APIS, Raw, Said


def roles(run, image=0):
    return [step["role"] for step in run["images"][image]["steps"]]


class Agent(InspectionTest):
    def test_it_finds_a_spot_that_shows_only_when_zoomed(self):
        self.plate("parts/good/a.png")
        self.plate("parts/spot/small.png", (0.7, 0.2))
        self.plate("parts/spot/large.png", (0.1, 0.8), size=40)
        for api in APIS:
            run = self.inspect("parts", llm=api)
            self.assertEqual(list(self.verdicts().values()), ["normal", "anomalous", "anomalous"])
        look = ["tool", "reasoner"]
        self.assertEqual(roles(run, 2), ["templates", "reports", "planner", *look, "reflector", *look])
        self.assertEqual([roles(run, i).count("reasoner") for i in range(3)], [3, 1, 2])
        figures = [run["metrics"][name] for name in ("auroc", "f1_max", "f1_always_alarm", "verdict_auroc")]
        self.assertEqual(figures, [1, 1, 0.8, 1])
        self.assertTrue((self.folder / self.out / "views" / run["images"][2]["steps"][-2]["file"]).exists())
        self.assertNotRegex(json.dumps([request.body for request in self.requests]), r"\.png|good/")

        self.inspect("parts", "--without", "tools")
        self.assertEqual(list(self.verdicts().values()), ["normal", "anomalous", "normal"])

    def test_each_role_is_given_what_its_equation_names(self):
        self.inspect(self.plate("a.png"), "--task", "Only red counts", "--llm-text", "cheap")
        planner, reasoner, reflector = (self.asked(role)[-1] for role in ("planner", "reasoner", "reflector"))
        for request in (planner, reasoner, reflector):
            self.assertEqual(request.data["what_counts_as_a_defect"], "Only red counts")
            self.assertEqual(request.data["reports"]["general"], "They lean little.")
            self.assertEqual(request.data["reports"]["counterfactual"], "Glare matches.")
        self.assertEqual([len(images_in(request)) for request in (planner, reasoner, reflector)], [1, 2, 2])
        self.assertEqual(reasoner.data["plan"]["guidance"], "Advice 2.")
        self.assertEqual([one["verdict"] for one in reflector.data["verdicts"]], ["normal", "normal"])
        first = self.asked("reports")[0].data["captions"][0]
        self.assertEqual(next(iter(first["anomalous"].items())), ("a grey plate with glare", 0.775))  # 3 / sqrt(15)
        cheap = {request.purpose for request in self.requests if request.body["model"] == "small"}
        self.assertEqual(cheap, {"check", "candidates", "reports"})

    def test_every_path_of_the_loop(self):
        self.plate("a.png")
        for said, options, verdict in [
            ([GOOD, GOOD, BAD], (), "anomalous"),
            ([GOOD, GOOD, UNSURE, GOOD, GOOD, GOOD], (), "normal"),
            ([UNSURE] * 4 + [GOOD] * 2, (), "needs_review"),
            ([UNSURE, GOOD], ("--confirmations", 1), "normal"),
            ([UNSURE, UNSURE], ("--confirmations", 1, "--max-calls", 5), "needs_review"),
            ([GOOD], ("--without", "reflection,tools,templates"), "normal"),
            ([Said("Looks fine."), BAD], (), "anomalous"),
        ]:
            with self.subTest(said=said):
                self.script["reasoner"] = list(said)
                run = self.inspect("a.png", *options)
                self.assertEqual((self.row()["verdict"], len(self.asked("reasoner"))), (verdict, len(said)))
                self.assertEqual(self.row()["alarm"], "0" if verdict == "normal" else "1")
                self.assertLessEqual(roles(run).count("tool"), 5)

    def test_a_failure_in_any_role_needs_review(self):
        self.plate("a.png")
        failures = [[Said("No.")] * 2, [Raw(400)], [Said("{", "truncated")], [Said("No.", "refused")]]
        cases = [(role, bad) for role in ("captioner", "reports", "planner", "reflector") for bad in failures[:2]]
        cases += [("reasoner", [GOOD, GOOD, *bad]) for bad in [*failures, [GOOD | {"verdict": "fine"}] * 2]]
        for role, said in cases:
            with self.subTest(role=role, said=said):
                self.script[role] = list(said)
                run = self.inspect("a.png")
                self.assertEqual([self.row()[key] for key in ("verdict", "score", "alarm")], ["needs_review", "", "1"])
                self.assert_warned(run, "inspection of 1 image failed")

    def test_wild_arguments_are_clamped_and_a_models_text_stays_text(self):
        hostile = '=cmd|<script>alert("x")</script>'
        tool = {"name": "zoom", "x": 1e9, "y": -3, "size": 1e-9, "query": hostile}
        self.script["planner"] = [{"suspected": hostile, "guidance": hostile, "tool": tool}]
        self.script["reasoner"] = [BAD | {"reason": hostile, "defect": hostile, "box": [0.25, 0.5, 1.02, 0.75]}]
        run = self.inspect(self.plate("<b>.png"))
        self.assertIn("From 98% to 100% across and 0% to 2% down", run["images"][0]["steps"][3]["shows"])
        self.assertEqual(self.row()["reason"], "'" + hostile)
        self.assertEqual(
            list(self.rows(f"{self.out}/defects.csv")[0].values()), ["<b>.png", "100", "200", "300", "100", ""]
        )
        page = (self.folder / self.out / "report.html").read_text()
        self.assertNotRegex(page, r"<script|<b>\.png")
        for shown in ("&#60;script&#62;", "It has glare.", "Glare matches.", "zoomed."):
            self.assertIn(shown, page)

    def test_a_verdict_against_its_own_chance_passes_nothing(self):
        for chance in (95, 0.95):
            self.script["reasoner"] = [GOOD | {"chance": chance}] * 6
            self.inspect(self.plate("a.png"))
            self.assertEqual(self.row()["verdict"], "needs_review")

    def test_calls_under_way_do_not_use_up_the_token_cap(self):
        self.inspect(*(self.plate(f"{n}.png") for n in range(3)), "--llm-tokens", 14000)
        self.assertEqual(set(self.verdicts().values()), {"normal"})

    def test_retrieval_finds_examples_by_text_and_by_image(self):
        self.plate("earlier/red_spot/1.png", (0.3, 0.3), size=150)
        self.plate("earlier/dull finish/1.png")
        self.plate("earlier/dark/1.png", shade=40)
        for query, first in [("a red spot", "red spot"), ("", "dull finish")]:
            self.script["planner"] = [{"suspected": "", "guidance": "", "tool": {"name": "retrieval", "query": query}}]
            self.inspect(self.plate("a.png"), "--examples", "earlier")
            reasoner = self.asked("reasoner")[0]
            self.assertIn(f"First: {first}.", reasoner.data["second_image"])
            self.assertEqual(red_share(images_in(reasoner)[1][:, :512]) > 0.1, bool(query))

    def test_candidates_are_made_once_and_can_be_edited(self):
        file = self.folder / self.inspect(self.plate("a.png"))["candidates"]["file"]
        file.write_text(file.read_text().replace("a red spot", "a bent corner"))
        self.assertEqual(self.inspect("a.png")["candidates"]["anomalous"][0], "a bent corner")
        self.assertFalse(self.asked("candidates"))
        self.assertEqual(self.inspect("a.png", "--no-memory")["candidates"]["anomalous"][0], "a red spot")

    def test_rules_pass_fail_or_stay_unknown(self):
        (self.folder / "rules.txt").write_text("- one hole\n- no label\n")
        holds = {"evidence": "One hole.", "answer": "pass", "confidence": 0.9}
        for answer, confidence, kept, verdict in [
            ("pass", 0.9, "pass", "normal"),
            ("FAIL", 0.7, "fail", "anomalous"),
            ("fail", 0.6, "unknown", "needs_review"),
            ("maybe", 1, "unknown", "needs_review"),
        ]:
            self.script["rules"] = [
                {"1": holds, "2": {"evidence": "White.", "answer": answer, "confidence": confidence}}
            ]
            run = self.inspect(self.plate("a.png"), "--rules", "rules.txt")
            self.assertEqual([rule["answer"] for rule in run["images"][0]["steps"][0]["rules"]], ["pass", kept])
            self.assertEqual(self.row()["verdict"], verdict)
            self.assertEqual('"no label"' in self.row()["reason"], verdict != "normal")


class Batches(InspectionTest):
    def test_one_bad_image_does_not_stop_the_others(self):
        def fails_on_dark_images(request):
            dark = request.purpose == "captioner" and images_in(request)[0].mean() < 60
            return Raw(500, headers={"retry-after-ms": "1"}) if dark else inspector(request)

        self.usual_answer = fails_on_dark_images
        self.plate("parts/a.png", shade=40)
        (self.folder / "parts/b.png").write_text("no image")
        self.plate("parts/c.png")
        self.inspect(
            "parts",
            self.plate("other/c.png"),
            self.plate("c.png"),
            "c.png",
            "--concurrency",
            1,
            "--fail-on-alarm",
            code=3,
        )
        expected = {"parts/a.png": "needs_review", "parts/b.png": "needs_review", "parts/c.png": "normal"}
        self.assertEqual(self.verdicts(), expected | {"c.png": "normal", "2/c.png": "normal"})

    def test_a_killed_batch_resumes_without_paying_twice(self):
        def kills_midway(request):
            if len(self.asked("reasoner")) == 5:
                process.kill()
                return Raw(0)
            return inspector(request)

        for name in "abc":
            self.plate(f"parts/{name}.png")
        whole = self.inspect("parts", "--no-memory", "--concurrency", 1)
        self.requests.clear()
        self.usual_answer = kills_midway
        options = ("--no-memory", "--concurrency", 1)
        models = ("--llm", "local", "--llm-embeddings", "local")
        process = self.start("inspect", "parts", "--class", "plate", *models, *options, "--out", "again")
        process.communicate()
        paid = [request.body for request in self.requests[:-1] if request.purpose != "check"]
        self.usual_answer = inspector
        resumed = self.inspect("parts", *options, out="again")
        self.assertEqual([request for request in self.requests if request.body in paid], [])
        self.assertEqual(len(self.asked("reasoner")), 5)
        self.assertEqual(resumed["images"], whole["images"])

    def test_calls_run_side_by_side_within_the_limit(self):
        lock, running, counts = threading.Lock(), set(), []
        together = threading.Barrier(3, timeout=60)

        def counts_calls(request):
            with lock:
                running.add(id(request))
                counts.append(len(running))
            if request.purpose == "captioner":
                together.wait()
                time.sleep(0.05)
            with lock:
                running.remove(id(request))
            return inspector(request)

        self.usual_answer = counts_calls
        self.inspect(*(self.plate(f"{number}.png") for number in range(6)), "--concurrency", 3, "--threads", 1)
        self.assertEqual(max(counts), 3)

    def test_the_token_cap_leaves_the_rest_for_review(self):
        self.inspect(*(self.plate(f"{n}.png") for n in range(3)), "--llm-tokens", 6380, "--concurrency", 1)
        self.assertEqual(self.verdicts()["0.png"], "normal")
        self.assertEqual(self.verdicts()["2.png"], "needs_review")

    def test_it_says_what_is_needed(self):
        self.plate("a.png")
        self.assertRegex(self.inspect("a.png", llm=None, code=2), "vision model.*--llm.*--normal")
        self.assertIn("--rules needs", self.inspect("a.png", "--normal", "a.png", "--rules", "r", llm=None, code=2))
        self.assertIn("No part could pass", self.inspect("a.png", "--max-calls", 4, code=2))
        self.assertIn("--offline forbids", self.inspect("a.png", "--offline", code=2))
        refusal = Raw(500, {"error": {"message": "image input is not supported"}})
        for text_only in ([refusal], [{"colour": "white"}] * 2):
            self.script["colour"] = text_only
            self.assertIn("needs a vision model", self.inspect("a.png", code=2))
        self.script["embeddings"] = [Raw(200, {"data": [{"index": 7, "embedding": [1]}]})]
        self.assertIn("no model's reply", self.inspect("a.png", code=2))
        errors = self.andon("inspect", "a.png", "--class", "plate", "--llm", "local", code=2).stderr
        self.assertIn("andon fetch semantic", errors)

    def test_the_native_encoder_matches_captions_by_meaning(self):
        self.fetch("semantic")
        self.script["candidates"] = [{"anomalous": ["corrosion", "a fracture"], "normal": ["a spotless finish"]}]
        self.script["captioner"] = [{"overall": "It is cracked.", "surface": "It is rusty.", "hints": ""}]
        self.andon("inspect", self.plate("a.png"), "--class", "plate", "--llm", "local", "--weights", "weights")
        captions = self.json("andon-inspection/run.json")["images"][0]["steps"][0]["captions"]
        self.assertEqual([next(iter(caption["anomalous"])) for caption in captions], ["a fracture", "corrosion"])
        self.assertGreater(captions[0]["soft_score"], 0.5)
