"""Which column of the rule table applies, found without executing anything."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ..._files import disk
from ..._model.errors import FirstbellError
from . import rules
from .rules import Rule, Version, dotted

T = TypeVar("T")
_VERSION = r"[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,5}"


class Host(NamedTuple):
    release: Version | None = None  # None is firstbell itself
    basis: str = ""

    @property
    def name(self) -> str:
        return f"claude-code@{dotted(self.release)}" if self.release else "firstbell"

    def rule(self, rule: Rule[T]) -> T:
        return rule.at(self.release)

    def assumptions(self, about: str = "") -> list[str]:
        """Which release was assumed, and what is not known of its `bash` or `mcp` rules."""
        if self.release is None:
            return []
        said = [f"Claude Code {dotted(self.release)} is assumed: {self.basis}."]
        if self.release > rules.NEWEST_MEASURED:
            newest = dotted(rules.NEWEST_MEASURED)
            said.append(f"That is past the newest release measured, so {newest}'s rules are used.")
        if self.release < rules.OLDEST_MEASURED:
            oldest = dotted(rules.OLDEST_MEASURED)
            said.append(f"That is before the oldest release measured, {oldest}: rules may differ.")
        said += [
            f"A change is not pinned down: after {step.after}, by {step.since}. The older rule "
            f"is assumed for {rule.about}: {rule.text}."
            for rule in rules.TABLE
            for step in rule.steps
            if step.after
            and rule.about.startswith((about, "settings"))
            and rules.version(step.after) < self.release < rules.version(step.since)
        ]
        return said


def choose(name: str, environ: Mapping[str, str] | None, folder: str = "") -> Host:
    """`environ` and the user's `folder` are where to look for a release that is not named."""
    found = re.fullmatch(rf"firstbell|(claude-code)(?:@v?({_VERSION}))?", name.strip().lower())
    if not found:
        raise FirstbellError(
            f"the host {name[:40]!r} is not firstbell, claude-code or claude-code@VERSION "
            f"(such as claude-code@{dotted(rules.NEWEST_MEASURED)})"
        )
    if not found[1]:
        return Host()
    if found[2]:
        return Host(rules.version(found[2]), "it was named")
    if environ is not None:
        for release, basis in _signs(environ, folder):
            return Host(rules.version(release), basis)
    return Host(rules.NEWEST_MEASURED, "none was found here, and it is the newest measured")


def of_release(text: str) -> Host | None:
    """The release that a transcript's row names, if that is one."""
    return Host(rules.version(text), "it wrote the row") if re.fullmatch(_VERSION, text) else None


def _signs(environ: Mapping[str, str], folder: str) -> Iterator[tuple[str, str]]:
    bins = [path for path in environ.get("PATH", "").split(os.pathsep) if os.path.isabs(path)]
    bins += [
        os.path.join(home(environ), ".local", "bin"),
        os.path.join(folder, "local", "node_modules", ".bin"),
    ]
    for path in (os.path.join(each, name) for each in bins for name in ("claude", "claude.cmd")):
        if os.path.isfile(path) and (release := _installed(os.path.realpath(path))):
            yield release, f"it is installed as {path}"
    transcripts = glob.glob(os.path.join(glob.escape(folder), "projects", "*", "*.jsonl"))
    with suppress(OSError):
        transcripts.sort(key=os.path.getmtime, reverse=True)
    for path in transcripts[:5]:
        with suppress(FirstbellError):
            ends = disk.sample(path, 1 << 18)
            for end in (ends.tail, ends.head):
                if seen := re.findall(rf'"version": ?"({_VERSION})"'.encode(), end):
                    yield seen[-1].decode(), "it wrote the newest transcript"


def _installed(program: str) -> str | None:
    if found := re.search(rf"[/\\](?:versions|claude-code[^/\\]*)[/\\]({_VERSION})\b", program):
        return found[1]
    near = os.path.dirname(program)
    beside = os.path.join(near, "node_modules", "@anthropic-ai", "claude-code")
    for folder in (near, os.path.dirname(near), beside):
        with suppress(FirstbellError):
            manifest = disk.decode(disk.read(os.path.join(folder, "package.json")))
            found = re.search(rf'"version"\s*:\s*"({_VERSION})', manifest)
            if found and re.search(r'"name"\s*:\s*"@anthropic-ai/claude-code', manifest):
                return found[1]
    return None


def home(environ: Mapping[str, str]) -> str:
    return environ.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")
