"""What a session tells the program that it runs in, and asks of it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from .calls import Bash, Tool
from .results import Status

Kind = Literal["started", "progress", "moved", "ended"]


@dataclass(frozen=True)
class Event:
    """A step in a call's life. `id` is the same for all of one call's events, and for its task.

    `status` comes with `ended`. `progress`, `total` and `message` are what an MCP server reported.
    """

    kind: Kind
    id: str
    call: Bash | Tool
    bell: str | None = None
    elapsed_s: float = 0.0
    _: KW_ONLY
    status: Status | None = None
    progress: float | None = None
    total: float | None = None
    message: str | None = None


@dataclass(frozen=True)
class Question:
    """A server asks the user for the values in `schema`, or to visit `url`."""

    server: str
    message: str
    _: KW_ONLY
    schema: Mapping[str, Any] | None = None
    url: str | None = None


@dataclass(frozen=True)
class ToolInfo:
    """One of a server's tools. `input_schema` is the JSON Schema of its arguments.

    `annotations` are the server's own hints, by the protocol's names, such as `destructiveHint`.
    """

    name: str
    description: str
    input_schema: Mapping[str, Any]
    _: KW_ONLY
    annotations: Mapping[str, Any] = field(default_factory=dict, compare=False)
    output_schema: Mapping[str, Any] | None = field(default=None, compare=False)
