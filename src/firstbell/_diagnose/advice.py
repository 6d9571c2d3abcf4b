"""The changes that let a call finish. Every verb and the plugin advise from here.

Take the first limit that cuts the call, and ask its owner which setting lifts it. Make that edit
in memory, read the configuration again and race again, until nothing cuts the call. So a limit that
another was hiding is found too, and advice is called verified only when it has been seen to work.
"""

import math
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from .. import _config
from .._config import Config
from .._files.snapshot import Snapshot
from .._model import durations, output, path, wrapping
from .._model.calls import Bash, Tool
from .._model.edits import Edit, Lever, Remedy
from .._model.errors import FirstbellError
from .._model.path import AS_ASSUMED, Hop
from .._model.timeline import Behaviour
from .._model.timers import Binding, Timer
from . import described
from . import subject as subjects
from .described import NO_ENDING, Ending
from .subject import Subject

_LEAST_CONNECT = 30  # what hosts allow by default; to advise less would invite the next failure
MOST_OUTPUT_BYTES = 16 << 20  # no limit is worth raising past this

Obstacle = Literal["by hand", "no file", "managed", "read-only", "broken"]


class Step(NamedTuple):
    """One change. With no `lever`, no setting lifts the limit far enough."""

    limit: str
    remedy: Remedy
    lever: Lever | None = None
    value: int = 0  # in the setting's unit; with no lever, what the limit would need
    obstacle: Obstacle | None = None  # why firstbell cannot make the change
    error: FirstbellError | None = None  # of a file that is broken
    keeps: str = ""  # a timer that the setting also sets, and that a smaller value would lower
    is_in_code: bool = False  # the timer is one that a program made
    is_command: bool = False
    install: tuple[str, ...] = ()  # the server and the host to name to `wrap --install`
    is_guess: bool = False  # how long the call needs is not known
    verified: bool = False

    @property
    def setting_as_written(self) -> int | str:
        """A variable's value is text."""
        return str(self.value) if self.lever and self.lever.setting.is_variable else self.value

    @property
    def edit(self) -> Edit | None:
        if self.lever is None or self.lever.path is None or self.obstacle:
            return None
        return Edit(self.lever.path, self.lever.key, self.setting_as_written)


def to_finish(
    config: Config, subject: Subject, call: Behaviour, ending: Ending = NO_ENDING
) -> tuple[Step, ...]:
    """Of a call that never ends, only the output is looked at."""
    trial = _Trial(config, subject)
    while call.takes < math.inf and (cutter := trial.first_to_cut(call)):
        trial.lift_timer(*cutter, call)
    finishes = trial.is_all_edits and not trial.subject.plan.unavailable
    for_timers = [step._replace(verified=finishes) for step in trial.steps.values()]

    trial.steps = {}
    while (shown := described.shown(trial.subject, ending)) and shown.limit:
        if not trial.lift_output(shown, ending):
            break
    is_whole = finishes and trial.is_all_edits
    for_output = [step._replace(verified=is_whole) for step in trial.steps.values()]
    is_command, install = isinstance(subject.call, Bash), _install(config, subject)
    steps = (*for_timers, *for_output)
    return tuple(step._replace(is_command=is_command, install=install) for step in steps)


def is_cut(subject: Subject, call: Behaviour) -> bool:
    return bool(subject.plan.unavailable or _first_to_cut(subject, subject.hops(AS_ASSUMED), call))


def for_timer(owner: Hop, timer: Timer, seconds: float) -> list[Step]:
    """What would give one timer that limit. Nothing is tried."""
    remedy = owner.remedy(timer)
    if not remedy.levers or any(seconds > lever.most for lever in remedy.levers):
        return [_stuck(timer, remedy, seconds)]
    return _steps(owner, timer, remedy, seconds)


def with_one_value_each(advice: Sequence[tuple[Step, ...]]) -> list[tuple[Step, ...]]:
    """Where several calls share a setting, each gets the value that covers them all."""
    largest: dict[object, Step] = {}
    for step in sorted((step for steps in advice for step in steps), key=lambda step: step.value):
        if step.lever:
            largest[step.lever.identity] = step

    def shared(step: Step) -> Step:
        most = largest[step.lever.identity] if step.lever else step
        return step._replace(value=most.value, is_guess=most.is_guess, keeps=most.keeps)

    return [tuple(map(shared, steps)) for steps in advice]


