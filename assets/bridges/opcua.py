"""Reads an OPC UA server for Andon, which starts this script. It never writes to the server.

The first line of input is the request. While it follows, each further line gives every asset's nodes, with the time of
the latest reading that Andon has of each. It does not reconnect: it ends with an error, and Andon starts it again.
"""

import asyncio
import json
import logging
import math
import os
import sys
import threading
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


def say(**message: Any) -> None:
    print(json.dumps(message), flush=True)


try:
    from asyncua import Client, ua
    from asyncua.crypto import security_policies, uacrypto
    from cryptography import x509
except ImportError:
    say(error=f"OPC UA needs the package asyncua in {sys.executable}. Install it, or set $ANDON_PYTHON.")
    sys.exit(1)

DAY = 86400.0
REQUEST_SECONDS = 30
FEW_SAMPLES = 5  # a shorter gap raises no event
RETRY_SECONDS = 30  # for an asset with a node that the server refuses
PUBLISHING_SECONDS = 0.25
QUEUE_SIZE = 1000
NODES_AT_ONCE = 500
WINDOW_READINGS = 20_000  # that one window of history should bring
OVERFLOW_BITS = 0x0480


class Refused(Exception):
    """Its text is for the user."""


class Reading(NamedTuple):
    node: str
    time: float
    value: str | None  # None unless its quality is good
    is_last_known: bool = False


def reading_of(node: str, data: Any) -> Reading:
    stamps = [stamp for stamp in (data.SourceTimestamp, data.ServerTimestamp) if stamp and stamp.year > 1970]
    seconds = stamps[0].replace(tzinfo=UTC).timestamp() if stamps else time.time()
    value = data.Value.Value if data.Value else None
    value = value.Text if isinstance(value, ua.LocalizedText) else value
    is_good = data.StatusCode is None or data.StatusCode.value >> 30 == 0
    if not is_good or not isinstance(value, int | float | str) or (isinstance(value, float) and math.isnan(value)):
        return Reading(node, seconds, None)
    if isinstance(value, float) and data.Value.VariantType == ua.VariantType.Float:
        return Reading(node, seconds, f"{value:.7g}")
    return Reading(node, seconds, str(int(value) if isinstance(value, int) else value))


