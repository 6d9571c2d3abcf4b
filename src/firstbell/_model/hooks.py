"""What a host's hook tells of a call, in a form that is the same for every host."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .calls import Bash, Tool
from .past import PastCall
from .plan import ANY_COMMAND
from .symptoms import Sighting


class Plugin(NamedTuple):
    """How a host is made to send its events to `firstbell hook`."""

    folder: str  # that its files go in
    files: Mapping[str, str]  # each one's name there, and its template's path below `_hosts`
    hooks_file: str = ""  # that lists the commands to run, if the host runs commands
    events: Mapping[str, str] = {}  # each with its matcher
    timeout: int = 0  # for each, in the host's unit
    signs: Sequence[str] = ()  # an event without any of these words tells of no cut
    signs_in_record: Sequence[str] = ()  # the same for a cut that only the session's record has
    size_until: str = ""  # what follows these words in an event is only for the screen
    then: str = ""  # what is left for the user to do


class ReadBack(NamedTuple):
    """How much of a failed command's output the host read, where it reads only so much."""

    size: float  # in bytes
    is_exact: bool


class Happening(NamedTuple):
    """One call."""

    call: Bash | Tool
    seen: Sequence[Sighting] = ()  # messages that stand where the host puts its own
    lasted: float | None = None
    may_have_waited: bool = False  # `lasted` can hold more than a timer counts, such as a question
    rounding: float = 0.5  # the seconds by which a time in the host's messages may be off
    whole: str = ""  # an output that meets the host's limits only after the hook has run
    blocks: int = 1  # of text in that
    exit_code: int = 0
    read_back: ReadBack | None = None
    tells_the_model: bool = True  # not where added words would change what the host does
    key: str = ""  # if later events may tell of it again, what it is known by

    @classmethod
    def of_past(cls, past: PastCall) -> "Happening":
        call: Bash | Tool
        if past.server:
            call = Tool(past.server, "")
        else:  # what the command was decides no limit
            call = replace(ANY_COMMAND, timeout=past.asked or None, background=past.background)
        return cls(call, past.seen, past.rang_after, key=past.id)
