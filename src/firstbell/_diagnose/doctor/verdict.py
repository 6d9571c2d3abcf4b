"""From what one start showed to what a host would make of it."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._model.calls import Tool
from ..._model.edits import Keys
from ..._model.starts import LEGACY, MODERN, Refusal, Watched
from ..._model.text import bare_url
from ..._model.timeline import Behaviour
from .. import advice, subject
from . import entry, tools
from .faults import PROBLEMS, Fault
from .masking import last_words, masked
from .patient import Patient

_INSTALLERS = re.compile(r"(?i)(npx|uvx|bunx|pnpx|pipx)(\.cmd|\.exe)?")
_COMPLAINT = re.compile(r"(?i)^KeyError|not set|must be set|environment variable|env var")
# Any text may hold these words, and a server seldom dies for want of them.
_COMMON_NAMES = ("DEBUG", "ERROR", "INFO", "ENV", "PWD", "SHLVL", "EDITOR", "HOSTNAME", "CI")
_UNKNOWN = ("needs trust", "asked for", "sign in")


class Verdict(NamedTuple):
    patient: Patient
    works: bool | None
    fault: Fault | None = None
    notes: tuple[Fault, ...] = ()  # of a server that fails, these may be why
    watched: Watched = Watched()
    tools: tuple[str, ...] = ()
    steps: tuple[advice.Step, ...] = ()

    @property
    def problem(self) -> str | None:
        return PROBLEMS.get(self.fault.reason) if self.fault else None

    @property
    def faults(self) -> tuple[Fault, ...]:
        return (self.fault, *self.notes) if self.fault else self.notes


def of(patient: Patient, watched: Watched | None) -> Verdict:
    if watched is None:
        assert patient.fault
        works = None if patient.fault.reason in _UNKNOWN else False
        return Verdict(patient, works, patient.fault, patient.notes)
    rules = patient.config._host.start_rules
    names, of_tools = tools.offered(watched.tools, rules, patient.launch)
    fault = _unfinished(patient, watched) or _not_taken(patient, watched)
    if fault is None and not names:
        fault, *of_tools = of_tools
    notes = [*patient.notes, *_notes(patient, watched, fault)]
    if watched.list_s is not None:
        notes += [note for note in of_tools if note.reason == "dropped tool"]
    if fault is None:
        return Verdict(patient, True, None, tuple(notes), watched, tuple(names))
    is_unknown = fault.reason in _UNKNOWN or (
        fault.reason in ("mute", "no list") and patient.patience < patient.limit
    )
    verdict = Verdict(patient, None if is_unknown else False, fault, tuple(notes), watched)
    if verdict.problem == "too-slow":  # it was seen to answer, so a longer timer is known to help
        return verdict._replace(steps=_more_time(patient, watched))
    return verdict


def compared(verdicts: list[Verdict]) -> list[Verdict]:
    """The same command working under another host shows that the launch is at fault."""
    working = {each.patient.endpoint.argv: each.patient for each in verdicts if each.works}
    found = []
    for verdict in verdicts:
        launch, other = verdict.patient.launch, working.get(verdict.patient.endpoint.argv)
        if other and verdict.problem == "exited" and launch.withheld and not verdict.notes:
            verdict = verdict._replace(notes=(Fault("works elsewhere", other.config._host.title),))
        found.append(verdict)
    return found


def _unfinished(patient: Patient, watched: Watched) -> Fault | None:
    """Why there is no list of tools."""
    has_started, rules = watched.start_s is not None, patient.config._host.start_rules
    if has_started and not watched.has_capability and (rules.needs_capability or watched.error):
        return Fault("no capability")
    if watched.list_s is not None:
        return None
    if watched.refusal and not (watched.refusal.status == 400 and has_started):
        return _refused(patient, watched.refusal)
    if watched.error:
        reason = "list error" if has_started else "handshake error"
        return Fault(reason, detail=last_words(watched.error, patient.launch))
    stderr = last_words(watched.stderr, patient.launch)
    if watched.exit_status is not None:
        return Fault("exited", str(watched.exit_status), stderr)
    if watched.framing and not (has_started and watched.framing == "glued"):
        return Fault(watched.framing, detail=_first_words(watched.stray.partition("{")[0], patient))
    if has_started:
        return Fault("no list", detail=stderr, seconds=watched.waited_s)
    # A server that is still installing reads nothing either, so it takes a sign of listening.
    if watched.is_stdin_unread and re.search(
        r"(?i)listen|running on|serving", stderr + watched.stray
    ):
        return Fault("never reads", detail=stderr or _first_words(watched.stray, patient))
    if watched.stray:
        once = " ".join(dict.fromkeys(watched.stray.splitlines()[:3]))
        return Fault("only text", detail=_first_words(once, patient))
    return Fault("mute", "unread" if watched.is_stdin_unread else "", stderr, watched.waited_s)


def _not_taken(patient: Patient, watched: Watched) -> Fault | None:
    """Why this host would not have got as far as firstbell did."""
    assert watched.start_s is not None and watched.list_s is not None
    rules, timer = patient.config._host.start_rules, patient.timer
    if watched.transport != patient.endpoint.transport and not patient.launch.tries_both:
        return _other_transport(patient, watched.transport)
    if watched.stderr_bytes >= rules.stderr_bytes[1]:
        return Fault("flood", f"{watched.stderr_bytes // 1000:,}")
    deadline = min(patient.limit, watched.asked_at + timer.seconds) if timer else patient.limit
    if watched.start_s > deadline:
        is_shortened = watched.start_s <= patient.limit
        return Fault("slow start", "shortened" if is_shortened else "", seconds=watched.start_s)
    if watched.version not in (*LEGACY, MODERN, "2024-10-07") and not rules.takes_any_version:
        return Fault("version", _first_words(watched.version, patient)[:40])
    return Fault("slow list", seconds=watched.list_s) if watched.list_s > patient.limit else None


def _refused(patient: Patient, refusal: Refusal) -> Fault:
    status, endpoint = str(refusal.status), patient.endpoint
    if refusal.status in (401, 403):
        if any(name.lower() == "authorization" for name in endpoint.headers):
            return Fault("bad token", status)
        return Fault("sign in" if refusal.offers_sign_in else "no sign-in", status)
    if refusal.status >= 500 or refusal.status == 429:
        return Fault("server error", status)
    if refusal.kind != "moved":
        return Fault(refusal.kind, status, refusal.detail)
    fault = Fault("moved", status, masked(bare_url(refusal.detail), patient.launch))
    if refusal.detail.rstrip("/") != endpoint.url.rstrip("/") or "?" in endpoint.url:
        return fault
    key = next(key for key in patient.config._host.entry_format.url if key in patient.launch.fields)
    url = endpoint.written_url.rstrip("/") + ("/" if refusal.detail.endswith("/") else "")
    return fault._replace(cure={(key,): url}, is_cure_private=url != bare_url(url))


def _other_transport(patient: Patient, spoken: str) -> Fault:
    form, fields = patient.config._host.entry_format, patient.launch.fields
    if form.sse == "never":
        return Fault("other transport", spoken, "wrap")
    cure: dict[Keys, Any] = {("type",): "sse" if spoken == "sse" else form.http_type or "http"}
    if spoken == "sse" and form.url[0] in fields and len(form.url) > 1:  # that key is never SSE
        cure |= {(form.url[-1],): fields[form.url[0]], (form.url[0],): None}
    url = patient.endpoint.written_url
    return Fault("other transport", spoken, cure=cure, is_cure_private=url != bare_url(url))


def _unset_in(stderr: str, patient: Patient) -> str:
    """A variable that the server did not get, and that it names in a complaint."""
    complaints = filter(_COMPLAINT.search, stderr[-2000:].splitlines())
    names = re.findall(r"\b[A-Z][A-Z0-9]{0,40}(?:_[A-Z0-9]{1,40}){1,8}\b", " ".join(complaints))
    had = {*patient.launch.endpoint.env, *patient.config._host.environ}
    return next((name for name in names if name not in had), "")


def _notes(patient: Patient, watched: Watched, fault: Fault | None) -> Iterator[Fault]:
    host, launch, argv = patient.config._host, patient.launch, patient.endpoint.argv
    problem, rules = PROBLEMS.get(fault.reason) if fault else None, host.start_rules
    if fault:
        said = f"{watched.stderr[-2000:]} {watched.stray[-2000:]} {watched.error}"
        words = set(re.findall(r"\w{3,}", said)) - set(_COMMON_NAMES)
        if names := [name for name in launch.withheld if name in words]:
            yield Fault("withheld", ", ".join(names), cure=entry.passing(host, launch, *names))
        elif problem == "exited" and (unset := _unset_in(watched.stderr, patient)):
            yield Fault("named and unset", unset)
    took = max(watched.start_s or 0, watched.list_s or 0)
    is_close = fault is None and took > patient.limit / 2
    if is_close:
        yield Fault("close to the limit", seconds=took)
    is_slow = is_close or problem == "too-slow" or (fault and fault.reason == "mute")
    installer = next((word for word in argv if _INSTALLERS.fullmatch(os.path.basename(word))), "")
    if is_slow and installer:
        yield Fault("download", os.path.basename(installer).partition(".")[0].lower())
    if fault or watched.start_s is None:
        return
    slow_start = patient.plan.slow_start
    if watched.start_s > (slow_start.after if slow_start else rules.first_turn_s):
        yield Fault("misses first turn", detail=slow_start.warning if slow_start else "")
    if watched.lost_s >= 1:
        yield Fault("lost probe", seconds=watched.lost_s)
    if watched.stray:
        first_line = watched.stray.splitlines()[0].partition('{"jsonrpc"')[0]
        yield Fault("banner", detail=_first_words(first_line, patient))
    if watched.stderr_bytes > rules.stderr_bytes[0]:
        yield Fault("near flood", f"{watched.stderr_bytes // 1000:,}")


def _more_time(patient: Patient, watched: Watched) -> tuple[advice.Step, ...]:
    call = Behaviour(takes=0, connect_takes=max(watched.start_s or 0, watched.list_s or 0))
    config = patient.config
    return advice.to_finish(config, subject.of(config, Tool(patient.server.name, "")), call)


def _first_words(text: str, patient: Patient) -> str:
    return " ".join(masked(text, patient.launch).split())[:160]
