"""The four APIs and their failures, against the scripted service."""

import json
import socket
import subprocess
import time

from harness import ROOT
from scripted_service import APIS, KEY, Raw, Said, ScriptedTest

NOW = {"retry-after-ms": 0}
CLIENTS = ROOT / ".cache/clients/bin/python"


def error(status, headers=NOW, **fields):
    return Raw(status, {"error": {"message": "no", "type": None, "code": None} | fields}, headers)


class Apis(ScriptedTest):
    def test_each_plays_every_role_and_counts_its_tokens(self):
        for api in APIS:
            with self.subTest(api):
                run = self.run_with(llm=api)
                purposes = ["check", "inspector", "keywords", "consultant", *["strategist"] * 10, "reporter"]
                self.assertEqual([exchange["purpose"] for exchange in run["llm"]["exchanges"]], purposes)
                self.assertEqual((run["llm"]["calls"], run["llm"]["tokens"]), (15, 1650))
                self.assertEqual(
                    [e["sent"]["messages"][0]["text"] for e in run["llm"]["exchanges"]],
                    [r.messages[0] for r in self.requests],
                )
                request = self.asked("strategist")[0]
                self.assertEqual(request.headers["x-api-key"] or request.headers["Authorization"][7:], KEY)
                cap = {"openai-chat": "max_completion_tokens", "openai-responses": "max_output_tokens"}.get(
                    api, "max_tokens"
                )
                self.assertEqual(
                    [name for name in request.body if name.startswith("max_") or name == "temperature"], [cap]
                )
                self.assertEqual("maxItems" in str(request.schema), api != "anthropic")
                self.assertEqual("pattern" in str(self.asked("reporter")[0].schema), api == "local")
                self.assertEqual(request.body.get("store"), False if api == "openai-responses" else None)

    def test_requests_and_replies_have_the_official_types(self):
        seen = []
        for api in APIS:
            sampling = "" if api == "anthropic" else "temperature = 0"  # its package no longer has that field
            self.configure(f'effort = "low"\n{sampling}', 'web = "openai-responses"')
            self.script["inspector"] = [Said("no JSON"), Said("", "truncated")]
            self.script["reporter"] = [Said("No.", "refused")]
            self.script["web"] = [Said("Text", cites=("http://example.org",))]
            self.script |= {service: [Raw(503)] for service in ("query", "works", "search")}
            self.run_with("--search", llm=api)
            seen += [[r.route, r.body, r.reply] for r in self.requests if r.reply]
        self.assertEqual(len(seen), 68)
        checker = [CLIENTS, "-B", ROOT / "tests/cli/official_types.py"]
        done = subprocess.run(checker, input=json.dumps(seen), text=True, capture_output=True)
        self.assertEqual(done.stdout, "68 valid\n", done.stderr)

    def test_a_url_needs_no_file_and_gets_only_its_own_key(self):
        (self.folder / "andon/llm.toml").unlink()
        self.environment |= {"OPENAI_API_KEY": KEY, "ANDON_LLM_KEY": "", "http_proxy": self.url + "0"}
        self.run_with("--llm-url", self.url, "--llm-model", "m", llm=None)
        self.assertIsNone(self.requests[0].headers["Authorization"])
        self.assertIn("llm.toml", self.run_with(code=2))

    def test_a_team_gives_each_role_its_endpoint(self):
        self.configure(rest='[teams.mixed]\nstrategist = "anthropic"\nreporter = "local"')
        run = self.run_with(llm="mixed")
        calls = [(e["purpose"], e["service"]) for e in run["llm"]["exchanges"] if e["purpose"] != "check"]
        self.assertEqual(calls, [*[("strategist", "anthropic")] * 10, ("reporter", "local")])
        self.assertIn("as the consultant", self.run_with("--search", llm="mixed", code=2))

    def test_nothing_is_sent_unless_asked(self):
        self.assertEqual(self.run_with(llm=None)["llm"], {"calls": 0, "tokens": 0})
        self.assertIn("--offline", self.run_with("--offline", code=2))
        self.assertIn("needs a language model", self.run_with("--search", llm=None, code=2))
        self.assertEqual(self.requests, [])


