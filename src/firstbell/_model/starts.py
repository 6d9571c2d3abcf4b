"""How a host starts a server, and what was seen when firstbell did the same."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from .edits import Keys
from .servers import Endpoint

CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
TASKS = "io.modelcontextprotocol/tasks"  # the extension's name
MODERN = "2026-07-28"
LEGACY = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class StartRules(NamedTuple):
    """One host's ways. The defaults forgive the most, so an unknown host raises no false alarm."""

    is_measured: bool = False
    from_desktop: bool = False  # it is often opened with no terminal's variables

    # Which of the host's variables the server gets.
    passes: tuple[str, ...] = ()  # only these; with none, all
    passes_on_windows: tuple[str, ...] = ()
    withholds_names: str = ""  # three patterns
    withholds_values: str = ""
    never_withholds: str = ""
    refuses: tuple[str, ...] = ()  # it drops these from an entry's own
    adds: Mapping[str, str] = {}

    # How references in an entry are filled in. The first form is the one to advise.
    fills: tuple[str, ...] = ()  # of ${NAME}, $NAME, ${env:NAME}, {env:NAME} and {file:PATH}
    knows_workspace: bool = False  # ${workspaceFolder} and its kin
    unset: Literal["kept", "empty", "empty in tables"] = "kept"
    empty_is_unset: bool = True  # so that ${NAME:-default} gives the default

    cwd: str = ""  # the entry's key for the server's folder
    env_file: str = ""  # and for a file of variables
    splits_command: bool = False
    runs_plain_scripts: bool = False  # one with no #! line

    # The handshake. A probe is the 2026 protocol's first message.
    client: str = "firstbell"
    version: str = "2025-11-25"
    capabilities: tuple[str, ...] = ("roots",)
    probes: tuple[str, ...] | None = None  # on these transports; None is not known
    probe_wait: float = 10  # before `initialize` follows
    probe_share: float = 0.5  # or this much of the limit, if that is less
    restarts_at_share: bool = False
    first_turn_s: float = math.inf  # a server that starts later misses it
    takes_any_version: bool = True
    stderr_bytes: tuple[float, float] = (math.inf, math.inf)  # seen to pass, and seen to hang it
    tries_other_transport: Literal["never", "from http", "untyped", "always"] = "always"

    # The tools. What a flaw costs: nothing, that tool, or all.
    needs_capability: bool = False
    no_schema: Literal["", "tool", "all"] = "tool"
    odd_schema: Literal["", "tool", "all"] = ""  # its type is not object
    odd_property: Literal["", "tool", "all"] = ""
    longest_name: float = math.inf


class Reference(NamedTuple):
    """One in an entry that did not get a value."""

    key: Keys  # within the entry
    text: str  # it may be a part of a password that only looks like one
    variable: str
    fate: Literal["foreign", "kept", "emptied", "asked for", "no file"]


class ServerLaunch(NamedTuple):
    """A server's entry as its host acts on it. It holds secrets: never show it."""

    endpoint: Endpoint
    references: tuple[Reference, ...] = ()
    withheld: tuple[str, ...] = ()  # variables that the host has, and the server does not get
    refused: tuple[str, ...] = ()  # the entry's own that the host drops
    given: tuple[str, ...] = ()  # every value that the entry gave
    env_file: str = ""  # that the host has loaded
    tries_both: bool = False  # kinds of HTTP
    only_tools: tuple[str, ...] | None = None
    hidden_tools: tuple[str, ...] = ()
    fields: Mapping[str, Any] = {}  # as written


class Handshake(NamedTuple):
    """What a host sends, and when."""

    client: str
    version: str
    capabilities: tuple[str, ...]
    probe_wait: float = 0  # with 0, it sends no probe
    restarts: bool = False  # after that wait, and does not go on with the same process


class Refusal(NamedTuple):
    """Why a URL gave no MCP."""

    kind: Literal["refused", "unreachable", "certificate", "status", "web page", "moved", "bad url"]
    status: int = 0
    detail: str = ""  # where it has moved to
    offers_sign_in: bool = False


class Watched(NamedTuple):
    """One start. Times are seconds, and None where no answer came."""

    transport: str = "stdio"  # the one that the server speaks
    start_s: float | None = None
    list_s: float | None = None
    asked_at: float = 0  # when `initialize` was sent
    waited_s: float = 0  # for the answer that never came
    lost_s: float = 0  # on a first start, or on a probe that got no answer
    version: str = ""
    has_capability: bool = True
    tools: tuple[Any, ...] = ()
    error: str = ""  # that it answered with
    refusal: Refusal | None = None
    exit_status: int | None = None
    stderr: str = ""  # its end
    stderr_bytes: int = 0
    stray: str = ""  # the first text on stdout that is no message
    framing: Literal["", "indented", "content-length", "glued", "unflushed"] = ""
    is_stdin_unread: bool = False
