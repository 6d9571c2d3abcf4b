"""A remote server behind `wrap`."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from .._files.jsondoc import parsed, table
from .._model.errors import FirstbellError
from .._model.servers import Endpoint
from .._runtime.mcp.mending import mended
from .._runtime.mcp.remote import failures
from .._runtime.mcp.remote.failures import FailedError
from .._runtime.mcp.remote.ledger import Heard, Sent
from .._runtime.mcp.remote.transport import Transport
from . import rpc, stdio
from .mirrored import Mirror
from .rpc import Json

_MOST_PAGES = 100
_HEADER_MISMATCH = -32020
_LARGE = 1 << 20  # characters


class _Relisting(NamedTuple):
    """A call that was refused for its headers, while the tools' schemas are read again."""

    call: Json
    pages: int = 0


class Remote:
    def __init__(
        self,
        endpoint: Endpoint,
        hear: Callable[[bytes], None],
        hear_large_answer: Callable[[Json], None],
    ) -> None:
        self._endpoint = endpoint
        self._hear = hear
        self._hear_large_answer = hear_large_answer
        self._transport: Transport | None = None
        self._early: list[bytes] = []
        self._closing = asyncio.get_running_loop().create_future()
        self._mirror = Mirror()
        self._relisting: dict[rpc.Id, _Relisting] = {}
        self._retried: set[rpc.Id] = set()

    async def run(self) -> str:
        try:
            transport = self._transport = Transport(self._endpoint, self)
        except (FirstbellError, ValueError) as error:
            failure = failures.of_error(error, self._endpoint.url, "never sent")
            for line in self._early:
                if rpc.is_request(message := table(rpc.parse(line))):
                    self.failed(message, failure)
            return f"{failure.what}."
        for line in self._early:
            self.send(line)
        self._early.clear()
        await asyncio.wait([transport.ended, self._closing], return_when=asyncio.FIRST_COMPLETED)
        await transport.close()
        return f"{transport.ended.result().what}." if transport.ended.done() else "was left."

    def send(self, line: bytes) -> None:
        if not self._transport:
            self._early.append(line)
            return
        message = table(rpc.parse(line))
        if not message.keys() & {"method", "result", "error"}:
            self._hear(rpc.dump(rpc.refuse(message, rpc.PARSE_ERROR, "Not a JSON-RPC message")))
            return
        if (cancelled := rpc.cancelled(message)) is not None:
            self._retried.discard(cancelled)
        # A header cannot hold half an emoji, though the body can.
        text = line.decode(errors="replace")
        readable = message if (whole := mended(text)) is text else table(parsed(whole))
        self._transport.send(Sent(message, line, self._mirror.headers(readable)))

    def close(self) -> None:
        if not self._closing.done():
            self._closing.set_result(None)

    def heard(self, heard: Heard) -> None:
        request = heard.answers
        if request is None:
            self._pass_on(heard)
            return
        method, result = request["method"], table(heard.message.get("result"))
        if method == "initialize" and not heard.error:
            self._mirror.is_legacy = True
        elif method == "tools/list" and "tools" in result:
            result["tools"] = self._mirror.learn(result)
            heard = heard._replace(text=rpc.dump(heard.message).decode())
        is_mismatch = method == "tools/call" and table(heard.error).get("code") == _HEADER_MISMATCH
        if relisting := self._relisting.pop(request["id"], None):
            self._go_on(relisting, result.get("nextCursor"))
        elif is_mismatch and not self._mirror.is_legacy and request["id"] not in self._retried:
            self._retried.add(request["id"])
            self._list(_Relisting(request))
        else:
            self._retried.discard(request["id"])
            self._pass_on(heard)

    def heard_junk(self, what: str) -> None:
        stdio.log(f"The server {what}\n".encode(errors="replace"))

    def failed(self, request: Json, failure: FailedError) -> None:
        text = f"The server behind firstbell wrap {failure.what}."
        if request["method"] == "tools/call":
            text += f" {failures.OUTCOMES[failure.fate]}"
        usual = rpc.METHOD_NOT_FOUND if failure.status == 404 else rpc.INTERNAL_ERROR
        error = {"code": usual, **(failure.said or {}), "message": text}
        reply = {"jsonrpc": "2.0", "id": request["id"], "error": error}
        self.heard(Heard(rpc.dump(reply).decode(), reply, request, error))

    def _pass_on(self, heard: Heard) -> None:
        # A large answer, as a line, would be copied and parsed again.
        if heard.answers and len(heard.text) > _LARGE:
            self._hear_large_answer(heard.message)
        else:  # in JSON a line break is only ever space
            self._hear(heard.text.replace("\n", " ").replace("\r", " ").encode())

    def _list(self, relisting: _Relisting, **params: object) -> None:
        meta = {
            key: value for key, value in rpc.meta(relisting.call).items() if key != "progressToken"
        }
        request = {"jsonrpc": "2.0", "id": (sent_id := rpc.fresh_id()), "method": "tools/list"}
        self._relisting[sent_id] = relisting
        self.send(rpc.dump(request | {"params": {"_meta": meta, **params}}))

    def _go_on(self, relisting: _Relisting, cursor: object) -> None:
        if relisting.call["id"] not in self._retried:
            return  # it was cancelled meanwhile
        if cursor is not None and relisting.pages < _MOST_PAGES:
            self._list(relisting._replace(pages=relisting.pages + 1), cursor=cursor)
        else:
            self.send(rpc.dump(relisting.call))
