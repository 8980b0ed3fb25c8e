"""The server and the MCP tools, through other makers' clients."""

import asyncio
import base64
import json
import shutil

import mcp
import numpy as np
import openapi_spec_validator
import prometheus_client.parser
import tritonclient.http as triton
from harness import BUILD
from image_harness import ImageTest
from line_harness import COLUMNS, HEADER, LineTest, readings, two_pumps

FAULTY = readings(2000, 200, (0, 100, 130, -8))


class Server(LineTest):
    def setUp(self):
        super().setUp()
        self.fit()
        self.serve()
        self.add_model("pump")

    def test_tritons_client_gets_the_commands_scores(self):
        client = self.enterContext(triton.InferenceServerClient(f"127.0.0.1:{self.port}"))
        self.assertTrue(
            client.is_server_live() and client.is_server_ready() and client.is_model_ready("pump", "1", self.credential)
        )
        self.assertFalse(client.is_model_ready("fan", headers=self.credential))
        self.assertEqual(
            [tensor["name"] for tensor in client.get_model_metadata("pump", headers=self.credential)["inputs"]], COLUMNS
        )
        expected = self.scored(self.write("new.csv", FAULTY))
        rows = np.array([line.split(",")[1:] for line in FAULTY], float)

        def infer(*arguments, **options):
            return client.infer(*arguments, headers=dict(self.credential), **options)  # it adds to the dict

        def tensor(name, values, binary=True):
            datatype = triton.np_to_triton_dtype(values.dtype)
            return triton.InferInput(name, list(values.shape), datatype).set_data_from_numpy(values, binary)

        times = tensor("time", np.array([line.split(",")[0] for line in FAULTY], object))
        by_name = [tensor(name, rows[:, j]) for j, name in enumerate(COLUMNS)][::-1]
        for inputs in ([tensor("x", rows)], [tensor("x", rows, False)], [times, *by_name]):
            result = infer("pump", inputs, request_id="7")
            np.testing.assert_allclose(result.as_numpy("score"), [float(row["score"]) for row in expected], 1e-4, 1e-4)
            self.assertEqual(result.as_numpy("alarm").tolist(), [row["alarm"] == "1" for row in expected])
            self.assertEqual((result.as_numpy("cause")[110], result.get_response()["id"]), ("flow", "7"))
        result = infer("pump", by_name, "1", [triton.InferRequestedOutput("alarm")])
        self.assertIsNone(result.as_numpy("score"))
        for inputs, cause in ((by_name[:2], "'flow' is missing"), ([tensor("x", rows[:, :2])], "rows, 3")):
            with self.assertRaisesRegex(triton.InferenceServerException, cause):
                infer("pump", inputs)
        for fields, field in (
            ({"shape": [2, 3]}, "data"),
            ({"shape": [-1]}, "shape"),
            ({"datatype": "FP8"}, "datatype"),
        ):
            body = {"inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 3], "data": [[1, 2, 3]]} | fields]}
            self.assertEqual(self.call("POST /v2/models/pump/infer", body, 400)["field"], field)

    def test_the_document_and_the_metrics_are_valid(self):
        openapi_spec_validator.validate(self.call("GET /openapi.json"))
        self.watched([HEADER, *FAULTY[:9], "junk", *FAULTY[9:]], "--asset", 'the "big" one')
        families = prometheus_client.parser.text_string_to_metric_families(self.call("GET /metrics").decode())
        samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
        self.assertEqual([samples[f"andon_{name}_total", 'the "big" one'] for name in ("rows", "malformed")], [200, 1])
        self.assertEqual(samples["andon_http_requests_total", "addModel", "201"], 1)


class ServedImages(LineTest, ImageTest):
    def test_an_image_scores_alike_by_every_route(self):
        self.andon("run", self.plates(), "--out", "fit")
        self.serve()
        self.add_model("camera")
        name, score = max(self.scores("fit").items(), key=lambda item: item[1])
        image = (self.folder / "plates/test" / name).read_bytes()
        [scored] = self.call("POST /api/models/camera/score", image, headers={"Content-Type": "image/png"})["scores"]
        tensor = {"name": "image", "datatype": "BYTES", "shape": [1], "data": [base64.b64encode(image).decode()]}
        inferred = self.call("POST /v2/models/camera/infer", {"inputs": [tensor]})["outputs"][0]["data"]
        for served in (scored["score"], *inferred):
            self.assertAlmostEqual(served, score, delta=1e-4 * score)


class Mcp(LineTest, ImageTest):
    def calls(self, *calls, **options):
        server = mcp.StdioServerParameters(
            command=str(BUILD / "andon"), args=["mcp", str(self.folder / "plant")], env=self.environment
        )

        async def talk():
            async with mcp.Client(server, **options) as client:
                names = [tool.name for tool in (await client.list_tools()).tools]
                self.assertEqual(names, ["profile", "run", "score", "explain", "inspect", "cases", "explain_case"])
                return [await client.call_tool(name, arguments) for name, arguments in calls]

        return asyncio.run(talk())

    def setUp(self):
        super().setUp()
        (self.folder / "plant").mkdir()
        self.write("plant/log.csv", readings(1500, 500) + FAULTY)

    def test_every_tool_with_and_without_a_handshake(self):
        shutil.copytree(self.plates(), self.folder / "plant/plates")
        for mode in ("legacy", "auto"):
            results = self.calls(
                ("profile", {"data": "log.csv"}),
                ("run", {"data": "log.csv", "healthy": "500"}),
                ("score", {"model": "andon-run/model.andon", "data": "log.csv", "out": "again"}),
                ("explain", {"out": "andon-run", "limit": 2}),
                ("inspect", {"images": "plates/test", "class": "plate", "normal": "plates/train"}),
                mode=mode,
            )
            self.assertEqual([result.content[0].text for result in results if result.is_error], [])
            profile, run, score, explained, inspected = (result.structured_content for result in results)
            self.assertEqual((profile["kind"], run["found"], score["scored"]), ("series", True, 700))
            self.assertEqual(
                (explained["strongest_events"][0]["sensor_1"], len(explained["highest_scores"])), ("flow", 2)
            )
            self.assertEqual(inspected["worst"][0]["verdict"], "anomalous")

    def test_a_fleet_is_fitted_scored_and_explained_by_asset(self):
        (self.folder / "plant/pumps.csv").write_text(two_pumps())
        run, score, explained, whole, single = self.calls(
            ("run", {"data": "pumps.csv", "group_by": "pump", "healthy": "400", "method": "var"}),
            ("score", {"model": "andon-fleet", "data": "pumps.csv"}),
            ("explain", {"out": "andon-fleet/assets/P1"}),
            ("explain", {"out": "andon-fleet"}),
            ("score", {"model": "andon-fleet/assets/P1/model.andon", "data": "pumps.csv", "group_by": "pump"}),
        )
        for reply in (run.structured_content, score.structured_content):
            self.assertEqual((reply["found"], reply["clear"], reply["assets"][0]["asset"]), (True, False, "P 2"))
        self.assertEqual([result.is_error for result in (explained, whole, single)], [False, True, True])

    def test_no_path_leaves_the_folder(self):
        self.write("outside.csv", FAULTY)
        (self.folder / "plant/deep").mkdir()
        (self.folder / "plant/deep/link.csv").symlink_to(self.folder / "outside.csv")
        (self.folder / "plant/nowhere").symlink_to(self.folder / "made")
        calls = [
            ("profile", {"data": path})
            for path in (
                "../outside.csv",
                str(self.folder / "outside.csv"),
                "deep/link.csv",
                "deep",
                "none/../../outside.csv",
                "none/../deep/link.csv",
            )
        ]
        calls += [("run", {"data": "log.csv", "out": out}) for out in ("../made", "nowhere", "nowhere/x")]
        for result in self.calls(*calls):
            self.assertTrue(result.is_error)
            self.assertIn("leads outside", result.content[0].text)
        self.assertFalse((self.folder / "made").exists())

    def test_mistakes_get_the_protocols_errors(self):
        def request(method, **params):
            return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

        lines = [
            "{",
            "[]",
            request("tools/list"),
            request("tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "1"}),
        ]
        lines += [
            request("initialize"),
            request("sing"),
            request("tools/call", name="x"),
            request("tools/call", name="run"),
        ]
        replies = [json.loads(line) for line in self.andon("mcp", "plant", stdin="\n".join(lines)).stdout.splitlines()]
        self.assertEqual(
            [reply.get("error", {}).get("code") for reply in replies],
            [-32700, -32600, -32602, -32022, None, -32601, -32602, None],
        )
        self.assertIn("'data' is missing", replies[-1]["result"]["content"][0]["text"])
