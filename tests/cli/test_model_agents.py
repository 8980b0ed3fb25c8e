"""Language models in the agents' roles, against the scripted service."""

import json
import os

from harness import MODULE, CommandLineTest
from PIL import Image
from scripted_service import Raw, Said, ScriptedTest, forms_of_plans, plan, usual_answer

NO_MORE = {"plans": []}
MARKUP = "<img src=x onerror=alert(document)>"
FEED = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>{}</id><title>Pumps
  that fail</title><summary>{}</summary></entry></feed>"""
PDF = """%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R 4 0 R] /Count 2 /MediaBox [0 0 600 200]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R>> endobj
4 0 obj <</Type /Page /Parent 2 0 R /Contents 5 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
5 0 obj <</Length 58>> stream
BT /F 12 Tf 9 99 Td (Cavitation sounds like gravel.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>"""


class Inspector(ScriptedTest):
    def test_it_adds_meanings_and_changes_no_fact(self):
        computed = self.run_with(llm=None)["profile"]
        name = computed["columns"][0]["name"]
        columns = [{"name": name.upper(), "meaning": MARKUP, "unit": "furlongs"}, {"name": "Ghost", "meaning": "x"}, 7]
        self.script["inspector"] = [{"columns": columns, "keywords": ["Boiler", 3], "kind": "table"}]
        profile = self.run_with()["profile"]
        self.assertEqual(profile["columns"][0].pop("meaning"), MARKUP)
        self.assertEqual(profile["keywords"].pop(), "boiler")
        self.assertEqual(profile, computed)
        self.assertNotIn(MARKUP, self.report())

    def test_rows_are_sent_only_when_allowed_and_labels_never(self):
        lines = [f"lot{row},{row % 7}.03125,{['Nylon', 'Teflon'][row % 2]},{int(row > 90)}" for row in range(100)]
        (self.folder / "parts.csv").write_text("\n".join(["id,mass,material,verdict_of_qa", *lines]))
        data = ("parts.csv", "--healthy", 80, "--label", "verdict_of_qa", "--kind", "table")
        for options in ((), ("--share-samples",)):
            self.run_with(*options, data=data)
            sent = str([request.body for request in self.requests])
            self.assertEqual(
                [text in sent for text in ("mass", ".03125", "Nylon")], [True, bool(options), bool(options)]
            )
            self.assertNotRegex(sent, r"verdict_of_qa|lot\d|parts.csv")


class Consultant(ScriptedTest):
    def manuals(self):
        folder = self.folder / "manuals"
        (folder / "old").mkdir(parents=True)
        (folder / "old/Pump.MD").write_text("# Seals\n\nA pump leaks when its seal is dry.")
        (folder / "canteen.txt").write_text("Soup on Mondays.")
        return folder

    def test_it_cites_cards_manuals_papers_and_pages_that_were_retrieved(self):
        (self.manuals() / "book.pdf").write_text(PDF)
        self.configure(rest='web = "openai-responses"')
        work = {"id": "http://w/1", "doi": None, "title": None, "abstract_inverted_index": {"wear": [1], "Seals": [0]}}
        self.script["keywords"] = [{"keywords": ["cavitation", '!g a" OR (b']}]
        self.script["query"] = [Raw(200, FEED.format("http://arxiv.org/abs/hep-ex/0307015v1", "Listen."))]
        self.script["works"] = [Raw(200, {"results": [work | {"is_retracted": True}, work, {"id": "http://w/2"}]})]
        self.script["search"] = [Raw(200, {"results": [{"url": "http://p", "title": MARKUP, "content": "Text"}]})]
        self.script["web"] = [Said("Summary", cites=("http://q",))]
        run = self.run_with("--references", "manuals", "--search")
        sources = {source["id"]: source for source in self.asked("consultant")[0].data["sources"]}
        self.assertEqual({sources[f"manual_{n}"]["title"] for n in (1, 2)}, {"book.pdf, page 2", "old/Pump.MD"})
        self.assertEqual(
            list(sources)[2:], ["centrifugal_pump", *list(sources)[3:-4], "arxiv_1", "openalex_1", "searxng_1", "web_1"]
        )
        self.assertEqual(
            (sources["arxiv_1"]["title"], sources["openalex_1"]["text"]), ("Pumps that fail", "Seals wear")
        )
        self.assertEqual(
            self.asked("query")[0].body["search_query"],
            'abs:"anomaly detection" AND (all:"cavitation" OR all:"g a  or  b")',
        )
        self.assertEqual([source["id"] for source in run["sop"]["sources"]], list(sources)[:6])
        self.assertNotIn(MARKUP, self.report())

    def test_a_step_without_a_real_source_is_dropped(self):
        steps = [{"text": "Invented.", "source": "arxiv_9"}, {"text": MARKUP, "source": "centrifugal_pump"}]
        advice = [{"method": name, "weight": 99, "why": MARKUP} for name in ("copod", "rm -rf")]
        self.script["consultant"] = [{"scenario": MARKUP, "steps": s, "methods": advice} for s in (steps, steps[:1])]
        run = self.run_with()
        self.assertEqual(run["sop"]["steps"], steps[1:])
        self.assertEqual(
            {m["method"]: m["weight"] for m in run["sop"]["methods"] if MARKUP in m["why"]}, {"copod": 0.7}
        )
        self.assertNotIn(MARKUP, self.report())
        self.assert_warned(self.run_with(), "Consultant took over.*No step")

    def test_a_failed_search_is_a_warning_and_is_not_remembered(self):
        failures = [
            (Raw(200, FEED.format("http://arxiv.org/api/errors#x", "malformed")), Raw(429), Raw(403)),
            (Raw(200, "<html"), Raw(200, "{"), Raw(200, {"results": [], "unresponsive_engines": [["a", "timeout"]]})),
            (Raw(429), Raw(403), Raw(302, "", {"Location": "/elsewhere"})),
        ]
        for replies in failures:
            self.script |= {service: [r] for service, r in zip(("query", "works", "search"), replies, strict=True)}
            run = self.run_with("--search", memory=True)
            self.assertEqual(sum("without one search" in warning for warning in run["warnings"]), 3)
            self.assertIn("as consultant", run["agents"]["define"]["name"])

    def test_memory_skips_its_calls_until_a_manual_or_prompt_changes(self):
        def calls(*options):
            self.run_with("--references", "manuals", *options, memory=True)
            return len(self.asked("inspector")), len(self.asked("consultant"))

        manuals = self.manuals()
        self.script["inspector"] = [Said("No.", "refused")]
        self.assertEqual([calls(), calls()[0], calls()], [(1, 1), 1, (0, 0)])
        self.assertIn("a gauge", self.report())
        (manuals / "canteen.txt").write_text("Fish.")
        self.assertEqual(calls(), (0, 1))
        (self.folder / "mine").mkdir()
        (self.folder / "mine/consultant.txt").write_text("Be brief {0}.")
        self.assertEqual(calls("--prompts", "mine")[1], 1)
        self.assertEqual(self.asked("consultant")[0].body["messages"][0]["content"], "Be brief {0}.")
        (self.folder / "mine/consultnat.txt").write_text("x")
        self.assertIn("replaces no prompt", self.run_with("--prompts", "mine", code=2))

    def test_manuals_that_windows_saved_keep_their_symbols(self):
        (self.folder / "manuals").mkdir()
        for encoding in ("utf-16", "cp1252"):
            (self.folder / "manuals/pump.txt").write_text("The pump's bearing may reach 70 °C.", encoding=encoding)
            self.run_with("--references", "manuals")
            self.assertIn("70 °C", str(self.asked("consultant")[0].data))

    def test_unreadable_manuals_are_named(self):
        manuals = self.manuals()
        (manuals / "torn.pdf").write_text("%PDF")
        (manuals / "wide.txt").write_text("pump", encoding="utf-16-le")
        self.assert_warned(self.run_with("--references", "manuals"), r"torn.pdf.*\n.*wide.txt is not UTF-8")
        self.assertIn("Cannot read the manuals", self.run_with("--references", "nowhere", code=2))


class Strategist(ScriptedTest):
    def test_invalid_plans_go_back_with_their_errors(self):
        too_few = plan("knn", settings=[{"name": "k", "value": 0}])
        self.script["strategist"] = [
            {"plans": [plan("HBOS"), plan("hbos"), too_few, plan("crystal_ball"), None]},
            NO_MORE,
        ]
        self.script["repair"] = [{"plans": [plan("knn", settings=["k=9"]), plan("svm")]}]
        run = self.run_with("--llm-plans-only")
        errors = [entry["error"] for entry in self.asked("repair")[0].data["rejected"]]
        self.assertRegex(" ".join(errors), "repeats.*'k' of 'knn' is 0.*from 1.*'crystal_ball' is not on offer")
        self.assertEqual(run["llm"]["plans"], {"asked": 10, "valid_at_first": 1, "valid_after_repair": 3})
        self.assertEqual([c["by_model"] for c in run["candidates"]], [True] * 3)
        self.assertIn("knn(k=9)", self.report())

    def test_repairs_end_and_the_embedded_plans_stand_in(self):
        self.script["strategist"] = [{"plans": [plan("nothing")]}, NO_MORE]
        self.script["repair"] = [{"plans": [plan(f"nothing {n}")]} for n in range(9)]
        run = self.run_with("--llm-plans-only")
        self.assertEqual((len(self.asked("repair")), len(run["candidates"])), (4, 10))
        self.assert_warned(run, "Strategist took over.*None of its plans")

    def test_no_answer_of_a_model_changes_the_scores_by_default(self):
        columns = self.run_with(llm=None)["profile"]["columns"]
        speeds = [{"name": column["name"], "meaning": "shaft speed"} for column in columns]
        advice = [{"method": name, "weight": 1, "why": "Best."} for name in ("copod", "hbos", "vae")]
        crippled = [plan("knn", settings=["k=1"]), plan("iforest", settings=["trees=1"]), plan("copod")]
        for options in (("--kind", "series"), ("--kind", "table"), ("--judge", "none"), ("--judge", "sop")):
            with self.subTest(options):
                embedded = self.run_with(*options, llm=None)
                scores = self.rows("andon-run/scores.csv")
                self.script["inspector"] = [{"columns": speeds, "keywords": ["wind turbine", "boiler"]}]
                self.script["strategist"] = [
                    Said(f"<think>{{}}</think>```json\n{json.dumps({'plans': crippled})}\n```")
                ]
                self.usual_answer = lambda request: (
                    usual_answer(request) | {"methods": advice}
                    if request.purpose == "consultant"
                    else usual_answer(request)
                )
                run = self.run_with(*options)
                self.assertEqual((run["plan"], self.rows("andon-run/scores.csv")), (embedded["plan"], scores))
                self.assertEqual([c["by_model"] for c in run["candidates"][10:12]], [True, True])
                self.assertIn("In reserve", run["candidates"][10]["why"])

    def test_a_model_that_takes_the_first_choice_cannot_repeat_itself(self):
        run = self.run_with("--llm-plans-only")
        self.assertEqual(len({candidate["plan"]["detector"]["method"] for candidate in run["candidates"]}), 10)
        self.assertEqual([len(request.data["accepted"]) for request in self.asked("strategist")], list(range(10)))
        self.assertFalse(self.asked("repair"))

    def test_it_keeps_the_plans_from_before_a_failure(self):
        self.script["strategist"] = [{"plans": [plan("hbos")]}, Raw(400)]
        run = self.run_with("--llm-plans-only")
        self.assertEqual([plan["detector"]["method"] for plan in run["plan"]], ["hbos"])
        self.assert_warned(run, "Strategist stopped after 1 plan")

    def test_its_schema_spells_only_valid_plans(self):
        self.run_with("--budget", 1)
        forms = forms_of_plans(self.asked("strategist")[0])
        by_method = {form["method"]["enum"][0]: form for form in forms}
        self.assertEqual(by_method["mahalanobis"]["features"]["enum"], ["none", "window_stats"])
        self.assertIn("k=6", by_method["knn"]["settings"]["items"]["enum"])
        for start in range(0, len(by_method), 10):
            plans = [
                {
                    key: [part["items"]["enum"][-1]] if "items" in part else part["enum"][-1]
                    for key, part in form.items()
                }
                for form in list(by_method.values())[start : start + 10]
            ]
            self.script["strategist"] = [{"plans": plans}, NO_MORE]
            self.assertEqual(self.run_with("--budget", 1)["llm"]["plans"]["valid_at_first"], len(plans))

    def test_it_plans_every_task(self):
        rows = "\n".join(f"n{n},{n % 7},{n * n % 11},{n % 2}" for n in range(200))
        (self.folder / "nodes.csv").write_text("id,a,b,odd\n" + rows)
        (self.folder / "edges.csv").write_text("source,target\n" + "\n".join(f"n{n},n{n // 2}" for n in range(1, 200)))
        tasks = [("nodes.csv", *o) for o in (("--edges", "edges.csv"), ("--target", "odd"), ("--forecast", 3))]
        if MODULE.exists():
            (self.folder / "photos").mkdir()
            for n in range(12):
                Image.effect_noise((64, 64), 20).save(self.folder / f"photos/{n}.png")
            self.environment |= {"HF_HUB_CACHE": str(self.folder / "hub"), "HF_HUB_OFFLINE": "1"}
            tasks.append(("photos",))
        for data in tasks:
            with self.subTest(data):
                run = self.run_with(data=data)
                self.assertEqual((run["llm"]["plans"]["valid_at_first"], len(self.asked("strategist"))), (10, 10))
                self.assertIn("Plans were averaged.", self.report())


class Executor(ScriptedTest):
    def test_a_plan_that_fails_goes_back_with_its_error(self):
        lines = [f"{n % 7},{n * n % 11}" if n % 6 == 0 else "NA,NA" for n in range(600)]  # no two readings are adjacent
        (self.folder / "sparse.csv").write_text("\n".join(["a,b", *lines]))
        self.script["repair"] = [{"plans": [plan("nothing")]}, {"plans": [plan("hbos")]}]
        run = self.run_with("--method", "var", data=("sparse.csv", "--kind", "series", "--healthy", 500))
        self.assertEqual([attempt["outcome"] for attempt in run["attempts"]][-2:], ["repaired", "fitted"])
        self.assertIn(self.asked("repair")[0].data["rejected"][0]["error"], run["attempts"][-2]["detail"])
        self.assertEqual(run["plan"][0]["detector"]["method"], "hbos")


class Reporter(ScriptedTest):
    def test_its_account_is_marked_and_has_only_the_runs_figures(self):
        fact = "Learnt from 2,000 rows of 9 columns in a series."
        self.script["reporter"] = [{"method": MARKUP, "findings": f"{fact} It will fail in 2,000 hours."}]
        self.assertEqual(self.run_with()["llm"]["account"]["dropped_sentences"], 1)
        self.assertRegex(self.report(), f"model-written.*&#60;img.*<dd>{fact}</dd>")


class RealModel(CommandLineTest):
    def test_its_own_plans_run_to_scores(self):
        if not (url := os.environ.get("ANDON_TEST_LLM_URL")):
            self.skipTest("start scripts/local-model, and put its address in ANDON_TEST_LLM_URL")
        model = ("--llm-url", url, "--llm-model", "any", "--llm-plans-only")
        self.andon("run", self.demo_log(), "--healthy", 2000, "--label", "fault", "--task", "Cooling pump", *model)
        run = self.json("andon-run/run.json")
        self.assertTrue(all(candidate["by_model"] for candidate in run["candidates"]))
        self.assertGreater(run["metrics"]["auroc"], 0.7)