class Failures(ScriptedTest):
    def test_lasting_ones_are_named_before_the_data_is_read_and_not_retried(self):
        limit = {"error_code": "enforced_spend_limit_reached"}
        quotas = ["credit_balance_exhausted", "organization_usage_limit_exceeded", "project_spend_limit_exceeded"]
        cases = [
            (error(401, message=f"Incorrect API key provided: {KEY}"), r"refused the key.*\$TEST_KEY"),
            (error(403, type="permission_error"), "refused the key"),
            (error(404, code="model_not_found"), "is unknown"),
            (Raw(404, {"error": 'model "m" not found, try pulling it first'}), "is unknown.*pulling"),
            (error(402, type="billing_error"), "no quota"),
            (error(429, type="insufficient_quota"), "no quota"),
            *((error(429, code=code), "no quota") for code in quotas),
            (error(429, type="rate_limit_error", details=limit), "no quota"),
            (error(429, {"Retry-After": 121}), "limiting the rate"),
            (error(429, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}), "limiting the rate"),
            (error(500, {"x-should-retry": "false"}), "status 500"),
            (error(500, code=500, message="image input is not supported"), "takes no images"),
            (error(400, message="Unsupported parameter: 'temperature'"), "temperature"),
            (error(400, code=400, type="exceed_context_size_error"), "so long a request"),
            (error(413, type="request_too_large"), "so long a request"),
            (Raw(200, "<html>Log in</html>"), "no model's reply"),
            (Raw(200, "[" * 100_000), "no model's reply"),
            (Raw(307, "", {"Location": "/v2/chat/completions"}), "answered 307"),
        ]
        for reply, words in cases:
            with self.subTest(reply):
                self.script["check"] = [reply]
                self.assertRegex(self.run_with(data=["missing.csv"], code=2), words)
                self.assertEqual(len(self.requests), 1)

    def test_a_dead_server_is_named(self):
        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
            self.assertIn(
                f"{url} cannot be reached", self.run_with("--llm-url", url, "--llm-model", "m", llm=None, code=2)
            )

    def test_passing_ones_are_retried(self):
        self.configure("timeout = 3")
        self.script["check"] = [error(503, {}, code=503, type="unavailable_error"), Raw(0), error(408)]
        self.script["inspector"] = [error(409), error(429, code="rate_limit_exceeded")]
        self.script["keywords"] = [error(529, type="overloaded_error"), Raw(502, "<h1>Bad gateway</h1>", NOW)]
        self.script["consultant"] = [error(400, NOW | {"x-should-retry": "true"}), Raw(200, "{", {"Content-Length": 9})]
        self.script["strategist"] = [Raw(-1), error(429, code="slow_down")]
        run = self.run_with()
        self.assertEqual([exchange["failure"] for exchange in run["llm"]["exchanges"]], [""] * 15)
        self.assertEqual(len(self.requests), 26)

    def test_the_wait_that_a_server_asks_for_is_kept(self):
        self.script["check"] = [error(429, {"Retry-After": "1.5"}), error(401)]
        start = time.monotonic()
        self.run_with(code=2)
        self.assertGreaterEqual(time.monotonic() - start, 1.5)

    def test_after_an_outage_the_embedded_agents_give_their_own_result(self):
        self.run_with("--out", "andon-run", llm=None)
        embedded = self.rows("andon-run/scores.csv")
        self.script["keywords"] = [error(500)] * 3
        run = self.run_with()
        self.assertEqual(len(self.requests), 5)
        self.assert_warned(run, "embedded Consultant took over.*status 500(.|\n)*embedded Strategist took over")
        self.assertEqual(
            ["embedded" in run["agents"][p]["name"] for p in ("measure", "define", "analyze")], [False, True, True]
        )
        self.assertEqual(self.rows("andon-run/scores.csv"), embedded)

    def test_a_bad_answer_costs_only_its_own_role(self):
        for api in APIS:
            with self.subTest(api):
                self.script["inspector"] = [Said("I cannot.", "refused")]
                self.script["keywords"] = [Said("", "truncated")]
                self.script["strategist"] = [Said("Plans? Gladly."), {"plans": 3}]
                self.script["reporter"] = [Said("", "filtered")]
                run = self.run_with(llm=api)
                self.assert_warned(
                    run, r"(?s)Inspector.*declined.*Consultant.*cut off.*Strategist.*twice.*account.*declined"
                )
                self.assertEqual(run["llm"]["tokens"], 660)

    def test_a_failed_response_with_status_200(self):
        self.script["check"] = [Raw(200, {"status": "failed", "output": [], "error": {"message": "It broke"}})]
        self.assertIn("It broke", self.run_with(llm="openai-responses", code=2))

    def test_the_cap_holds_even_if_the_server_counts_nothing(self):
        self.script["check"] = [Raw(200, {"choices": [{"message": {"content": "OK" * 300}, "finish_reason": "novel"}]})]
        run = self.run_with("--llm-tokens", 1000)
        self.assertGreater(run["llm"]["exchanges"][0]["output_tokens"], 100)
        self.assertLess(max(request.body["max_tokens"] for request in self.requests), 800)
        self.assertEqual(self.asked("strategist"), [])
        self.assert_warned(run, "cap of 1,000 tokens")


