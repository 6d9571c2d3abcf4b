"""What `firstbell wrap` makes of a plan. The wrapper and the prediction of it both ask here."""

from dataclasses import replace

from . import durations, output
from .output import OutputRules
from .plan import Plan
from .timers import Binding, Origin, Timer

ANSWER_WITHIN = 50.0  # ten seconds under the limit of the many clients that wait sixty
TRANSPORT = "stdio"  # a remote server gets a local one's limits, so that a silent call can finish
TOKENS_VARIABLE = "MAX_MCP_OUTPUT_TOKENS"  # past which it saves a result
COMMAND_LINE = "the command line"
# No first-byte timer: a server that answers in one piece sends no header until the end.
_ENFORCED = ("mcp.connect", "mcp.wall", "mcp.idle")


def answer_early(seconds: float) -> Timer:
    """To the client, every call here is an MCP call, a command too."""
    origin = Origin("--answer-within", durations.show(seconds), COMMAND_LINE, None, "applied")
    return Timer("mcp.background", Binding.WALL, seconds, "background", (origin,))


def with_most_tokens(plan: Plan, most: int | None) -> Plan:
    """`--max-tokens` can only make a result be saved sooner."""
    cut = plan.output.token_cut
    if not (most and cut and most < cut.limit.size):
        return plan
    origin = Origin("--max-tokens", most, COMMAND_LINE, None, "applied")
    limit = cut.limit._replace(size=most, origins=(origin,))
    lowered = replace(cut, limit=limit, head=min(cut.head, most), tail=min(cut.tail, most))
    cuts = tuple(lowered if each is cut else each for each in plan.output.cuts)
    return replace(plan, output=replace(plan.output, cuts=cuts))


def tokens_within(rules: OutputRules) -> int | None:
    """The most that wrap may pass on to a host with these limits, if the host has any."""
    sizes = [
        cut.limit.size if cut.limit.unit == output.TOKENS else (cut.limit.size - cut.wrapper) // 4
        for cut in rules.cuts
        if cut.only != "failure" and cut.limit.unit != "lines"
    ]
    return max(1, min(sizes)) if sizes else None


def enforced(plan: Plan) -> list[Timer]:
    return [timer for timer in plan.timers if timer.name in _ENFORCED]
