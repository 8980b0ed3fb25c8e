"""Downloads, from a stand-in for the hub and another for its storage."""

import hashlib
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from image_harness import ImageTest

WEIGHTS = bytes(range(256)) * 400
SHA = hashlib.sha256(WEIGHTS).hexdigest()
COMMIT = "c0" * 20
HALF = len(WEIGHTS) // 2


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, headers, body=b""):
        self.server.test.requests.append((self.command, self.headers["Authorization"], self.headers["Range"]))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        test = self.server.test
        if test.refusals:
            self.reply(test.refusals.pop(0), {})
        elif not self.path.startswith("/renamed/"):
            self.reply(307, {"Location": test.renamed + self.path})
        else:
            metadata = {"X-Repo-Commit": test.commit, "X-Linked-ETag": f'W/"{SHA}"', "X-Linked-Size": len(WEIGHTS)}
            self.reply(302, metadata | {"Location": test.storage, "Content-Length": 7})

    def do_GET(self):
        test = self.server.test
        mishap = test.mishaps.pop(0) if test.mishaps else ""
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and mishap != "restart" else 0
        body = bytes(len(WEIGHTS) - start) if mishap == "corrupt" else WEIGHTS[start:]
        headers = {"Content-Length": len(body), "Content-Range": f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}"}
        self.reply(206 if start else 200, headers, body[:HALF] if mishap in ("cut", "stall") else body)
        if mishap == "stall":
            test.stalled.set()
            self.rfile.read()

    def log_message(self, *_):
        pass


class Hub(ImageTest):
    def setUp(self):
        super().setUp()
        self.requests, self.refusals, self.mishaps, self.commit = [], [], [], COMMIT
        self.renamed = "/renamed"
        self.stalled = threading.Event()
        self.storage = self.serve() + "/blob"
        self.environment |= {"HF_ENDPOINT": self.serve(), "HF_HUB_OFFLINE": "0", "HF_TOKEN": "s3cret", "no_proxy": "*"}
        self.model = self.cache / "models--facebook--dinov2-small"

    def serve(self):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.test = self
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def assert_cached(self):
        self.assertEqual((self.model / "refs/main").read_text(), COMMIT)
        link = self.model / "snapshots" / COMMIT / "model.safetensors"
        self.assertEqual((str(link.readlink()), link.read_bytes()), (f"../../blobs/{SHA}", WEIGHTS))
        self.assertEqual([path.name for path in (self.model / "blobs").iterdir()], [SHA])

    def test_a_download_is_announced_cached_and_keeps_the_token_from_the_storage(self):
        done = self.andon("fetch", "--out", "stick")
        self.assertIn("Downloading", done.stderr)
        self.assertNotIn("s3cret", done.stderr + done.stdout)
        self.assert_cached()
        self.assertEqual((self.folder / "stick/dinov2-small/model.safetensors").read_bytes(), WEIGHTS)
        self.andon("fetch")
        self.assertEqual(self.requests, [("HEAD", "Bearer s3cret", None)] * 2 + [("GET", None, None)])

    def test_a_redirect_within_the_hub_is_followed_however_it_is_written(self):
        endpoint = self.environment["HF_ENDPOINT"]
        for self.renamed in (endpoint + "/renamed", endpoint[5:] + "/renamed", "../../../../renamed"):
            with self.subTest(self.renamed):
                self.requests.clear()
                self.andon("fetch")
                self.assertEqual(self.requests, [("HEAD", "Bearer s3cret", None)] * 2 + [("GET", None, None)])
                shutil.rmtree(self.model)
        self.renamed = self.storage.removesuffix("/blob") + "/renamed"
        self.requests.clear()
        self.assertIn("commit", self.andon("fetch", code=2).stderr)
        self.assertEqual(len(self.requests), 1)

    def test_a_blob_in_the_shared_store_is_checked_against_its_sha256(self):
        self.andon("fetch")
        shared = self.cache / "blobs/ab" / ("ab" * 32)
        shared.parent.mkdir(parents=True)
        (self.model / "blobs" / SHA).rename(shared)
        (self.model / "blobs" / SHA).symlink_to(f"../../blobs/ab/{shared.name}")
        self.assertIn(SHA, self.andon("fetch").stdout)
        shared.write_bytes(WEIGHTS[:HALF])
        self.assertRegex(self.andon("fetch", code=2).stderr, f"damaged.*{shared.name}")
        shared.unlink()
        self.andon("fetch")
        self.assert_cached()

    def test_busy_servers_broken_lines_and_bad_bytes_are_outlasted(self):
        self.refusals, self.mishaps = [503], ["corrupt", "cut", "restart"]
        self.andon("fetch")
        self.assert_cached()
        self.assertEqual([part for verb, _, part in self.requests if verb == "GET"], [None, None, f"bytes={HALF}-"])

    def test_an_interrupted_download_is_unseen_and_then_resumed(self):
        self.mishaps = ["stall"]
        process = self.start("fetch")
        self.assertTrue(self.stalled.wait(60))
        partial = self.model / f"blobs/{SHA}.incomplete"
        while process.poll() is None and partial.stat().st_size < HALF:
            pass
        process.send_signal(signal.SIGINT)
        process.communicate()
        self.assertEqual([path.name for path in self.model.iterdir()], ["blobs"])
        self.andon("fetch")
        self.assert_cached()
        self.assertEqual(self.requests[-1], ("GET", None, f"bytes={HALF}-"))

    def test_what_cannot_be_trusted_is_refused_by_name(self):
        self.refusals = [404]
        self.assertRegex(self.andon("fetch", code=2).stderr, "facebook/dinov2-small.*404")
        self.commit = "../" * 13 + "x"
        self.assertIn("commit", self.andon("fetch", code=2).stderr)
        self.commit = COMMIT
        self.andon("fetch")
        (self.model / "blobs" / SHA).write_bytes(WEIGHTS[:HALF])
        self.assertRegex(self.andon("fetch", code=2).stderr, f"damaged.*{SHA}")
        self.assertIn("resnet18", self.andon("fetch", "alexnet", code=2).stderr)

    def test_offline_asks_nothing_and_an_absent_hub_is_a_warning(self):
        plates = self.plates()
        self.andon("run", plates, "--offline", "--top", 1)
        self.assertEqual(self.requests, [])
        self.refusals = [403]
        self.assertRegex(self.andon("run", plates, "--top", 1).stderr, "filter_bank instead.*403")
