"""Makes a host's handshake and lists the tools. It calls none."""

import time
from typing import Any

from .._files.jsondoc import items, table
from .._model import VERSION
from .._model.starts import MODERN, VERSION_KEY, Handshake, Watched
from .channel import Channel, Json

_MOST_PAGES = 1_000


async def make(channel: Channel, how: Handshake, patience: float) -> Watched | None:
    """`patience` is for the handshake, and again for the list. None asks for a second start."""
    began, watched = time.monotonic(), Watched()
    client = {"name": how.client, "version": VERSION}
    capabilities: Json = {name: {} for name in how.capabilities}
    modern = {
        VERSION_KEY: MODERN,
        "io.modelcontextprotocol/clientInfo": client,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    }
    await channel.open()
    probe, answer = None, None
    if how.probe_wait:
        probe = channel.ask("server/discover", {"_meta": modern})
        answer = await channel.wait(probe, how.probe_wait)
        if answer is None and (how.restarts or channel.ended.done()):
            return None
    if not _is_modern(answer):
        watched = watched._replace(asked_at=time.monotonic() - began)
        params = {
            "protocolVersion": how.version,
            "capabilities": capabilities,
            "clientInfo": client,
        }
        asked = channel.ask("initialize", params)
        answer = await channel.wait(asked, patience - watched.asked_at)
        if probe and not probe.done():
            if answer is None and channel.ended.done():
                return None
            watched = watched._replace(lost_s=how.probe_wait)
        elif probe and _is_modern(probe.result()) and "result" not in (answer or {}):
            answer = probe.result()  # it was only slow to read, and has chosen the newer protocol
    if answer is None:
        return watched._replace(waited_s=time.monotonic() - began)
    if "result" not in answer:
        return watched._replace(error=_error_of(answer))

    result, is_modern = table(answer["result"]), _is_modern(answer)
    watched = watched._replace(
        start_s=time.monotonic() - began,
        version=MODERN if is_modern else str(result.get("protocolVersion", "")),
        has_capability="tools" in table(result.get("capabilities")),
    )
    if not is_modern:
        channel.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
    return await _list(channel, watched, {"_meta": modern} if is_modern else {}, patience)


async def _list(channel: Channel, watched: Watched, params: Json, patience: float) -> Watched:
    began = time.monotonic()
    tools: list[Any] = []
    cursors: list[object] = []
    while len(cursors) < _MOST_PAGES:
        page = channel.ask("tools/list", params | ({"cursor": cursors[-1]} if cursors else {}))
        answer = await channel.wait(page, began + patience - time.monotonic())
        if answer is None:
            return watched._replace(waited_s=time.monotonic() - began)
        if "result" not in answer:
            return watched._replace(error=_error_of(answer))
        tools += items(table(answer["result"]).get("tools"))
        cursor = table(answer["result"]).get("nextCursor")
        if not cursor or cursor in cursors:
            break
        cursors.append(cursor)
    return watched._replace(list_s=time.monotonic() - began, tools=tuple(tools))


def _is_modern(answer: Json | None) -> bool:
    return MODERN in items(table(table(answer).get("result")).get("supportedVersions"))


def _error_of(answer: Json) -> str:
    return str(table(answer.get("error")).get("message") or "an error with no words")[:4000]
