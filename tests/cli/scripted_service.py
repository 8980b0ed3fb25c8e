"""A stand-in on loopback for the language-model APIs and the search services. It tests control flow, never accuracy."""

import json
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from harness import CommandLineTest

KEY = "sk-test-0123456789"
APIS = ("local", "openai-chat", "openai-responses", "anthropic")


@dataclass
class Raw:
    """An HTTP reply as it stands. Status 0 hangs up, and -1 waits until the client does."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Said:
    text: str
    ending: str = "complete"  # or truncated, refused, filtered
    cites: tuple = ()


def chat_reply(said):
    refusal = said.text if said.ending == "refused" else None
    reason = {"truncated": "length", "filtered": "content_filter"}.get(said.ending, "stop")
    message = {"role": "assistant", "content": None if refusal else said.text or None, "refusal": refusal}
    return {
        **{"id": "c", "object": "chat.completion", "created": 1, "model": "m"},
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def responses_reply(said):
    notes = [
        {"type": "url_citation", "url": u, "title": "A page", "start_index": 0, "end_index": 1} for u in said.cites
    ]
    part = {"type": "output_text", "text": said.text, "annotations": notes}
    part = {"type": "refusal", "refusal": said.text} if said.ending == "refused" else part
    reason = {"truncated": "max_output_tokens", "filtered": "content_filter"}.get(said.ending)
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    details = {
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 4},
    }
    return {
        **{"id": "r", "object": "response", "created_at": 1, "model": "m"},
        **{"parallel_tool_calls": False, "tool_choice": "auto", "tools": []},
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "output": [
            {"type": "reasoning", "id": "t", "summary": []},
            message
            | {"phase": "commentary", "content": [{"type": "output_text", "text": '{"a": 1}', "annotations": []}]},
            message | {"phase": "final_answer" if len(said.text) % 2 else None, "content": [part]},
        ],
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110, **details},
    }


def anthropic_reply(said):
    blocks = [{"type": "text", "text": text} for text in (said.text[:5], said.text[5:])]
    return {
        **{"id": "a", "type": "message", "role": "assistant", "model": "m"},
        "content": [{"type": "thinking", "thinking": "{", "signature": "s"}, *blocks],
        "stop_reason": {"complete": "end_turn", "truncated": "max_tokens"}.get(said.ending, "refusal"),
        "usage": {
            "input_tokens": 70,
            "cache_read_input_tokens": 30,
            "cache_creation_input_tokens": None,
            "output_tokens": 10,
        },
    }


REPLIES = {"completions": chat_reply, "responses": responses_reply, "messages": anthropic_reply}
PURPOSES = {"columns": "inspector", "keywords": "keywords", "scenario": "consultant", "method": "reporter"}
PURPOSES |= {"overall": "captioner", "anomalous": "candidates", "general": "reports", "suspected": "planner"}
PURPOSES |= {"reason": "reasoner", "missing": "reflector", "fit": "relations", "1": "rules"}


@dataclass
class Request:
    route: str
    headers: object
    body: dict
    reply: object = None

    @property
    def messages(self):
        return [m["content"] for m in self.body.get("messages", self.body.get("input")) if m["role"] != "system"]

    @property
    def data(self):
        first = self.messages[0]
        return json.loads(first if isinstance(first, str) else first[-1]["text"])

    @property
    def schema(self):
        holder = self.body.get("text") or self.body.get("output_config") or {}
        return (self.body.get("response_format", {}).get("json_schema") or holder.get("format", {})).get("schema")

    @property
    def purpose(self):
        if self.route not in REPLIES:
            return self.route
        if not self.schema:
            return "web" if "tools" in self.body else "check"
        first = self.schema["required"][0]
        if first == "plans":
            return "repair" if "rejected" in self.data else "strategist"
        if first == "reason" and self.data["part"] == "disc":
            return "trial"
        return PURPOSES.get(first, first)


def plan(method, **fields):
    return {"method": method, "settings": []} | fields


def forms_of_plans(request):
    return [form["properties"] for form in request.schema["properties"]["plans"]["items"]["anyOf"]]


def usual_answer(request):
    if request.purpose in ("strategist", "repair"):
        plans = {}
        for form in forms_of_plans(request):
            choices = {key: form[key]["enum"][0] for key in ("features", "scaling") if key in form}
            plans |= {method: plan(method, **choices) for method in form["method"].get("enum", [])}
        return {"plans": list(plans.values())[: request.data["plans_wanted"]]}
    if request.purpose == "inspector":
        return {"columns": [{"name": n, "meaning": "a gauge"} for n in request.data["columns"]], "keywords": ["pump"]}
    if request.purpose == "consultant":
        steps = [{"text": f"Follow {source['title']}.", "source": source["id"]} for source in request.data["sources"]]
        return {"scenario": "A pump.", "steps": steps, "methods": []}
    return {
        "keywords": {"keywords": ["cavitation"]},
        "reporter": {"method": "Plans were averaged.", "findings": "See above."},
        "colour": {"colour": "red"},
    }.get(request.purpose, Said("OK"))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def do_GET(self):
        self.answer({name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()})

    def answer(self, body):
        test = self.server.test
        request = Request(urlsplit(self.path).path.split("/")[-1], self.headers, body)
        test.requests.append(request)
        queue = test.script[request.purpose]
        reply = queue.pop(0) if queue else test.usual_answer(request)
        if not isinstance(reply, Raw):
            request.reply = REPLIES[request.route](reply if isinstance(reply, Said) else Said(json.dumps(reply)))
            reply = Raw(200, request.reply)
        if reply.status < 0:
            self.rfile.read()
        if reply.status <= 0:
            return
        text = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(text)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class ScriptedTest(CommandLineTest):
    """`script` holds the next replies by purpose. Each API is an endpoint of that name, at this server."""

    usual_answer = staticmethod(usual_answer)

    def setUp(self):
        super().setUp()
        self.requests, self.script = [], defaultdict(list)
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.test = self
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"
        self.environment |= {"XDG_CONFIG_HOME": str(self.folder), "TEST_KEY": KEY, "OPENALEX_API_KEY": KEY}
        self.configure()
        self.log = (self.demo_log(), "--healthy", 2000, "--label", "fault", "--task", "Cooling water pump")

    def configure(self, each="", rest=""):
        lines = [
            f'[endpoints.{api}]\napi = "{api}"\nurl = "{self.url}/v1"\nmodel = "m"\nkey_env = "TEST_KEY"\n{each}'
            for api in APIS
        ]
        lines += [f'[search]\narxiv = "{self.url}/query"\nopenalex = "{self.url}/works"\nsearxng = "{self.url}"', rest]
        (self.folder / "andon").mkdir(exist_ok=True)
        (self.folder / "andon/llm.toml").write_text("\n".join(lines))

    def run_with(self, *options, llm="local", data=None, code=0, memory=False):
        """Its run.json, or its errors if it is to fail. Checks that the key appears nowhere."""
        self.requests.clear()
        options += () if memory else ("--no-memory",)
        done = self.andon("run", *(data or self.log), *(("--llm", llm) if llm else ()), *options, code=code)
        written = b"".join(file.read_bytes() for file in self.folder.rglob("*") if file.is_file())
        self.assertNotIn(KEY, done.stdout + done.stderr + written.decode("latin-1"))
        return done.stderr if code else self.json("andon-run/run.json")

    def asked(self, purpose):
        return [request for request in self.requests if request.purpose == purpose]

    def report(self):
        return (self.folder / "andon-run/report.html").read_text()

    def assert_warned(self, run, pattern):
        self.assertRegex("\n".join(run["warnings"]), pattern)
