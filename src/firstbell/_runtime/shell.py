"""A Bash call."""

import asyncio
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from .._files import disk
from .._layers.claude_code.bash import BashPlan
from .._layers.claude_code.host import Host
from .._layers.claude_code.verdict import verdict
from .._model import output
from .._model.errors import FirstbellError
from .._model.results import Result, Status
from . import notices
from .job import Job
from .pool import Line, Message, Pool
from .store import Store

# Only a command with one of these can leave the shell in another folder.
_MAY_CHANGE_FOLDER = re.compile(r"\b(?:cd|pushd|popd|source|eval)\b|(?<![^\s;&|(])\.\s")
_KEEPER_PATIENCE = 6.0
_LONGEST_ARGUMENT = 30_000  # characters, each of up to 4 bytes; Linux allows 128 KiB


class Shell:
    """What a session's Bash calls share."""

    def __init__(self, project: str, environ: Mapping[str, str]) -> None:
        self.project = self.folder = project
        self.pool = Pool(environ)
        self.program = shutil.which("bash", path=environ.get("PATH")) or "/bin/bash"

    def enter(self, folder: str) -> list[str]:
        inside = os.path.commonpath([self.project, folder]) == self.project
        self.folder = folder if inside else self.project
        return [] if inside else [f"{folder} is outside the project. {self._back()}"]

    def recover(self) -> list[str]:
        if self.folder == self.project or os.path.isdir(self.folder):
            return []
        gone, self.folder = self.folder, self.project
        return [f"The working folder {gone} no longer exists. {self._back()}"]

    def _back(self) -> str:
        return f"The next command starts in {self.project}."


class _Ending(NamedTuple):
    code: int | None = None
    size: int | None = None
    stopped: bool = False
    trouble: str = ""
    lingering: bool = False


