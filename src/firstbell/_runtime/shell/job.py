"""A Bash call.

The command runs under a keeper process, which spools its output to a file and ends its whole tree
when told to. This side only sends the command, hears how it ended, and reads the two ends of the
file. A command that may change folder leaves its last one in a small file, for the next command.
"""

import asyncio
import os
import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from ..._files import disk
from ..._model import output
from ..._model.calls import Bash
from ..._model.errors import FirstbellError, MachineError
from ..._model.plan import Plan
from ..._model.results import Result, Status
from .. import notices, threads
from ..job import Job
from ..store import Store
from . import environment, keyboard
from .pool import Line, Message
from .state import Shell

# Only a command with one of these can leave the shell in another folder.
_MAY_CHANGE_FOLDER = re.compile(r"\b(?:cd|pushd|popd|source|eval)\b|(?<![^\s;&|(])\.\s")
_KEEPER_PATIENCE = 6.0  # past its own grace, and its patience with the unkillable
_NO_CAP = 2**62
_NOTHING = output.Sample.of(b"")
_RENDERED_AT_ONCE = 1 << 14  # more is rendered in a thread, so that it holds up no timer
_RENDERING_S = 0.2  # that even a stopped command gets
_LONGEST_ARGUMENT = 30_000  # characters, each of up to 4 bytes; Linux allows 128 KiB


class _Ending(NamedTuple):
    code: int | None = None
    size: int | None = None
    stopped: bool = False
    capped: bool = False
    held: tuple[str, int, bytes, bytes] | None = None  # see `Spool.held`
    exports: bytes = b""
    lingering: bool = False


class _CutShort(NamedTuple):
    status: Status
    heading: str
    bell: str | None = None


