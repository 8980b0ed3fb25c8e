"""asyncua's server with a pump, for the tests. Each line of input is a list of rows, and the first is its history.

After the port, it may be given its certificate, its key, and the one client's certificate that it trusts.
"""

import asyncio
import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from asyncua import Server, ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.crypto.uacrypto import der_from_x509, load_certificate
from line_harness import COLUMNS


class OneUser:
    def __init__(self, certificate: bytes) -> None:
        self.certificate = certificate

    def get_user(self, _server: Any, username: Any = None, password: Any = None, certificate: Any = None) -> Any:
        return (
            User(role=UserRole.User)
            if (username, password, certificate) == ("andon", "open sesame", self.certificate)
            else None
        )


async def main(port: str, *files: str) -> None:
    logging.disable()
    server = Server(user_manager=OneUser(der_from_x509(await load_certificate(files[2]))) if files else None)
    await server.init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{port}")
    server.set_security_policy(
        [ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt if files else ua.SecurityPolicyType.NoSecurity]
    )
    if files:
        await server.load_certificate(files[0])
        await server.load_private_key(files[1], format="pem")
    namespace = await server.register_namespace("urn:plant")
    pump = await server.nodes.objects.add_object(namespace, "Pump")
    nodes = {
        name: await pump.add_variable(ua.NodeId(f"Pump;{name}", namespace), ua.QualifiedName(name, namespace), 0.0)
        for name in COLUMNS
    }
    history = server.iserver.history_manager.storage
    history.max_history_data_response_size = 100  # so that a read takes several pages
    for node in nodes.values():
        await history.new_historized_node(node.nodeid, None)
        await node.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))

    async def take_line(is_history: bool) -> None:
        rows = json.loads(await asyncio.to_thread(sys.stdin.readline))
        for row in rows:
            for name, value in row["values"].items():
                status = ua.StatusCode(ua.StatusCodes.UncertainLastUsableValue if row["bad"] == name else 0)
                data = ua.DataValue(ua.Variant(float(value)), status, datetime.fromtimestamp(row["time"], UTC))
                await history.save_node_value(nodes[name].nodeid, data)
                if not is_history or row in (rows[0], rows[-1]):
                    await server.write_attribute_value(nodes[name].nodeid, data)

    await take_line(True)
    async with server:
        while True:
            print("done", flush=True)
            await take_line(False)


asyncio.run(main(*sys.argv[1:]))
