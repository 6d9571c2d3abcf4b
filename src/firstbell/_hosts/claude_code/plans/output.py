"""Claude Code's output limits, as chains of cuts.

A command's output is read back from its file through a window of so many bytes, and only then
judged. So the tail of a long failure is the window's tail and not the real one. The host
`firstbell` has no such window: there the same setting only lowers the limits.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...._model.output import PREVIEW, TOKENS, Cut, Estimate, Limit, OutputRules
from ...._model.timers import Origin, recast
from .. import names, rules
from ..config.settings import Settings
from . import verdict

_SAVED = "The model sees a file's path and a short preview."
_MIDDLE_LOST = "The model sees the head and the tail, and not the middle."


class Sizes(NamedTuple):
    inline: int
    window: int
    origins: tuple[Origin, ...]


def sizes(settings: Settings) -> Sizes:
    rule = settings.release.rule
    inline = rule(rules.INLINE)
    variable, key = settings.read(names.BASH_OUTPUT), settings.read(names.MAX_CHARS)
    number, window_from = settings.value(names.BASH_OUTPUT)
    window = max(1, int(names.SETTINGS[names.BASH_OUTPUT].clamped(number)))
    key_from = key.origins
    if key.number and rule(rules.MAX_CHARS_KEY):
        inline = int(names.SETTINGS[names.MAX_CHARS].clamped(key.number))
        if inline != key.number:
            key_from = recast(key_from, "adjusted", f"clamped to {inline}")
        if variable.number is None or rule(rules.KEY_BEATS_VARIABLE):
            window = inline
            window_from = recast(window_from, "shadowed", f"{names.MAX_CHARS} is set")
    else:
        key_from = recast(key_from, "ignored", f"it is read from {rules.MAX_CHARS_KEY.changed_in}")
    if window > inline:
        window_from = recast(window_from, "ignored", "it cannot raise what arrives inline")
    return Sizes(inline, window, key_from + window_from)


def of_command(settings: Settings) -> OutputRules:
    rule = settings.release.rule
    inline, window, origins = sizes(settings)
    failure, unit = rule(rules.FAILURE_INLINE), rule(rules.UNIT)
    failure_origins = origins if window < failure else ()
    saved_effect = f"{_SAVED} {names.MAX_CHARS} raises the limit."
    if most := rule(rules.SAVED_MOST):
        saved_effect += f" The file is cut at {most >> 20} MiB."
    if not rule(rules.BYTE_WINDOW):
        inline, failure = min(inline, window), min(failure, window)
    saved = _saved(Limit("bash.inline", inline, unit, origins), saved_effect)
    if rule(rules.SAVED_END):
        each_end = min(PREVIEW, inline) // 2
        saved = replace(saved, head=each_end, tail=each_end)
    excerpt = _excerpt(settings, Limit("bash.failure_excerpt", failure, unit, failure_origins))
    if rule(rules.BYTE_WINDOW):
        end_lost = (
            f"The model sees a head and a tail of the first {window} bytes, and no file. "
            "Anything later, such as a test summary, is lost: have the command write to a "
            "file, and show that file's end."
        )
        is_by_key = settings.read(names.MAX_CHARS).number and rule(rules.MAX_CHARS_KEY)
        setting = names.SETTINGS[names.MAX_CHARS if is_by_key else names.BASH_OUTPUT]
        if window < setting.range[1]:
            end_lost += f" {setting.name}={setting.range[1]:.0f} keeps the end up to that size."
        saved = replace(saved, window=window, trims=True)
        excerpt = replace(excerpt, window=window, trims=True, exit_line="Exit code {}\n")
        excerpt = replace(excerpt, effect=end_lost, effect_in_window=_MIDDLE_LOST)
    return OutputRules(
        (saved, excerpt),
        cap=Limit("bash.output_cap", rule(rules.OUTPUT_CAP), "bytes"),
        exit_is_valid=partial(verdict.is_valid, settings.release),
    )


def of_tool(settings: Settings) -> OutputRules:
    rule = settings.release.rule
    tokens, origins = settings.value(names.TOKENS)
    unit = rule(rules.UNIT)
    effect = f"{_SAVED} The tool's anthropic/maxResultSizeChars raises the limit."
    estimate = Estimate(
        "bytes" if rule(rules.TOKENS_FROM_BYTES) else "UTF-16 units", rule(rules.TOKENS_ROUND_UP)
    )
    by_tokens = _saved(Limit("mcp.tokens", max(1, int(tokens)), TOKENS, origins), effect)
    cuts = [replace(by_tokens, estimate=estimate)]
    if chars := rule(rules.CHARS):
        cuts.append(_saved(Limit("mcp.chars", chars, unit), effect))
    cuts.append(_excerpt(settings, Limit("mcp.error_excerpt", rule(rules.FAILURE_INLINE), unit)))
    declarable = _saved(Limit("mcp.chars", rule(rules.DECLARED_MOST), unit), effect)
    return OutputRules(
        tuple(cuts),
        declarable=declarable if rule(rules.DECLARED_CHARS) else None,
        structured_wins=rule(rules.STRUCTURED_WINS),
    )


def _saved(limit: Limit, effect: str) -> Cut:
    return Cut(limit, "saved", head=min(PREVIEW, limit.size), only="valid", effect=effect)


def _excerpt(settings: Settings, limit: Limit) -> Cut:
    kept = min(limit.size, settings.release.rule(rules.EXCERPT))
    head = kept // 2
    return Cut(limit, "cut", head=head, tail=kept - head, only="failure", effect=_MIDDLE_LOST)
