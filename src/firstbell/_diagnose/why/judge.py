"""One ranking of the causes, from all the evidence.

The words give the candidates. The words around them say whether it was a start or a call, and may
name a program. A host that the user names, or that is set up here, comes before one that is not.
Then each is ranked by how well the time fits its limit, here or by default. A cause is only ever
compared with its own host's files.
"""

import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ... import _config
from ..._config import Config
from ..._hosts import registry
from ..._model.errors import FirstbellError
from ..._model.findings import Finding
from ..._model.symptoms import FATES, Cause, Sighting
from ..._model.timers import Binding, Timer, set_by_user
from ..advice import Step
from . import needs, signs
from .configured import Comparison, Configured
from .leftovers import Leftover
from .needs import Need

# A misfit is the logarithm of the time over the limit, so 0.12 is about an eighth late.
_FITS = 0.12
_NO_DEFAULT = 0.5  # for a timer that could be set to anything
_ONLY_BY_DEFAULT = 0.01  # so that a limit that is configured here wins a tie
_CHANGED_HERE = 0.3  # for a default that the files here have replaced
_NOT_IN_FORCE = 0.2
_NOT_HERE = 0.25  # where another program with these words is
_EARLY = 10  # no timer rings early, so that counts this many times as much


class Account(NamedTuple):
    """What is known of one cut call."""

    seen: Sighting
    causes: Sequence[Cause]  # the likeliest first
    time: float | None
    comparison: Comparison
    config: Config | None = None  # that it was compared with
    mistake: Finding | None = None  # in a setting that was meant for this limit
    leftover: Leftover | None = None
    steps: tuple[Step, ...] = ()
    already_fixed: bool = False
    lacks: Literal["", "time", "server"] = ""  # what must be known before a change is advised
    takes: float | None = None  # how long the call needs, if that is known
    rivals: "Sequence[Rival]" = ()
    lasted: float | None = None  # if that is far from the time in the message
    is_older_setting: bool = False  # the longer limit was written before the call was cut
    problem: str = ""  # of a start that failed, as `doctor` names it
    stderr: str = ""  # its last words, masked

    @property
    def confidence(self) -> Literal["sure", "likely", "unsure"]:
        is_confirmed = self.comparison.fit in ("matches", "ceiling")
        if self.cause.evidence == "inferred":
            return "likely" if is_confirmed else "unsure"
        if len(self.causes) == 1:
            is_hearsay = self.cause.evidence == "reports only" or self.seen.needs_time
            return "likely" if is_hearsay and not is_confirmed else "sure"
        is_usual = any(_misfit(self.time or 1e-3, usual) < _FITS for usual in self.cause.usual)
        return "likely" if is_confirmed or is_usual else "unsure"

    @property
    def cause(self) -> Cause:
        return self.causes[0]

    @property
    def got(self) -> float:
        """The seconds that the call was given. A measured time has the host's own work in it."""
        found, fit = self.comparison.found, self.comparison.fit
        if self.seen.seconds or fit not in ("matches", "no time"):
            return self.time or 0
        return found[0].timer.seconds

    @property
    def wants_time(self) -> bool:
        is_timer = FATES[self.cause.fate].timed and self.cause.name_in_plans != "mcp.background"
        return is_timer and not self.leftover


class Rival(NamedTuple):
    """A timer here that would ring at the same time."""

    owner: str  # a host's title, or "" for a layer
    timer: Timer
    cause: Cause | None = None