class BashJob(Job):
    def __init__(
        self, store: Store, shell: Shell, host: Host, command: str, plan: BashPlan
    ) -> None:
        self._shell = shell
        self._host = host
        self._command = command
        self._plan = plan
        self._folder = shell.folder
        self._line: Line | None = None
        self._patience: asyncio.TimerHandle | None = None
        super().__init__(store, plan.timers, plan.background)
        self._marker = self.path + ".pwd" if _MAY_CHANGE_FOLDER.search(command) else None

    def receipt(self) -> Result:
        self._store.keep(self.path)
        bell = None if self.stopping else self.bell
        text = (
            f"{notices.moved('command', bell, self.id)} It is still running, and its output goes "
            f"to {self.path}\n{notices.upcoming(self.watch.upcoming())}"
        )
        if latest := self._store.latest(self.id):
            text += f"\nLatest output:\n{latest}"
        return Result(
            "background",
            text,
            bell=bell.name if bell else None,
            path=self.path,
            task=self.task,
            elapsed_s=self._elapsed(),
            warnings=self.warnings + self._plan.warnings,
        )

    async def _perform(self) -> Result:
        message = await self._run()
        if message[0] == "failed":
            text = " ".join(
                [f"firstbell could not start the command: {message[1]}.", *self._shell.recover()]
            )
            return Result("failed", text, elapsed_s=self._elapsed())
        if message[0] == "gone":
            return self._result(_Ending(stopped=True))
        return self._result(_Ending(*message[1:]))

    async def _run(self) -> Message:
        ended: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        pool = self._shell.pool
        watch = any(timer.binding != "wall" for timer in self._plan.timers)
        try:
            argv = [self._shell.program, "-c", "--", self._fitted(self._script()), "bash"]
        except OSError as error:
            return "failed", f"it is long, and cannot be written to a file ({error.strerror})"
        cap = self._plan.limits.output_cap.size
        while True:
            try:
                line = await pool.take()
            except OSError as error:
                return "failed", f"this machine is at a limit ({error})"
            if self.stopping:
                pool.give_back(line)
                return "ended", None, 0, True
            # A keeper that died while idle cannot have started anything.
            if line.say("run", argv, self._folder, self.path, cap, watch):
                break

        def hear(message: Message) -> None:
            if message[0] == "active":
                self.watch.note("headers")
                self.watch.note("progress")
                return
            line.hear = self._line = None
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
        if not self._marker:
            return self._command
        # The trap covers `exit`; the last line covers a command that sets its own trap.
        note = f"set +xv; umask 077; builtin pwd -P >|{shlex.quote(self._marker)} || :"
        trap = shlex.quote(f"{{ {note}; }} 2>/dev/null")
        return (
            f"trap {trap} EXIT; eval -- {shlex.quote(self._command)}; "
            f"{{ __firstbell=$?; {note}; }} 2>/dev/null; exit $__firstbell"
        )

    def _fitted(self, script: str) -> str:
        """A script too long for an argument goes by way of a file."""
        if len(script) <= _LONGEST_ARGUMENT:
            return script
        self._store.save(path := self.path + ".sh", os.fsencode(script))

        def remove(_: object) -> None:
            with suppress(OSError):
                os.unlink(path)

        self.work.add_done_callback(remove)
        return f'eval -- "$(<{shlex.quote(path)})"'

    def _interrupt(self) -> None:
        if line := self._line:
            line.say("stop")
            # A command can freeze its keeper. Killed, it leaves the tree to its parent.
            self._patience = asyncio.get_running_loop().call_later(_KEEPER_PATIENCE, line.kill)

    def _result(self, ending: _Ending) -> Result:
        code, size, stopped, trouble, lingering = ending
        limits, bell = self._plan.limits, None
        status: Status = "failed"
        if stopped and not self.stopping and not trouble:
            heading, code = "The process that kept the command was ended from outside.", None
        elif trouble == "cap":
            status, bell, code = "stopped", "bash.output_cap", None
            heading = f"Stopped by {bell}: the output passed {limits.output_cap.size} bytes."
        elif trouble:
            heading, code = f"The command was ended: its output cannot be saved ({trouble}).", None
        elif stopped:
            status, bell, code = "stopped", self.bell.name if self.bell else None, None
            heading = notices.stopped(self.bell, self.watch.elapsed)
            if bell == "bash.timeout" and self._plan.why_stopped:
                heading += (
                    f" That stops this command because {self._plan.why_stopped}. Give it a longer "
                    "timeout, or start it in the background."
                )
        else:
            assert code is not None
            status = "ok" if verdict(self._host, self._command, code) == "valid" else "failed"
            heading = "" if status == "ok" else f"Exit code {code}"

        warnings = [*self._plan.warnings, *self._carry_folder(code is not None)]
        sample = output.Sample(b"", b"", 0)
        if size != 0:
            try:
                sample = disk.sample(self.path, limits.wanted, size)
            except FirstbellError as error:
                warnings += [f"The output is lost: {error}"] if size else []
        judged: output.Verdict = "valid" if status == "ok" else "failure"
        shown = output.show_bash(limits, sample, judged, code or 0, self.path)
        keep = self.moved or lingering or shown.form != "inline" or (code is None and sample.size)
        if lingering:
            warnings.append(
                "The command left processes running. They end with the session, which under "
                "`firstbell run` is now."
            )
        if keep:
            self._store.keep(self.path)
        elif sample.size:
            with suppress(OSError):
                os.unlink(self.path)
        return Result(
            status,
            "\n".join(filter(None, (heading, shown.text))),
            exit_code=code,
            bell=bell if status == "stopped" else shown.limit,
            path=self.path if keep else None,
            elapsed_s=self._elapsed(),
            warnings=tuple(warnings),
        )

    def _carry_folder(self, exited: bool) -> list[str]:
        folder = ""
        if self._marker:
            with suppress(OSError):
                with open(self._marker, "rb") as file:
                    folder = os.fsdecode(file.read().removesuffix(b"\n"))
                os.unlink(self._marker)
        changed = os.path.isabs(folder) and folder != self._folder and exited and not self.moved
        return (self._shell.enter(folder) if changed else []) + self._shell.recover()
