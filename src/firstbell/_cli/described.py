"""The options that describe a call, which `explain` and `compare` share."""

import functools
from typing import Any

import click

from .._diagnose.described import Ending, describe
from . import options
from .options import Verb

_OPTIONS = (
    options.duration("--takes", "How long the call takes. Without this it never ends."),
    options.duration("--connect-takes", "How long connecting takes.", "0s"),
    options.duration("--first-byte", "When the response's headers are sent.", "0s"),
    options.duration("--progress-every", "How often it reports progress, or writes output."),
    options.duration("--keepalive-every", "How often it sends bytes that are not progress."),
    click.option("--exit-code", type=int, metavar="N", help="The command's exit status."),
    click.option("--error", is_flag=True, help="The tool's result is an error."),
    click.option("--output", metavar="FILE", help="A file that holds the call's output."),
    click.option(
        "--output-bytes",
        type=click.IntRange(1, 64 << 20),
        metavar="N",
        help="Or else its size, as ASCII.",
    ),
    click.option(
        "--output-lines",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="With --output-bytes: the lines in it.",
    ),
    click.option(
        "--max-result-chars",
        type=click.IntRange(1),
        metavar="N",
        help="The size limit that the tool declares.",
    ),
)
_TIMES = ("takes", "connect_takes", "first_byte", "progress_every", "keepalive_every")
_ENDING = ("exit_code", "error", "output", "max_result_chars")


def call_options(verb: Verb) -> Verb:
    """Add the options, and hand the verb a `behaviour` and an `ending`."""

    @functools.wraps(verb)
    def with_description(*config: Any, **given: Any) -> None:
        behaviour = describe(*(given.pop(name) for name in _TIMES))
        size, lines = given.pop("output_bytes"), given.pop("output_lines")
        if size and given["output"]:
            raise click.UsageError("Give --output or --output-bytes.")
        if lines - 1 > (size or 0):
            raise click.UsageError(
                "--output-lines needs --output-bytes, with a byte for each line."
            )
        if size:
            given["output"] = (b"\n" * (lines - 1)).center(size, b"x")
        ending = Ending(*(given.pop(name) for name in _ENDING))
        verb(*config, behaviour=behaviour, ending=ending, **given)

    decorated: Verb = with_description
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