def applied(snapshot: Snapshot, steps: Iterable[Step]) -> Snapshot:
    for step in steps:
        if step.lever and step.edit:
            from .._files import editor  # most answers have no edit, and start sooner without it

            change = partial(editor.edited, edit=step.edit, syntax=step.lever.syntax)
            snapshot = snapshot.edited(step.edit.path, change)
    return snapshot


def obstacle_to_writing(config: Config, path: str) -> Obstacle | None:
    if not os.path.isabs(path):  # it is a flag's or a variable's text
        return "no file"
    if config._host.is_managed(path):
        return "managed"
    return None if _is_writable(path) else "read-only"


def _obstacle_to(config: Config, lever: Lever) -> Obstacle | None:
    if lever.by_hand:
        return "by hand"
    if lever.is_example or not lever.path:
        return "no file"
    return "managed" if lever.is_managed else obstacle_to_writing(config, lever.path)


class _Trial:
    """A configuration with the advice so far made in memory."""

    def __init__(self, config: Config, subject: Subject) -> None:
        self.config = config
        self.subject = subject
        self.steps: dict[object, Step] = {}
        # Timers that no edit lifts, by their hop and name. The rest of the chain is still sought.
        self._set_aside: set[tuple[int, str]] = set()
        self._is_unbuffered = False

    @property
    def is_all_edits(self) -> bool:
        return all(step.edit for step in self.steps.values())

    def first_to_cut(self, call: Behaviour) -> tuple[int, Timer] | None:
        return _first_to_cut(self.subject, self._hops(), call)

    def lift_timer(self, at: int, timer: Timer, call: Behaviour) -> None:
        if self._unbuffer(call):
            return
        owner = self.subject.hops(AS_ASSUMED)[at]
        remedy, seconds = owner.remedy(timer), _with_margin(timer, call)
        # A margin may pass the most that the host allows, though the need itself does not.
        most = min((lever.most for lever in remedy.levers), default=0)
        if not remedy.levers or (seconds > most and self._rings_even_at(most, at, timer, call)):
            steps = [_stuck(timer, remedy, seconds)]
        else:
            steps = _steps(owner, timer, remedy, min(seconds, most))
        if not self._take(steps):
            self._set_aside.add((at, timer.name))

    def lift_output(self, shown: output.Shown, ending: Ending) -> bool:
        """False if no setting can do it."""
        name, subject = shown.limit or "", self.subject
        made = described.produced(subject, ending, MOST_OUTPUT_BYTES)
        cuts = [cut for cut in subject.plan.output.cuts if cut.limit.name == name]
        remedy = subject.plan.remedy(name)
        if subject.wrapper and output.judge(subject.wrapper.output, made, "").limit:
            remedy = Remedy(is_paged=shown.form == "saved")  # no setting of the host's bears on it
        elif subject.wrapper:
            remedy = remedy._replace(wrap_within=wrapping.tokens_within(subject.plan.output))
        size = output.room_for(cuts[0], made, shown.verdict) if cuts else made.output.size
        most = min((lever.most for lever in remedy.levers), default=0)
        if size > most or made.output.size > MOST_OUTPUT_BYTES:
            # The limits before it are then not worth lifting.
            self.steps = {name: Step(name, remedy, value=size)}
            return False
        size = int(min(output.with_margin(size), most))
        if not self._take([_step(name, remedy, lever, size) for lever in remedy.levers]):
            # The change is for a person to make. A limit behind this one must still be found.
            plan = self.subject.plan
            others = tuple(cut for cut in plan.output.cuts if cut.limit.name != name)
            plan = replace(plan, output=replace(plan.output, cuts=others, declarable=None))
            self.subject = self.subject._replace(plan=plan)
        return True

    def _take(self, steps: list[Step]) -> bool:
        """Add the steps to the advice. True if all were made, and so something has changed."""
        is_made, is_new = True, False
        for step in steps:
            key = step.lever.identity if step.lever else step.limit
            earlier = self.steps.get(key)
            if earlier and earlier.value >= step.value:
                is_made = is_made and earlier.edit is not None
                continue
            if earlier:  # what stood there at first is what a person will find
                step = earlier._replace(value=step.value, keeps=step.keeps)
            self.steps[key] = step = self._made(step)
            is_made, is_new = is_made and step.edit is not None, True
        if is_made and not is_new:  # the edit is there, and the limit has not moved
            self.steps[steps[0].limit] = Step(steps[0].limit, steps[0].remedy)
        return is_made and is_new

    def _made(self, step: Step) -> Step:
        if step.lever is None:
            return step
        if obstacle := _obstacle_to(self.config, step.lever):
            return step._replace(obstacle=obstacle)
        try:
            config = _config.reading(self.config, applied(self.config._host.snapshot, [step]))
            self.config, self.subject = config, subjects.again(config, self.subject)
        except FirstbellError as error:
            return step._replace(obstacle="broken", error=error)
        return step

    def _hops(self) -> list[Hop]:
        hops = []
        for at, hop in enumerate(self.subject.hops(AS_ASSUMED)):
            timers = tuple(t for t in hop.timers if (at, t.name) not in self._set_aside)
            relay = None if hop.unbuffer and self._is_unbuffered else hop.relay
            hops.append(hop._replace(timers=timers, relay=relay))
        return hops

    def _unbuffer(self, call: Behaviour) -> bool:
        """If it is only a proxy's buffering that hides the call's progress, advise on that."""
        levers = [hop.unbuffer for hop in self._hops() if hop.unbuffer]
        self._is_unbuffered = True
        if levers and not self.first_to_cut(call):
            self._take([Step(lever.limit, Remedy(), lever) for lever in levers])
        else:
            self._is_unbuffered = False
        return self._is_unbuffered

    def _rings_even_at(self, seconds: float, at: int, timer: Timer, call: Behaviour) -> bool:
        hops = [hop._replace(timers=()) for hop in self._hops()]
        hops[at] = hops[at]._replace(timers=(replace(timer, seconds=seconds),))
        return _first_to_cut(self.subject, hops, call) is not None


