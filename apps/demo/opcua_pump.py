"""A made-up pump as an OPC UA server on loopback, for docs/opcua-tutorial.md. It needs the package asyncua.

It has two hours of history. Ten seconds after a client subscribes, its strainer blocks. It also plays the plant's
receiver, and prints each case that is posted to it.
"""

import argparse
import asyncio
import json
import logging
import math
import random
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from asyncua import Server, ua

HISTORY_SECONDS = 7200
HEALTHY_SECONDS = 10


def readings(second: int, is_blocked: bool) -> dict[str, float]:
    noise = random.Random(second % 86400)
    speed = 1400 + 80 * math.sin(second / 97) + 40 * math.sin(second / 31) + noise.gauss(0, 2)
    load = speed / 1450
    return {
        "Speed": speed,
        "Flow": 120 * load * (0.8 if is_blocked else 1) + noise.gauss(0, 0.5),
        "Pressure": 4.2 * load**2 + noise.gauss(0, 0.02),
        "Current": 31 * load**3 + noise.gauss(0, 0.15),
    }


def data_value(second: int, value: float) -> Any:
    return ua.DataValue(ua.Variant(round(value, 3)), SourceTimestamp=datetime.fromtimestamp(second, UTC))


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        case = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        print(f"Notification for {case['asset']}: {case['text']}\n{case['link']}", flush=True)
        self.send_response_only(204)
        self.end_headers()


async def run(port: int) -> None:
    server = Server()
    await server.init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{port}")
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    namespace = await server.register_namespace("urn:andon:pump")
    pump = await server.nodes.objects.add_object(namespace, "Pump")
    nodes = {
        name: await pump.add_variable(ua.NodeId(f"Pump.{name}", namespace), name, 0.0) for name in readings(0, False)
    }
    history = server.iserver.history_manager.storage
    for node in nodes.values():
        await history.new_historized_node(node.nodeid, None)
        await node.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))

    async def measure(second: int, is_blocked: bool, is_past: bool = False) -> None:
        for name, value in readings(second, is_blocked).items():
            await history.save_node_value(nodes[name].nodeid, data_value(second, value))
            if not is_past:
                await nodes[name].write_value(data_value(second, value))

    second = int(time.time())
    for past in range(second - HISTORY_SECONDS, second):
        await measure(past, False, is_past=True)
    await measure(second, False)
    async with server:
        print(f"The pump is at opc.tcp://127.0.0.1:{port}", flush=True)
        watched = 0
        while True:
            second += 1
            await asyncio.sleep(second - time.time())
            watched += bool(server.iserver.subscription_service.subscriptions)
            if watched == HEALTHY_SECONDS:
                print("The strainer blocks.", flush=True)
                watched += 1
            await measure(second, watched > HEALTHY_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=4840)
    parser.add_argument("--receiver-port", type=int, default=8471)
    options = parser.parse_args()
    logging.disable()
    receiver = HTTPServer(("127.0.0.1", options.receiver_port), Receiver)
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    asyncio.run(run(options.port))


if __name__ == "__main__":
    main()
