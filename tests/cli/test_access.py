"""Roles, TLS, and clients that stall or send too much."""

import gzip
import http.client
import json
import socket
import ssl

from plant_harness import FAULTY, PlantTest, make_certificate, table

ROLES = ("viewer", "operator", "engineer")
FOR_OPERATORS = {
    "answerCase",
    "answerEvent",
    "markDowntime",
    "undoStep",
    "score",
    "scoreWithVersion",
    "infer",
    "inferWithVersion",
}


def bearer(role: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {role}-0123456789abcdef"}


class Access(PlantTest):
    def tokens(self, *roles: str) -> list[str]:
        self.environment |= {role.upper(): bearer(role)["Authorization"].split()[1] for role in ROLES}
        return [table(f'tokens."The {role}"', role=role, token_env=role.upper()) for role in roles]

    def raw(self, request: bytes) -> socket.socket:
        client = self.enterContext(socket.create_connection(("127.0.0.1", self.port), 60))
        client.sendall(request)
        return client

    def test_each_route_needs_its_role(self) -> None:
        self.run_plant(*self.tokens(*ROLES))
        for path, item in self.call("GET /openapi.json")["paths"].items():
            for method in set(item) - {"parameters"}:
                name = item[method]["operationId"]
                is_for_all = (method == "get" and name != "listTags") or name in ("signIn", "signOut")
                least = 0 if is_for_all else 1 if name in FOR_OPERATORS else 2
                for place, role in enumerate(ROLES):
                    with self.subTest(name, role=role):
                        self.call(
                            f"{method.upper()} {path}",
                            status=403 if place < least else (200, 201, 400, 404),
                            headers=bearer(role),
                        )

    def test_an_answer_bears_the_tokens_name_and_a_reload_takes_a_token_away(self) -> None:
        pump = table("sources.logs", type="files") + table(
            "assets.pump", source="logs", path=self.write("new.csv", FAULTY), model=self.model
        )
        self.run_plant(pump, *self.tokens(*ROLES))
        [case] = self.await_asset("pump", rows=400)["cases"]
        self.call("POST /api/session", headers=bearer("operator"))
        cookie = {"Cookie": self.reply.getheader("Set-Cookie").split(";")[0], "Authorization": ""}
        self.assertEqual(self.call("GET /api/session", headers=cookie), {"name": "The operator", "role": "operator"})
        self.call(f"POST /api/cases/{case['id']}/feedback", {"answer": "acknowledge", "by": "Another"}, headers=cookie)
        self.assertEqual([step["by"] for step in self.call("GET /api/steps")["steps"]], ["The operator"])
        self.sql("UPDATE steps SET action = 'retrain'")
        self.call("POST /api/steps/1/undo", status=403, headers=cookie)
        self.configure(pump, *self.tokens("viewer"))
        self.call("POST /api/configuration/reload")
        for headers in (cookie, bearer("engineer")):
            self.call("GET /api/board", status=401, headers=headers)

    def test_tls_serves_those_who_trust_its_certificate_and_nothing_in_the_clear(self) -> None:
        certificate, key = make_certificate(self.folder, "andon")
        other = make_certificate(self.folder, "other")[1]
        self.assertIn(
            "certificate's key",
            self.andon("serve", "--port", 0, "--certificate", certificate, "--private-key", other, code=2).stderr,
        )
        self.run_plant(table("server", certificate=certificate, private_key=key))
        self.assertTrue(self.link.startswith("https://"))
        self.raw(b"\x16\x03\x01")

        def call(path: str, body: bytes) -> http.client.HTTPResponse:
            connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=ssl.create_default_context(cafile=certificate)
            )
            connection.request("POST", path, body, self.credential)
            return connection.getresponse()

        with call("/api/session", b"") as reply:
            self.assertIn("; Secure", reply.getheader("Set-Cookie"))
        with call("/api/models/pump/versions", (self.folder / self.model).read_bytes()) as reply:
            self.assertEqual(reply.status, 201)
        with call("/api/models/pump/score", (self.folder / "healthy.csv").read_bytes()) as reply:
            self.assertEqual(len(json.load(reply)["scores"]), 1200)
        with self.assertRaises((OSError, http.client.HTTPException)):
            self.call("GET /health")

    def test_stalled_and_oversized_requests_hold_up_no_other(self) -> None:
        self.serve()
        self.add_model("pump")
        token = self.credential["Authorization"]
        head = f"POST /api/models/pump/score HTTP/1.1\r\nHost: localhost\r\nAuthorization: {token}\r\n".encode()
        for _ in range(150):  # in all, more than the server keeps
            for request in (b"", head, b"POST /api/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"):
                self.raw(request)
        for _ in range(50):
            self.raw(head + b"Content-Length: 9\r\n\r\n1")
        self.assertEqual(self.call("GET /api/board")["matching"], 1)
        for request, status in [
            (head + b"X: 1\r\n" * 9000, b"431"),
            (b"GET /" + b"a" * 40_000, b"431"),
            (b"hello\r\n\r\n", b"400"),
            (head + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n12", b"400"),
            (head + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"a" * 200_000, b"400"),
            (head + b"Content-Length: 9\r\nExpect: 100-continue\r\n\r\n", b"100"),
            (head + b"Content-Length: 99999999999\r\nExpect: 100-continue\r\n\r\n", b"413"),
        ]:
            self.assertEqual(self.raw(request).recv(12).split()[1], status, request[-40:])
        data = (self.folder / "healthy.csv").read_bytes()
        packed = {"Content-Encoding": "gzip"}
        self.assertEqual(
            self.call("POST /api/models/pump/score", gzip.compress(data), headers=packed),
            self.call("POST /api/models/pump/score", iter([data[:99], data[99:]])),
        )
        self.call("POST /api/models/pump/score", gzip.compress(data)[:-20], 400, packed)