def _install(config: Config, subject: Subject) -> tuple[str, ...]:
    host = config._host
    if not isinstance(subject.call, Tool) or subject.wrapper or not host.has_files:
        return ()
    return subject.call.server, host.launch.name


def _first_to_cut(subject: Subject, hops: list[Hop], call: Behaviour) -> tuple[int, Timer] | None:
    """With its hop's place. A command that moves is cut too: its caller wanted the result."""
    for _, timer in path.race(hops, call, AS_ASSUMED, background=subject.plan.background):
        if timer.action == "stop" or timer.name == "bash.timeout":
            return next(at for at, hop in enumerate(hops) if timer in hop.timers), timer
    return None


def _with_margin(timer: Timer, call: Behaviour) -> float:
    if timer.binding is Binding.CONNECT:
        return max(durations.with_margin(call.connect_takes), _LEAST_CONNECT)
    if timer._quirks.covers_connect:
        return durations.with_margin(max(call.takes, call.connect_takes))
    return durations.with_margin(call.takes)


def _stuck(timer: Timer, remedy: Remedy, seconds: float) -> Step:
    return Step(timer.name, remedy, value=math.ceil(seconds), is_in_code=not timer.origins)


def _steps(owner: Hop, timer: Timer, remedy: Remedy, seconds: float) -> list[Step]:
    """One setting may feed several timers, and must not take from any what it has now."""
    steps = []
    for lever in [lever for lever in remedy.levers if lever.gives < seconds] or remedy.levers:
        step = _step(timer.name, remedy, lever, seconds)
        for other in owner.timers:
            for its in owner.remedy(other).levers:
                is_set_too = its.identity == lever.identity and not its.is_floor
                if (
                    is_set_too
                    and other.name != timer.name
                    and its.value_for(other.seconds) > step.value
                ):
                    step = step._replace(value=its.value_for(other.seconds), keeps=other.name)
        steps.append(step)
    return steps


def _step(name: str, remedy: Remedy, lever: Lever, amount: float) -> Step:
    amount = min(max(amount, lever.least), lever.most)
    return Step(lever.limit or name, remedy, lever, lever.value_for(amount))


def _is_writable(path: str) -> bool:
    """Root may write anything, but a file that was made read-only is meant to stay as it is."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    if not os.path.exists(path):  # a link to nowhere, which could be made to lead anywhere
        return False
    folder = path if os.path.isdir(path) else os.path.dirname(os.path.realpath(path))
    is_marked = os.stat(path).st_mode & stat.S_IWUSR
    return bool(is_marked) and os.access(path, os.W_OK) and os.access(folder, os.W_OK)
