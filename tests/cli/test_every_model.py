"""Every front end takes the models of every task, and the same options."""

import json
import random

from line_harness import HEADER, LineTest, of_type, readings


def with_answers(lines):
    return [f"{line},{'nok' if float(line.split(',')[1]) < 46 else 'ok'}" for line in lines]


class EveryModel(LineTest):
    NEW = readings(2000, 100, (0, 40, 60, -9))

    def fit_labelled(self, *options):
        history = with_answers(readings(0, 900, *((0, start, start + 30, -9) for start in range(100, 900, 150))))
        self.andon(
            "run", self.write("known.csv", history, HEADER + ",result"), "--target", "result", "--out", "fit", *options
        )

    def fit_forecast(self):
        self.andon("run", self.write("past.csv", readings(0, 600)), "--forecast", 3, "--target", "flow", "--out", "fit")

    def test_a_labelled_model_is_watched_as_it_is_scored(self):
        self.fit_labelled("--method", "logistic")
        self.andon("score", "fit/model.andon", self.write("new.csv", self.NEW))
        options = ("live.csv", "--once", "--asset", "press")
        lines = []
        for end in (50, 100):
            self.write("live.csv", self.NEW[:end])
            lines += self.watched([], *options)
        expected = self.rows("andon-scores/predictions.csv")
        predicted = of_type(lines, "prediction")
        self.assertEqual(
            [line["predicted_result"] for line in predicted], [row["predicted_result"] for row in expected]
        )
        self.assert_scores(lines, self.rows("andon-scores/scores.csv"))
        (event,) = of_type(lines, "event", state="closed", kind="anomaly")
        self.assertEqual((event["start_row"], event["end_row"], event["cause"]), (41, 60, "flow"))
        self.assertIn("only from a new run", self.feedback("fault", event["id"])["text"])
        self.assertIn("only from a new run", self.andon("feedback", "retrain", "press", code=2).stderr)
        self.serve()
        self.assertIs(self.call("GET /api/board")["assets"][0]["retrains"], False)

    def test_a_labelled_watch_raises_an_event_for_rows_unlike_any_learnt(self):
        self.fit_labelled("--method", "logistic")
        lines = self.watched([HEADER, *readings(2000, 30, (1, 10, 20, 500))])
        (event,) = of_type(lines, "event", state="closed", kind="unjudged")
        self.assertEqual((event["start_row"], event["end_row"]), (11, 20))
        self.assertIn("pressure", event["text"])

    def test_sensors_that_stick_or_die_keep_any_model_from_clear(self):
        good = readings(2000, 200)
        frozen = good[:60] + [line.split(",")[0] + good[59][good[59].index(",") :] for line in good[60:]]
        dead = good[:60] + [line.split(",")[0] + ",,," for line in good[60:]]
        blinking = [line if i % 25 else line.rsplit(",", 1)[0] + "," for i, line in enumerate(good)]
        for fit in (lambda: self.fit_labelled("--method", "logistic"), self.fit_forecast):
            fit()
            for rows, code in [(frozen, 3), (dead, 3), (blinking, 0)]:
                self.andon("score", "fit/model.andon", self.write("new.csv", rows), "--fail-on-alarm", code=code)
                lines = self.watched([], "new.csv", "--once", "--afresh")
                self.assertEqual(bool(of_type(lines, "event", kind="unjudged", state="open")), code == 3)

    def test_each_predicted_fault_is_an_event_and_unknown_classes_are_not_clear(self):
        history = readings(0, 900, (0, 100, 200, -9), (0, 600, 700, -9), (2, 300, 400, 9), (2, 800, 850, 9))
        new = self.write("new.csv", readings(2000, 90, (0, 40, 50, -9), (2, 50, 80, 9)))

        def fit(healthy):
            def state(cells):
                return "leak" if float(cells[1]) < 45.5 else "hot" if float(cells[3]) > 74.5 else healthy

            known = self.write("known.csv", [f"{line},{state(line.split(','))}" for line in history], HEADER + ",state")
            self.andon("run", known, "--target", "state", "--method", "logistic", "--out", "fit")
            return self.andon("score", "fit/model.andon", new, "--fail-on-alarm", code=3).stdout

        self.assertIn("does not know which classes are faults", fit("producing"))
        fit("ok")
        self.assertIn("<td>leak</td>", (self.folder / "andon-scores/report.html").read_text())
        events = of_type(self.watched([], new, "--once"), "event", state="closed", kind="anomaly")
        self.assertEqual(
            [(own["text"], own["rows"]) for own in events],
            [("Predicted state: leak", 10), ("Predicted state: hot", 30)],
        )

    def test_a_model_that_only_guesses_is_never_clear(self):
        noise = random.Random(1)
        known = self.write(
            "known.csv", [f"{line},{noise.gauss(5, 1):.2f}" for line in readings(0, 400)], HEADER + ",size"
        )
        self.andon("run", known, "--target", "size", "--method", "ridge", "--out", "fit")
        said = self.andon(
            "score", "fit/model.andon", self.write("new.csv", readings(2000, 50)), "--fail-on-alarm", code=3
        )
        self.assertIn("no better than guessing", said.stdout)

    def test_a_forecast_is_watched_as_it_is_scored_across_a_restart(self):
        self.fit_forecast()
        rows = readings(600, 200)
        self.andon("score", "fit/model.andon", self.write("new.csv", rows))
        for end in (195, 200):
            self.write("live.csv", rows[:end])
            lines = self.watched([], "live.csv", "--once", "--asset", "load")
        for line, row in zip(of_type(lines, "forecast")[-3:], self.rows("andon-scores/forecast.csv"), strict=True):
            self.assertEqual(line["time"], row["time"])
            self.assertAlmostEqual(line["forecast"], float(row["forecast"]), places=3)
        self.assertEqual(self.json("fit/run.json")["options"]["target"], ["flow"])

    def test_labelled_and_forecast_models_are_served(self):
        self.serve()
        new = (self.folder / self.write("new.csv", self.NEW)).read_bytes()
        self.fit_labelled("--method", "logistic")
        self.add_model("press")
        reply = self.call("POST /api/models/press/score", new)
        self.assertEqual([line["predicted_result"] for line in reply["predictions"][39:41]], ["ok", "nok"])
        self.assertEqual((reply["found"], reply["clear"]), (True, False))
        tensor = {"name": "x", "datatype": "FP64", "shape": [2, 3], "data": [50, 20, 70, 41, 20, 70]}
        outputs = self.call("POST /v2/models/press/infer", {"inputs": [tensor]})["outputs"]
        self.assertEqual(
            [own["name"] for own in outputs], [own["name"] for own in self.call("GET /v2/models/press")["outputs"]]
        )
        self.assertEqual(outputs[0]["data"], ["ok", "nok"])

        self.fit_forecast()
        self.add_model("load")
        self.assertEqual(
            [line["column"] for line in self.call("POST /api/models/load/score", new)["forecast"]], ["flow"] * 3
        )

    def test_a_graph_is_served_but_not_watched(self):
        links = [f"n{i % 60},n{(7 * i + i // 60) % 60}" for i in range(200)]
        self.andon("run", self.write("links.csv", links, "source,target"), "--kind", "graph", "--out", "fit")
        self.serve()
        self.add_model("net")
        reply = self.call("POST /api/models/net/score", (self.folder / "links.csv").read_bytes())
        expected = self.scored("links.csv")
        self.assertEqual([line["id"] for line in reply["scores"]], [row["id"] for row in expected])
        self.assertAlmostEqual(reply["scores"][5]["score"], float(expected[5]["score"]), places=4)
        self.assertIn("cannot be watched", self.andon("watch", "fit/model.andon", "links.csv", code=2).stderr)

    def test_a_scoring_has_a_report_that_is_green_only_if_it_is_clear(self):
        self.fit()
        blank = [line.rsplit(",", 1)[0] + "," for line in readings(2000, 100)]
        for rows, tone in [
            (readings(2000, 100), "good"),
            (blank, "fair"),
            (readings(2000, 100, (2, 40, 60, 9)), "poor"),
        ]:
            self.scored(self.write("new.csv", rows))
            page = (self.folder / "andon-scores/report.html").read_text()
            self.assertIn(f'<section id="verdict" class="{tone}">', page)
        self.assertIn("&#60;b&#62;heat", page)
        self.assertNotIn("<b>heat", page)

    def test_an_option_that_does_not_suit_the_task_is_refused_in_the_same_words(self):
        data = self.write("past.csv", readings(0, 100))
        said = self.andon("run", data, "--forecast", 3, "--healthy", 50, code=2).stderr
        words = (
            said.strip().removeprefix("error: ").replace("--healthy", "'healthy'").replace("--forecast", "'forecast'")
        )
        self.assertIn("'healthy' does not apply to 'forecast'", words)
        fields = {"forecast": 3, "healthy": "50"}
        self.serve()
        dataset = self.call("POST /api/datasets", (self.folder / data).read_bytes(), 201)["id"]
        self.assertEqual(
            self.call("POST /api/runs", fields | {"dataset": dataset}, 400), {"error": words, "field": "healthy"}
        )
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "run", "arguments": fields | {"data": data}},
        }
        hello = json.dumps(call | {"id": 0, "method": "initialize"})
        reply = json.loads(self.andon("mcp", ".", stdin=f"{hello}\n{json.dumps(call)}\n").stdout.splitlines()[-1])
        self.assertEqual(reply["result"]["content"][0]["text"], words)

    def test_a_client_may_choose_parameters_but_no_file_or_endpoint_of_the_server(self):
        self.fit("--method", "knn", "--params", "k=7")
        self.assertEqual(self.json("fit/run.json")["plan"][0]["detector"]["params"]["k"], 7)
        self.serve()
        body = self.call("GET /openapi.json")["paths"]["/api/runs"]["post"]["requestBody"]["content"][
            "application/json"
        ]
        fields = body["schema"]["properties"]
        self.assertLessEqual({"top", "params", "plan", "judge", "no_sop", "seed"}, set(fields))
        self.assertFalse({"data", "out", "weights", "llm_url", "references", "allow_generated_code"} & set(fields))
        for name in ("plan", "judge"):
            self.assertEqual(self.call("POST /api/runs", {"dataset": "x", name: "fit/run.json"}, 400)["field"], name)
