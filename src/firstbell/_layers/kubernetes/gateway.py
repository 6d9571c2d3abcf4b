"""An HTTPRoute's timeouts as timers."""

import re
from collections.abc import Iterator

from ..._files.yamldoc import Node
from ..._model import durations
from ..._model.errors import place
from ..._model.findings import Change, Finding
from ..._model.path import Flipped, Hop, Unknown
from ..._model.timers import Binding, Timer, default
from .reader import Manifest

ENVOY = Unknown(
    "the gateway has no request timeout of its own",
    "the gateway is Envoy Gateway, whose default is 15s",
)
_ENVOY_S = 15
_KEYS = ("request", "backendRequest")


def _seconds(node: Node) -> float | None:
    valid = re.fullmatch(r"([0-9]{1,5}(h|m|s|ms)){1,4}", node.text or "")
    return durations.read(node.text or "") if valid else None


def hop(route: Manifest, rule: Node, flipped: Flipped) -> Hop:
    timers = [
        Timer(
            f"kubernetes.timeouts.{key}",
            Binding.WALL,
            seconds,
            "stop",
            (route.origin(key, node, "applied"),),
        )
        for key in _KEYS
        if (seconds := _seconds(node := rule["timeouts"][key]))
    ]
    unset = not rule["timeouts"]["request"]
    if unset and ENVOY in flipped:
        timers.append(
            Timer(
                "kubernetes.timeouts.request",
                Binding.WALL,
                _ENVOY_S,
                "stop",
                (default("request", "15s"),),
            )
        )
    where = f"the HTTPRoute {route.name} at {place(route.path, rule.line)}"

    def remedy(name: str, seconds: int) -> list[Change]:
        keys = [name.rpartition(".")[2]]
        # Kubernetes refuses a backendRequest that is longer than the request.
        if (
            keys == ["backendRequest"]
            and 0 < (_seconds(rule["timeouts"]["request"]) or 0) < seconds
        ):
            keys.insert(0, "request")
        text = f"{seconds}s" if seconds < 100_000 else "0s"  # a duration has five digits at most
        advice = f"Under timeouts in the rule of {where}"
        return [
            Change(f"kubernetes.timeouts.{key}", route.path, advice, f"{key}: {text}")
            for key in keys
        ]

    note = (
        f"The call matches a rule of {where}. Its timeouts were read, not measured, and progress "
        "does not extend them."
    )
    unfilled = [route.unfilled(key, rule["timeouts"][key]) for key in _KEYS]
    return Hop(
        tuple(timers),
        remedy,
        {"kubernetes.timeouts.request": _ENVOY_S},
        unknowns=(ENVOY,) if unset else (),
        notes=(note,),
        unmodelled=tuple(each.message for each in unfilled if each),
    )


def findings(route: Manifest) -> Iterator[Finding]:
    for rule in route.node["spec"]["rules"].items:
        timeouts = rule["timeouts"]
        for key, node in timeouts.pairs.items():
            if key not in _KEYS:
                yield route.spot(key, node).finding(
                    "unknown-name",
                    f"timeouts.{key[:60]} is not a field.",
                    "The fields are request and backendRequest.",
                )
            elif note := route.unfilled(key, node):
                yield note
            elif _seconds(node) is None:
                message = (
                    f"Kubernetes would refuse this: {(node.text or '')[:40]!r} is not a duration "
                    f"for {key}."
                )
                yield route.spot(key, node).finding(
                    "config-rejected",
                    message,
                    "Write whole numbers with h, m, s or ms, as 1m30s. 0s is off.",
                )
        whole, each = (_seconds(timeouts[key]) for key in _KEYS)
        if whole and each and each > whole:
            message = "Kubernetes would refuse this: backendRequest is longer than request."
            yield route.spot("backendRequest", timeouts["backendRequest"]).finding(
                "config-rejected",
                message,
                "Raise request.",
            )
