"""A measured path has no words of its own. It is a suspect wherever a proxy leaves no mark."""

from ..._model import wordings
from ..._model.symptoms import Cause

TITLE = "A measured path"
_OR = ", or ask whoever runs the path to raise its limit"
ADVICE = {
    "path.first_byte": f"Have the server send its headers at once, and then keep-alives{_OR}",
    "path.idle": f"Have the server send keep-alives{_OR}",
    "path.wall": f"Have the server answer early with a handle to poll{_OR}",
    "path.buffered": "Turn off buffering on the path, which keeps the keep-alives from a timer",
}
_FIRST_BYTE, _IDLE, _WALL, _BUFFERED = (
    Cause(
        name,
        "Something on the measured path",
        "none that is known",
        "unknown",
        f"{advice}.",
        hint="the path that --via names",
        only_if_here=True,
    )
    for name, advice in ADVICE.items()
)

SYMPTOMS = (
    *wordings.shared("unmarked_504", _FIRST_BYTE, _WALL, _BUFFERED),
    *wordings.shared("cut_stream", _IDLE, _WALL, _BUFFERED),
)