class BashJob(Job):
    what = "command"

    def __init__(
        self, store: Store, plan: Plan, shell: Shell, call: Bash, task_id: str = ""
    ) -> None:
        super().__init__(store, plan)
        if task_id:
            self.id = task_id
        self._shell = shell
        self._command = call.command
        self._cwd = call.cwd
        self._stdin = call.stdin
        self._folder = shell.folder
        if call.cwd is not None:
            self._folder = os.path.realpath(os.path.join(shell.project, call.cwd))
        self.has_terminal = call.tty
        self.is_plain = shell.plain or call.tty
        own = {**(environment.FOR_A_TERMINAL if call.tty else {}), **(call.env or {})}
        self._env = shell.exported | environment.encoded(own)
        self._keyboard = self._make_keyboard() if call.tty else None
        # Whether the keeper is to report output. That costs a message for each few milliseconds.
        self._watched = any(timer.binding != "wall" for timer in plan.timers)
        self._line: Line | None = None
        self._last_prompt = ""
        self._ran_s = 0.0  # until its process ended
        self._patience: asyncio.TimerHandle | None = None
        carries = call.cwd is None and _MAY_CHANGE_FOLDER.search(call.command)
        self._marker = self.path + ".pwd" if carries else None
        self._drive(self._perform())

    def news(self) -> "asyncio.Future[None]":
        if not self._watched and self._line:
            self._line.say("watch")
        self._watched = True
        return super().news()

    def _state_for_receipt(self) -> tuple[str | None, str]:
        self._store.keep(self.path)
        return self.path, (
            f"It is still running, and its output goes to {self.path}\n"
            f"{notices.upcoming(self.watch.upcoming())}"
        )

    def _make_keyboard(self) -> str:
        path = keyboard.path_of(self.path)
        try:
            pipe = keyboard.make(path)
        except OSError as error:
            raise MachineError(f"no terminal can be made ({error.strerror})", path=path) from None
        self.ended.add_done_callback(lambda _: keyboard.remove(path, pipe))
        return path

    async def _perform(self) -> Result:
        message = await self._run()
        if message[0] == "failed":
            text = " ".join(
                [f"firstbell could not start the command: {message[1]}.", *self._shell.recover()]
            )
            return Result("failed", text, elapsed_s=self._elapsed())
        ending = _Ending(stopped=True) if message[0] == "gone" else _Ending(*message[1:])
        if ending.held:
            return self._result(ending, self._partly_saved(ending.size or 0, *ending.held[1:]))
        if self.is_plain and (ending.size or 0) > _RENDERED_AT_ONCE:
            return self._result(ending, await threads.run(self._sample, ending.size))
        return self._result(ending, self._sample(ending.size))

    async def _run(self) -> Message:
        ended: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        pool = self._shell.pool
        if self._cwd is not None and not os.path.isdir(self._folder):
            return "failed", f"its working folder {self._folder} does not exist"
        if self._marker:
            with suppress(FirstbellError):
                self._store.prepare()  # someone may have deleted the folder
        try:
            argv = [self._shell.program, "-c", "--", self._fitted(self._script()), "bash"]
            given, self._stdin = self._stdin, None  # a task is kept long after its end
            stdin = None if given is None else await self._input_file(given)
        except UnicodeEncodeError:
            return "failed", "it holds half of a character, such as an emoji that was cut in two"
        except OSError as error:
            return "failed", f"it or its input cannot be written to a file ({error.strerror})"
        cap = self.plan.output.cap.size if self.plan.output.cap else _NO_CAP
        while True:
            try:
                line = await pool.take()
            except OSError as error:
                return "failed", f"this machine is at a limit ({error})"
            if self.stopping:
                pool.give_back(line)
                return "ended", *_Ending(size=0, stopped=True)
            # A keeper that died while idle cannot have started anything.
            run = argv, self._folder, self._env, stdin, self.path, cap, self._keyboard
            if line.say("run", self._watched, *run, self._shell.keeps_env):
                break

        def hear(message: Message) -> None:
            if message[0] == "active":
                self.watch.note("headers")
                self.watch.note("progress")
                self._wake_readers()
                return
            line.hear = self._line = None
            self._ran_s = self.watch.elapsed
            self.watch.close()
            if self._patience:
                self._patience.cancel()
            if message[0] == "failed" or (message[0] == "ended" and not message[-1]):
                pool.give_back(line)
            if not ended.done():
                ended.set_result(message)

        line.hear, self._line = hear, line
        self._sent()
        return await ended

    def _script(self) -> str:
        notes = []
        if self._marker:
            notes.append(f"umask 077; builtin pwd -P >|{shlex.quote(self._marker)} || :")
        if self._shell.keeps_env:
            notes.append(f"{environment.TELL} || :")
        if not notes:
            return self._command
        # The trap covers `exit`; the last line covers a command that sets its own trap.
        note = "; ".join(["set +axv", *notes])
        trap = shlex.quote(f"{{ {note}; }} 2>/dev/null")
        return (
            f"trap {trap} EXIT; eval -- {shlex.quote(self._command)}; "
            f"{{ set -- $?; {note}; }} 2>/dev/null; exit $1"
        )

    def _fitted(self, script: str) -> str:
        """A script too long for an argument goes by way of a file."""
        data = os.fsencode(script)
        if len(script) <= _LONGEST_ARGUMENT:
            return script
        self._store.save(path := self.path + ".sh", data)
        self.ended.add_done_callback(lambda _: _remove(path))
        return f'eval -- "$(<{shlex.quote(path)})"'

    async def _input_file(self, stdin: str | bytes) -> str:
        """Unlike a pipe, a file blocks nobody, whether the command reads it or not."""
        path = self.path + ".in"
        self.ended.add_done_callback(lambda _: _remove(path))  # if no keeper got to do so
        data = stdin if isinstance(stdin, bytes) else output.encode(stdin)
        await threads.run(self._store.save, path, data)
        return path

    def _interrupt(self) -> None:
        self._last_prompt = self._about_prompt()  # before the command's last words follow it
        if line := self._line:
            line.say("stop")
            # A command can freeze its keeper. Killed, it leaves the tree to its parent.
            self._patience = asyncio.get_running_loop().call_later(_KEEPER_PATIENCE, line.kill)

    def _sample(self, size: int | None) -> output.Sample | str:
        """The two ends of the output, or why it is lost."""
        if size == 0:
            return _NOTHING
        try:
            if not self.is_plain:
                return disk.sample(self.path, self.plan.output.wanted, size)
            from ..tools.reading import plain_sample

            return plain_sample(self.path, self.plan.output.wanted, size or _NO_CAP, self._is_late)
        except FirstbellError as error:
            return f"The output is lost: {error}" if size else _NOTHING

    def _is_late(self) -> bool:
        """Whether rendering the output would hold up a stop, or a timer that is due."""
        if self.watch.elapsed < self._ran_s + _RENDERING_S:
            return False
        due = self.watch.upcoming()
        return self.stopping or (due is not None and due[0] <= 0)

    def _partly_saved(self, size: int, saved: int, head: bytes, tail: bytes) -> output.Sample:
        start, wanted = _NOTHING, self.plan.output.wanted
        with suppress(FirstbellError):
            start = disk.sample(self.path, wanted, saved)
        return output.Sample((start.head + head)[:wanted], (start.tail + tail)[-wanted:], size)

    def _result(self, ending: _Ending, sample: output.Sample | str) -> Result:
        cut_short = self._cut_short(ending)
        code = None if cut_short else ending.code
        about_folder = self._carry_folder(exited=not cut_short)
        if ending.exports and not (cut_short or self.is_task):
            before = self._shell.inherited | self._env
            self._shell.exported |= environment.changed(before, ending.exports)
        self._env = {}  # a task is kept long after its end
        warnings = [*about_folder]
        if isinstance(sample, str):
            warnings.append(sample)
            sample = _NOTHING
        produced = output.Produced(sample, self._command, code, failed=bool(cut_short))
        place = (
            f"no file, as it could not be saved ({ending.held[0]})" if ending.held else self.path
        )
        shown = output.judge(self.plan.output, produced, place)
        if ending.held:
            warnings.append(f"The output could not be saved whole: {ending.held[0]}.")
        if cut_short:
            status, heading, bell = cut_short
        elif shown.verdict == "valid":
            status, heading, bell = "ok", "", None
        else:
            status, heading, bell = "failed", f"Exit code {code}", None
        if ending.lingering:
            warnings.append(
                "The command left processes running. They end with the session, which under "
                "`firstbell run` or for a detached command is now."
            )
        # The text is not the whole output if bytes were replaced in it, or rendered away.
        altered = "\ufffd" in shown.text or sample.size != (ending.size or 0)
        incomplete = shown.form != "inline" or altered or (cut_short and sample.size)
        keep = self.is_task or ending.lingering or incomplete
        if ending.held and not ending.held[1]:  # not a byte of it is in the file
            keep = False
        if keep:
            self._store.keep(self.path)
        elif sample.size:
            _remove(self.path)
        text = "\n".join(filter(None, (heading, shown.text)))
        if about_folder:  # a model sees nothing but the text, and must know where it is
            text = "\n".join(filter(None, (text.removesuffix("\n"), *about_folder)))
        return Result(
            status,
            text,
            exit_code=code,
            bell=bell if status == "stopped" else shown.limit,
            path=self.path if keep else None,
            elapsed_s=self._elapsed(),
            warnings=tuple(warnings),
        )

    def _cut_short(self, ending: _Ending) -> _CutShort | None:
        """Why the command did not end by itself, if it did not."""
        if ending.capped and (cap := self.plan.output.cap):
            heading = f"Stopped by {cap.name}: the output passed {cap.size} bytes."
            return _CutShort("stopped", heading, cap.name)
        if not ending.stopped:
            return None
        if not self.stopping:
            return _CutShort("failed", "The process that kept the command was ended from outside.")
        heading = notices.stopped(self.bell, self._ran_s or self.watch.elapsed)
        bell = self.bell.name if self.bell else None
        if bell == "bash.timeout" and self.plan.why_stopped:
            heading += (
                f" That stops this command because {self.plan.why_stopped}. Give it a longer "
                "timeout, or start it in the background."
            )
        return _CutShort("stopped", " ".join(filter(None, (heading, self._last_prompt))), bell)

    def _carry_folder(self, *, exited: bool) -> list[str]:
        folder = ""
        if self._marker:
            with suppress(OSError):
                with open(self._marker, "rb") as file:
                    folder = os.fsdecode(file.read().removesuffix(b"\n"))
                os.unlink(self._marker)
        changed = os.path.isabs(folder) and folder != self._folder and exited and not self.is_task
        return (self._shell.enter(folder) if changed else []) + self._shell.recover()


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
