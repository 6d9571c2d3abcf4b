"""What the plugin's events say has happened. Each holds a part, as the database would."""

from collections.abc import Iterator
from typing import Any

from ..._files.jsondoc import table
from ..._model.hooks import Happening
from ..engine import causes
from ..engine.reader import Reader
from . import sessions


def happenings(reader: Reader, event: dict[str, Any]) -> Iterator[Happening]:
    part = table(event.get("part"))
    if not part or table(table(part.get("state")).get("time")).get("compacted"):
        return  # an old call, which is only being pruned
    if past := sessions.call_of(str(part.get("id")), part, reader, causes.recogniser(reader.spec)):
        # Its time holds a wait for the user's permission, and progress restarts the timer.
        yield Happening.of_past(past)._replace(may_have_waited=True)
