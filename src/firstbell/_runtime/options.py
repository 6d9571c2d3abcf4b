"""What holds for all of a session's calls."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._model import calls
from .._model.errors import FirstbellError
from .._model.events import Event, Question
from .._model.timers import Action

Answer = Mapping[str, Any] | None
OnEvent = Callable[[Event], object]
OnQuestion = Callable[[Question], Answer | Awaitable[Answer]]


@dataclass(frozen=True)
class Options:
    trust: frozenset[str] = frozenset()
    env: Mapping[str, str] | None = None
    on_timeout: Action | None = None
    plain: bool = False
    on_event: OnEvent | None = None
    on_question: OnQuestion | None = None
    cwd: str | calls.PathLike | None = None
    keep_env: bool = False
    is_supervised: bool = False  # its tasks have records of their own, so no journal is kept

    def __post_init__(self) -> None:
        calls.require_environment(self.env, may_remove=False)
        calls.require_folder(self.cwd)
        calls.require_action(self.on_timeout)
        for name in ("on_event", "on_question"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise FirstbellError(f"{name} is a function")