class Recording(ScriptedTest):
    def test_a_replay_needs_no_server_and_repeats_failures_too(self):
        self.run_with(memory=True)
        self.script |= {"query": [Raw(429)], "works": [Raw(200, {"results": []})], "search": [Raw(403)]}
        self.script["inspector"] = [error(400, message=f"Bad {KEY}")]
        self.script["reporter"] = [{"method": KEY, "findings": ""}]
        recorded = self.run_with("--search", "--llm-record", "tape.json", memory=True)
        self.run_with("--llm-record", "tape.json", data=["missing.csv"], code=2)
        (self.folder / "andon/llm.toml").unlink()
        replayed = self.run_with("--llm-replay", "tape.json", "--offline", llm=None, memory=True)
        self.assertEqual(self.requests, [])
        for key in ("sop", "candidates", "metrics", "warnings", "profile"):
            self.assertEqual(replayed[key], recorded[key])
        self.assertEqual(replayed["llm"]["tokens"], recorded["llm"]["tokens"])
        self.assert_warned(self.run_with("--llm-replay", "tape.json", llm=None, data=self.log[:5]), "another request")

    def test_it_replaces_nothing_but_a_recording(self):
        before = (self.folder / "log.csv").read_bytes()
        for option in ("--llm-record", "--llm-replay"):
            self.assertIn("not a recording", self.run_with(option, "log.csv", code=2))
        self.assertEqual((self.folder / "log.csv").read_bytes(), before)

    def test_stored_recordings_give_the_plans_that_they_gave(self):
        for tape in (ROOT / "tests/formats").glob("*/recording.json"):
            run = self.run_with("--llm-replay", tape, "--llm-plans-only", llm=None, data=[tape.with_name("test.csv")])
            self.assertEqual({c["plan"]["detector"]["method"] for c in run["candidates"]}, {"hbos", "pca"})
            self.assertEqual(run["sop"]["scenario"], "A pump.")


class Doctor(ScriptedTest):
    def test_it_tries_each_service_and_fails_if_one_does(self):
        results = {"query": "<feed/>", "works": {"results": []}, "search": {"results": []}}
        self.script |= {service: [Raw(200, body)] for service, body in results.items()}
        lines = self.andon("doctor").stdout
        self.assertEqual(len([line for line in lines.splitlines() if line.startswith("ok") and self.url in line]), 7)
        self.script |= {service: [Raw(403)] for service in results} | {"check": [error(401, message=KEY)]}
        lines = self.andon("doctor", code=1).stdout
        self.assertRegex(lines, "FAILED +endpoint anthropic.*refused the key.*\nok +endpoint local")
        self.assertRegex(lines, "FAILED +search searxng.*search.formats")
        self.assertNotIn(KEY, lines)
