"""A measured path's timers. Whose they are is not known, so they are named `path.*`."""

from functools import partial

from ..._files import disk
from ..._files.jsondoc import JsonDoc
from ..._model import durations
from ..._model.edits import Remedy
from ..._model.errors import FirstbellError
from ..._model.findings import Finding
from ..._model.measured import FORMAT
from ..._model.path import UNBUFFERED, Flipped, Hop, LayerFile, Route, split_url
from ..._model.proxy import PAGE, Buffering
from ..._model.text import one_line
from ..._model.timers import Binding, Origin, Quirks, Timer
from .symptoms import ADVICE

_SECONDS = ("window_s", "first_byte_s", "idle_s", "wall_s", "starved_s")
_FLAGS = ("conclusive", "buffers", "retried", "holds_headers", "header_unbuffers")


class MeasuredPath:
    rejected: Finding | None = None

    def __init__(self, file: LayerFile) -> None:
        self.files = [file.path]
        self.findings: list[Finding] = []
        self._doc = JsonDoc(file.path, disk.decode(file.data))
        self._require_sound()
        self._data = self._doc.data
        self._url = one_line(str(self._data.get("url") or "a URL"), 100)

    def route(self, url: str | None, flipped: Flipped) -> list[Hop]:
        if url is None:
            return []
        if not self._data["conclusive"]:
            return [Hop(unmodelled=(f"The measurement of {self._url} could not tell its timers.",))]
        inner = self._hop()
        if split_url(url).hostname != split_url(self._url).hostname:
            inner = inner._replace(notes=(f"The call is taken to go the way of {self._url}.",))
        # This timer stands outside the buffer that keeps the keep-alives from it.
        starved = self._timer("path.buffered", "starved_s", Binding.IDLE)
        return [Hop(starved, _remedy), inner] if starved else [inner]

    def survey(self) -> list[tuple[str, Route]]:
        return [(f"The path to {self._url}, as measured", partial(self.route, self._url))]

    def _hop(self) -> Hop:
        data, window = self._data, durations.show(self._data["window_s"])
        timers = (
            *self._timer("path.first_byte", "first_byte_s", Binding.FIRST_BYTE),
            *self._timer("path.idle", "idle_s", Binding.IDLE),
            *self._timer("path.wall", "wall_s", Binding.WALL),
        )
        buffering = Buffering(
            on=bool(data.get("buffers") or data.get("holds_headers")),
            holds=PAGE if data.get("buffers") else 0,
            obeys_header=bool(data.get("header_unbuffers")),
            holds_headers=bool(data.get("holds_headers")),
        )
        retried = "The path sends a call again when it times out, so the tool can run twice."
        return Hop(
            timers,
            _remedy,
            attempts={"path.first_byte": data.get("attempts") or 1 + bool(data.get("retried"))},
            relay=buffering.relay,
            unknowns=(UNBUFFERED,) if buffering.obeys_header else (),
            warnings=(retried,) if data.get("retried") else (),
            known_for=data["window_s"],
            beyond=f"The path was measured with a window of {window}, and this call is longer. "
            "Measure it again with a longer --window.",
        )

    def _timer(self, name: str, key: str, binding: Binding) -> tuple[Timer, ...]:
        if (seconds := self._data.get(key)) is None:
            return ()
        origin = Origin(key, seconds, self._doc.path, self._doc.line(key), "applied", "as measured")
        # Before the headers, it is the first-byte limit that was seen to count.
        quirks = Quirks(from_headers=key == "idle_s")
        return (Timer(name, binding, seconds, "stop", (origin,), activity="byte", _quirks=quirks),)

    def _require_sound(self) -> None:
        doc, data = self._doc, self._doc.data
        if doc.fault:
            raise FirstbellError(f"has {doc.fault.message}", path=doc.path, line=doc.fault.line)
        if data.get("format") != FORMAT:
            is_newer = isinstance(data.get("format"), int) and data["format"] > FORMAT
            raise self._bad(
                "format", "is of a newer firstbell" if is_newer else f"must be {FORMAT}"
            )
        for key in _SECONDS:
            value = data.get(key)
            is_number = type(value) in (int, float) and 0 < (value or 0) <= durations.LONGEST
            if not is_number and (value is not None or key == "window_s"):
                raise self._bad(key, "must be a number of seconds")
        for key in _FLAGS:
            if not isinstance(data.get(key), bool if key == "conclusive" else bool | None):
                raise self._bad(key, "must be true or false")
        if type(attempts := data.get("attempts", 1)) is not int or not 0 < attempts < 1000:
            raise self._bad("attempts", "must be a whole number")

    def _bad(self, key: str, said: str) -> FirstbellError:
        return FirstbellError(f"{key} {said}", path=self._doc.path, line=self._doc.line(key))


def _remedy(name: str) -> Remedy:
    return Remedy(otherwise=ADVICE[name])