def in_time_order(readings: list[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda reading: reading.time)


class Server:
    def __init__(self, client: Any, namespaces: list[str]) -> None:
        self.client, self.namespaces = client, namespaces

    def node(self, address: str) -> Any:
        """A namespace's number can change when the server restarts, and its URI cannot."""
        if address.startswith("nsu="):
            uri, rest = address[4:].split(";", 1)
            if uri not in self.namespaces:
                raise Refused(f"The server has no namespace '{uri}'.")
            address = f"ns={self.namespaces.index(uri)};{rest}"
        try:
            prefix, name = address.split("s=", 2)[1:] if address.startswith("ns=") and ";s=" in address else ("", "")
            if prefix.endswith(";") and prefix[:-1].isdigit():  # the library would cut a name at a semicolon
                return self.client.get_node(ua.NodeId(name, int(prefix[:-1])))
            return self.client.get_node(address)
        except (ua.UaError, ValueError) as error:
            raise Refused(f"'{address}' is no node's id.") from error

    async def current(self, addresses: list[str]) -> list[Reading]:
        readings = []
        for first in range(0, len(addresses), NODES_AT_ONCE):
            part = addresses[first : first + NODES_AT_ONCE]
            request = ua.ReadParameters(TimestampsToReturn=ua.TimestampsToReturn.Both)
            request.NodesToRead = [ua.ReadValueId(self.node(address).nodeid, ua.AttributeIds.Value) for address in part]
            for address, data in zip(part, await self.client.uaclient.read(request), strict=True):
                refusals = (
                    "BadNodeIdUnknown",
                    "BadNodeIdInvalid",
                    "BadAttributeIdInvalid",
                    "BadNotReadable",
                    "BadUserAccessDenied",
                )
                if data.StatusCode is not None and data.StatusCode.name in refusals:
                    raise Refused(f"The server refuses the node '{address}': {data.StatusCode.name}.")
                readings.append(reading_of(address, data))
        return readings

    async def stored(self, address: str, start: float, end: float) -> list[Reading]:
        """Gives the readings from `start` to before `end`. Servers differ in which of the two they include."""
        details = ua.ReadRawModifiedDetails(IsReadModified=False, NumValuesPerNode=0, ReturnBounds=False)
        details.StartTime, details.EndTime = (
            datetime.fromtimestamp(bound, UTC) for bound in (start - 0.001, end + 0.001)
        )
        found: dict[float, Reading] = {}
        point = None
        while True:
            result = await self.node(address).history_read(details, point)
            if result.StatusCode.name == "BadNoData":
                break
            if result.StatusCode.name in ("BadContinuationPointInvalid", "BadNoContinuationPoints"):
                raise ConnectionError(result.StatusCode.name)
            if result.StatusCode.value >> 31:
                raise Refused(f"The server gives no history of '{address}': {result.StatusCode.name}.")
            before = len(found)
            for data in getattr(result.HistoryData, "DataValues", None) or []:
                reading = reading_of(address, data)
                found[reading.time] = reading
            if not result.ContinuationPoint:
                break
            if result.ContinuationPoint == point and len(found) == before and found:
                raise Refused(f"The server repeats the same part of the history of '{address}'.")
            point = result.ContinuationPoint
        return [reading for reading in found.values() if start <= reading.time < end]

    async def history(self, spans: dict[str, tuple[float, float]]) -> AsyncIterator[list[Reading]]:
        """Gives the readings of each node's span in time order, a window at a time."""
        start, width = min((span[0] for span in spans.values()), default=0.0), 3600.0
        while any(start < span[1] for span in spans.values()):
            end, readings = start + width, []
            for address, (first, last) in spans.items():
                if first < end and start < last:
                    readings += await self.stored(address, max(first, start), min(last, end))
            yield in_time_order(readings)
            start, width = end, min(width * 2, 7 * DAY) if len(readings) < WINDOW_READINGS else max(width / 2, 1.0)


@dataclass
class Asset:
    name: str
    latest: dict[str, float | None]  # by node, the time of the last reading that was passed on
    waiting: list[tuple[float, Reading]] = field(default_factory=list)  # each after the time at which it came
    covered: dict[str, Reading] = field(default_factory=dict)  # up to which the history has given a node's readings
    is_live: bool = False
    next_try: float = 0

    def pass_on(self, readings: list[Reading]) -> None:
        if readings:
            self.latest.update((reading.node, reading.time) for reading in readings)
            say(asset=self.name, readings=readings)

    def is_new(self, reading: Reading) -> bool:
        covered = self.covered.get(reading.node)
        if covered and (reading.time < covered.time or reading == covered):
            return False
        self.covered.pop(reading.node, None)
        return True

    def release(self, before: float) -> None:
        """One instant's readings can come in several notifications, so each waits a little for the others."""
        horizon = max((reading.time for arrival, reading in self.waiting if arrival <= before), default=-math.inf)
        due = [reading for _, reading in self.waiting if reading.time <= horizon and self.is_new(reading)]
        self.waiting = [entry for entry in self.waiting if entry[1].time > horizon]
        self.pass_on(in_time_order(due))


class Follower:
    def __init__(self, server: Server, request: Json) -> None:
        self.server, self.request = server, request
        self.assets: dict[str, Asset] = {}
        self.listeners: dict[Any, list[tuple[Asset, str]]] = {}  # by node id
        self.subscription: Any = None
        self.handles: dict[Any, int] = {}
        self.failure = ""

    def datachange_notification(self, node: Any, _value: Any, change: Any) -> None:
        data = change.monitored_item.Value
        for asset, address in self.listeners.get(node.nodeid, []):
            asset.waiting.append((time.monotonic(), reading_of(address, data)))
            if data.StatusCode is not None and data.StatusCode.value & OVERFLOW_BITS == OVERFLOW_BITS:
                say(asset=asset.name, lost=1)

    def status_change_notification(self, change: Any) -> None:
        self.failure = change.Status.name

    def forget(self, asset: Asset) -> None:
        asset.waiting.clear()
        for listeners in self.listeners.values():
            listeners[:] = [entry for entry in listeners if entry[0] is not asset]

    async def take_orders(self, wanted: dict[str, dict[str, float | None]]) -> None:
        earlier, self.assets = self.assets, {}
        for name, latest in wanted.items():
            old = earlier.get(name)
            if old and old.is_live and old.latest.keys() == latest.keys():
                self.assets[name] = earlier.pop(name)
                say(asset=name, trouble="")
            else:
                self.assets[name] = Asset(
                    name, {node: (old.latest if old and node in old.latest else latest)[node] for node in latest}
                )
        for old in earlier.values():
            self.forget(old)
        for nodeid in [nodeid for nodeid in self.handles if not self.listeners.get(nodeid)]:
            await self.subscription.unsubscribe(self.handles.pop(nodeid))

    async def subscribe(self, asset: Asset) -> None:
        nodes = {address: self.server.node(address) for address in asset.latest}
        for address, node in nodes.items():
            self.listeners.setdefault(node.nodeid, []).append((asset, address))
        new = {node.nodeid: address for address, node in nodes.items() if node.nodeid not in self.handles}
        if not new:
            return
        results = await self.subscription.subscribe_data_change(
            [nodes[address] for address in new.values()],
            queuesize=QUEUE_SIZE,
            sampling_interval=1000 * self.request["sampling"],
        )
        self.handles.update(
            (nodeid, result) for nodeid, result in zip(new, results, strict=True) if isinstance(result, int)
        )
        for address, result in zip(new.values(), results, strict=True):
            if not isinstance(result, int):
                raise Refused(f"The server refuses the node '{address}': {result.name}.")

    async def catch_up(self, asset: Asset) -> None:
        """It has subscribed first, so whatever is later than the values that it reads here comes by itself."""
        current = await self.server.current(list(asset.latest))
        asset.covered = {reading.node: reading for reading in current}
        unchanged = [own for own in current if own.time <= (asset.latest[own.node] or math.inf)]
        asset.pass_on([reading._replace(is_last_known=True) for reading in unchanged])

        def behind() -> list[Reading]:
            return [reading for reading in current if reading.time > (asset.latest[reading.node] or 0)]

        # The current values take their places in time among the stored ones, whether or not the server has stored them.
        spans = {reading.node: ((asset.latest[reading.node] or 0) + 1e-5, reading.time) for reading in behind()}
        passed = max((own for own in asset.latest.values() if own), default=math.inf)
        missed = max((reading.time for reading in behind()), default=0) - passed
        samples = int(max(missed, 0) / self.request["sampling"]) - 1
        is_filled = samples < FEW_SAMPLES
        say(asset=asset.name, break_is_kept=True)  # a server that was down itself has a hole in its history
        try:
            async for readings in self.server.history(spans):
                is_filled |= bool(readings)
                last = readings[-1].time if readings else -math.inf
                asset.pass_on(in_time_order(readings + [reading for reading in behind() if reading.time <= last]))
                self.release()
        except (
            Refused,
            ua.uaerrors.BadServiceUnsupported,
            ua.uaerrors.BadHistoryOperationUnsupported,
            ua.uaerrors.BadUserAccessDenied,
        ) as error:
            say(asset=asset.name, warning=f"What '{asset.name}' read while Andon was away cannot be scored. {error}")
        if not is_filled:
            say(asset=asset.name, break_is_kept=False)
        asset.pass_on(in_time_order(behind()))

    async def start(self, asset: Asset) -> None:
        try:
            await self.subscribe(asset)
            await self.catch_up(asset)
            asset.is_live = True
            say(asset=asset.name, trouble="")
        except Refused as error:
            self.forget(asset)
            asset.next_try = time.monotonic() + RETRY_SECONDS
            say(asset=asset.name, trouble=str(error))

    def release(self) -> None:
        # The library makes a subscription anew if it stalls, and then readings are missing.
        if self.failure or self.subscription.subscription_id != self.first_id:
            raise ConnectionError(self.failure or "the subscription has stalled")
        for asset in self.assets.values():
            if asset.is_live and asset.waiting:
                asset.release(time.monotonic() - self.request["lag"])

    async def run(self, orders: "asyncio.Queue[Json]") -> None:
        self.subscription = await self.server.client.create_subscription(1000 * PUBLISHING_SECONDS, self)
        self.first_id = self.subscription.subscription_id
        while True:
            while not orders.empty():
                await self.take_orders(orders.get_nowait())
            for asset in self.assets.values():
                if not asset.is_live and time.monotonic() >= asset.next_try:
                    await self.start(asset)
            await asyncio.sleep(0.1)
            self.release()


async def check(server: Server, request: Json) -> None:
    count = bad = 0
    for name, addresses in request["assets"].items():
        try:
            readings = await server.current(addresses)
        except Refused as error:
            raise Refused(f"{name}: {error}") from error
        count, bad = count + len(readings), bad + sum(reading.value is None for reading in readings)
    say(found=f"{request['url']} gives {count} of {count} tags" + (f", {bad} of them with bad quality" if bad else ""))


async def fetch_history(server: Server, request: Json) -> None:
    """A tag that has not changed since before the first reading gets its value at that time."""
    current, silent, is_first = await server.current(request["nodes"]), set(request["nodes"]), True
    async for readings in server.history(dict.fromkeys(request["nodes"], (request["from"], request["to"]))):
        if readings and is_first:
            readings[:0] = [own._replace(time=readings[0].time) for own in current if own.time < request["from"]]
            is_first = False
        silent -= {reading.node for reading in readings}
        say(readings=readings)
    if silent and not is_first:
        say(warning=f"The server has no reading in that period of {', '.join(sorted(silent))}.")


async def list_tags(server: Server, request: Json) -> None:
    start = server.node(request["below"]) if request["below"] else server.client.nodes.objects
    folders, seen, count = [(start, "")], {start.nodeid}, 0
    while folders and len(seen) < 10 * request["most"]:
        folder, path = folders.pop(0)
        for child in await folder.get_children_descriptions():
            if child.NodeId.NamespaceIndex == 0 or child.NodeId in seen:
                continue
            seen.add(child.NodeId)
            name = path + (child.DisplayName.Text or child.BrowseName.Name)
            if child.NodeClass == ua.NodeClass.Object:
                folders.append((server.client.get_node(child.NodeId), name + "/"))
            elif child.NodeClass == ua.NodeClass.Variable:
                say(name=name, node=ua.NodeId(child.NodeId.Identifier, child.NodeId.NamespaceIndex).to_string())
                if (count := count + 1) == request["most"]:
                    return


def pem_or_der(path: str) -> Any:
    content = Path(path).read_bytes()
    return uacrypto.CertProperties(content, extension="pem" if b"-----BEGIN" in content else "der")


async def offered_certificates(url: str) -> list[bytes]:
    """This only makes a clear message. A server cannot read what is meant for another certificate, and stays silent."""
    try:
        endpoints = await Client(url).connect_and_get_server_endpoints()
    except (OSError, ua.UaError):
        return []
    return [endpoint.ServerCertificate for endpoint in endpoints if endpoint.ServerCertificate]


async def client_for(request: Json) -> Any:
    client = Client(request["url"], timeout=REQUEST_SECONDS, watchdog_intervall=10)
    client.name = client.description = "Andon"
    client.session_timeout = 60_000  # servers have few sessions, and one that a crash leaves should soon be free
    if request["user"]:
        client.set_user(request["user"])
        client.set_password(request["password"])
    if request["security"] == "none":
        return client
    try:
        own, key, theirs = (pem_or_der(request[name]) for name in ("certificate", "private_key", "server_certificate"))
        certificate = await uacrypto.load_certificate(own.path_or_content, own.extension)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        client.application_uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
        policy = getattr(security_policies, "SecurityPolicy" + request["policy"].replace("_", ""))
        mode = ua.MessageSecurityMode.Sign if request["security"] == "sign" else ua.MessageSecurityMode.SignAndEncrypt
        trusted = uacrypto.der_from_x509(await uacrypto.load_certificate(theirs.path_or_content, theirs.extension))
        if (offered := await offered_certificates(request["url"])) and not any(
            own.startswith(trusted) for own in offered
        ):
            raise Refused(f"The server at {request['url']} has another certificate than server_certificate.")
        await client.set_security(policy, own, key, server_certificate=theirs, mode=mode)
    except (OSError, ValueError, TypeError, IndexError, x509.ExtensionNotFound) as error:
        raise Refused(
            "A certificate or the key cannot be used. The key must have no password, and Andon's certificate needs "
            "a URI among its alternative names."
        ) from error
    return client


async def beat() -> None:
    while True:
        say(is_alive=True)
        await asyncio.sleep(5)


async def serve(request: Json, orders: "asyncio.Queue[Json]") -> None:
    async with await client_for(request) as client:
        server = Server(client, await client.get_namespace_array())
        heart = asyncio.create_task(beat())
        if request["command"] == "follow":
            await Follower(server, request).run(orders)
        elif request["command"] == "history":
            await fetch_history(server, request)
        else:
            await (check if request["command"] == "check" else list_tags)(server, request)
        heart.cancel()


async def main() -> None:
    logging.disable()
    request = json.loads(sys.stdin.readline())
    orders: asyncio.Queue[Json] = asyncio.Queue()
    loop, work = asyncio.get_running_loop(), asyncio.create_task(serve(request, orders))

    def read_orders() -> None:
        try:
            for line in sys.stdin:
                loop.call_soon_threadsafe(orders.put_nowait, json.loads(line))
        finally:
            loop.call_soon_threadsafe(work.cancel)  # which closes the session
            time.sleep(1.5)
            os._exit(0)

    threading.Thread(target=read_orders, daemon=True).start()
    try:
        await work
        say(done=True)
    except Refused as error:
        say(error=str(error))
    except Exception as error:
        cause = str(error).rstrip(".") or (
            "it does not answer" if isinstance(error, TimeoutError) else type(error).__name__
        )
        say(error=f"The OPC UA server at {request['url']} is out of reach, or refuses: {cause}.")
    finally:
        os._exit(0)  # the thread that reads would hold up an ordinary exit


asyncio.run(main())