class Judge:
    def __init__(self, config: Config, text: str = "") -> None:
        self._config = config
        self._text = text
        self._own = Configured(config)
        self._others: dict[str, Configured | None] = {}
        self._marked: dict[str, bool] = {}

    def rank(self, seen: Sighting, after: float | None) -> list[Cause]:
        time = after if seen.seconds is None else seen.seconds
        causes = self._candidates(seen)
        is_any_here = any(map(self._is_here, causes))

        def misfit(cause: Cause) -> float:
            is_absent = is_any_here and not self._is_here(cause)
            return self._misfit(cause, seen, time) + (_NOT_HERE if is_absent and time else 0)

        ranked = sorted(
            causes, key=lambda cause: (not (time or self._is_here(cause)), misfit(cause))
        )
        if not seen.needs_time:
            return ranked
        if not time:
            return []
        # The only timer with this wording may have been raised in files that are not here.
        if len(causes) == 1 and time >= min(causes[0].usual, default=math.inf):
            return causes
        return [cause for cause in ranked if self._misfit(cause, seen, time) < _FITS]

    def rivals(self, time: float | None, *, is_start: bool | None = None) -> list[Rival]:
        """Of the hosts in use and the layers, each timer that stops a call at that time."""
        if not time:
            return []
        if self._config._every_host:
            names = [each._host.launch.name for each in _config.hosts_in_use(self._config)]
        else:
            names = [self._config._host.launch.name]
        found = []
        for name in names:
            configured = self._of_host(name)
            for subject, timer in configured.fitting(time) if configured else ():
                assert configured
                host, is_the_hosts = configured.config._host, timer in subject.plan.timers
                if is_start in (None, timer.binding is Binding.CONNECT):
                    cause = host.cause_of(name, timer.name) if is_the_hosts else None
                    found.append(Rival(host.title if is_the_hosts else "", timer, cause))
        return list(dict.fromkeys(found))  # each host meets the same layers

    def _candidates(self, seen: Sighting) -> list[Cause]:
        causes = [self._as_named_here(cause) for cause in seen.causes]
        causes = [cause for cause in causes if not cause.only_if_here or self._is_here(cause)]
        marked = [cause for cause in causes if cause.host and self._is_marked(cause.host)]
        authors = [cause for cause in causes if cause.is_author]
        own = [cause for cause in causes if self.is_own(cause)]
        if not self._config._every_host and (own := own or self._passed_on(authors)):
            causes = own
        elif marked:
            causes = marked + [cause for cause in authors if cause not in marked]
        elif authors and signs.shows_another_package(self._text):
            causes = authors
        if seen.is_start:
            causes = [self._at_the_start(cause) for cause in causes]
        return list(dict.fromkeys(causes))

    def _passed_on(self, authors: list[Cause]) -> list[Cause]:
        """A library's words, from the host that the user names, tell of that host's timer."""
        host, name = self._config._host, self._config._host.launch.name
        if host.knows_releases:  # and so all of its wordings
            return []
        for author in authors:
            roles = (
                [author.role, "mcp.idle", "call"] if author.role == "mcp.wall" else [author.role]
            )
            if cause := next(filter(None, (host.cause_of(name, role) for role in roles)), None):
                return [cause]
        return []

    def _at_the_start(self, cause: Cause) -> Cause:
        """One error can end a handshake or a call. After a handshake's, no tool has run."""
        if cause.fate != "unknown":
            return cause
        is_of_a_call = cause.host and cause.name_in_plans in ("mcp.wall", "mcp.idle")
        connect = is_of_a_call and registry.kind(cause.host).cause_of(cause.host, "mcp.connect")
        if not connect:
            return cause._replace(fate="unsent")
        return connect._replace(is_author=cause.is_author, evidence=cause.evidence)

    def _is_here(self, cause: Cause) -> bool:
        if not cause.host:
            return cause.name in self._own.names
        configured = self.configured(cause)
        return configured is not None and configured.config._host.is_here

    def _is_marked(self, host: str) -> bool:
        if host not in self._marked:
            kind = registry.kind(host)
            pattern = kind.marks or rf"\b{re.escape(kind.title.removeprefix('the '))}\b"
            self._marked[host] = bool(re.search(pattern, self._text, re.IGNORECASE))
        return self._marked[host]

    def account(self, seen: Sighting, causes: Sequence[Cause], time: float | None) -> Account:
        configured = self.configured(causes[0])
        if configured is None:
            return Account(seen, causes, time, Comparison())
        compared = configured.compare(causes[0].name_in_plans, seen, time)
        mistake = configured.mistake_in(compared.origins)
        return Account(seen, causes, time, compared, configured.config, mistake)

    def configured(self, cause: Cause) -> Configured | None:
        """The files that can confirm a cause: its host's if they are here, or the layers'."""
        return self._of_host(cause.host) if cause.host else self._own

    def _of_host(self, name: str) -> Configured | None:
        if registry.family(name) == registry.family(self._config._host.launch.name):
            return self._own
        if name not in self._others:
            try:
                other = _config.for_host(self._config, name)
                self._others[name] = Configured(other) if other._host.is_here else None
            except FirstbellError:
                self._others[name] = None
        return self._others[name]

    def is_own(self, cause: Cause) -> bool:
        return bool(cause.host) and registry.family(cause.host) == registry.family(
            self._config._host.launch.name
        )

    def _as_named_here(self, cause: Cause) -> Cause:
        if cause.name in self._own.names:
            return cause
        twin = next((twin for twin in cause.twins if twin.name in self._own.names), None)
        return twin or cause

    def _misfit(self, cause: Cause, seen: Sighting, time: float | None) -> float:
        configured = self.configured(cause)
        found = configured.timers(cause.name_in_plans, seen.server) if configured else []
        here = [each.timer.seconds for each in found]
        if not time:
            return min(here, default=math.inf)  # the shorter timer rings first
        replaced = here and not any(seconds in cause.usual for seconds in here)
        penalty = _CHANGED_HERE if replaced else _ONLY_BY_DEFAULT
        misfits = [_misfit(time, seconds) for seconds in here]
        misfits += [_misfit(time, seconds) + penalty for seconds in cause.usual]
        # A limit that the user has raised may not be in force, and then the library's own rings.
        if any(set_by_user(each.timer.origins) and each.timer.seconds > time for each in found):
            misfits.append(_NOT_IN_FORCE)
        return min(misfits, default=_NO_DEFAULT)


def advised(account: Account, takes: float | None) -> Account:
    """The account of a message, with its changes. A message has no date, and may be anyone's.

    So it is called fixed only where the user has set something that would have saved the call.
    """
    config, compared, size = account.config, account.comparison, account.seen.size
    subject = compared.subject
    if config is None or subject is None or (account.mistake and not takes):
        return account
    is_users = bool(set_by_user(tuple(compared.origins)) or subject.wrapper)
    if compared.limit and size and size.was:
        if needs.fits_now(subject, size):
            return account._replace(already_fixed=is_users)
        return account._replace(steps=needs.steps_for_size(config, subject, size))
    # Without a time, the words may be those of a failure that is no timer's.
    is_doubtful = account.cause.evidence == "inferred" and not (account.time or takes)
    if compared.limit or is_doubtful or not account.wants_time:
        return account
    need, account = (
        Need(account.cause.name_in_plans, account.got, takes),
        account._replace(takes=takes),
    )
    possible = [subject] if compared.is_sure else [found.subject for found in compared.found]
    has_changed = takes or subject.wrapper or compared.fit == "differs"
    if has_changed and all(needs.is_met(each, need) for each in possible):
        return account._replace(already_fixed=is_users)
    # With no time at all, the user's limit may be the very cure. To double it again would be blind.
    if not compared.is_sure or (is_users and not (account.time or takes)):
        return account._replace(lacks="time" if compared.is_sure else "server")
    return account._replace(steps=needs.steps_for(config, subject, need))


def _misfit(time: float, limit: float) -> float:
    ratio = math.log(time / max(limit, 1e-3))
    return abs(ratio) if ratio > -0.05 else -ratio * _EARLY
