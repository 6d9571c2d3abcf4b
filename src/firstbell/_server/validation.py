"""What a strict server of the 2026 protocol refuses, and with which HTTP status."""

from collections.abc import Iterable

from mcp.shared import inbound

from .._files.jsondoc import table
from .._model.starts import LEGACY, VERSION_KEY
from . import rpc
from .rpc import Json


def is_modern(request: Json, headers: Iterable[tuple[str, str]]) -> bool:
    named = dict(headers).get(inbound.MCP_PROTOCOL_VERSION_HEADER)
    return VERSION_KEY in rpc.meta(request) or named not in (None, *LEGACY)


def refusal(request: Json, headers: Iterable[tuple[str, str]]) -> Json | None:
    verdict = inbound.classify_inbound_request(request, headers=dict(headers))
    if isinstance(verdict, inbound.InboundLadderRejection):
        return rpc.refuse(request, verdict.code, verdict.message, **table(verdict.data))
    return None


def status_of(reply: Json) -> int:
    return inbound.ERROR_CODE_HTTP_STATUS.get(table(reply.get("error")).get("code", 0), 200)
