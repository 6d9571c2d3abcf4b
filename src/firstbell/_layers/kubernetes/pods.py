"""Probes and deadlines. They watch the pod and not the call, so each is a range beside the race."""

from collections.abc import Iterator

from ..._files.yamldoc import Node
from ..._model.durations import show
from ..._model.errors import place
from ..._model.findings import Finding
from ..._model.path import Hop, Risk
from .reader import Manifest, whole

KINDS = ("Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Rollout")
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_FIELDS = {
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "failureThreshold": 3,
    "initialDelaySeconds": 0,
}
_GRACE, _GRACE_S = "terminationGracePeriodSeconds", 30
_DEADLINE = "activeDeadlineSeconds"


def specs(workload: Manifest) -> tuple[Node, Node]:
    """The workload's spec, and its pod's template."""
    spec = workload.node["spec"]
    spec = spec["jobTemplate"]["spec"] if workload.kind == "CronJob" else spec
    return spec, workload.node if workload.kind == "Pod" else spec["template"]


def hop(workload: Manifest) -> Hop:
    spec, template = specs(workload)
    pod, who = template["spec"], f"{workload.kind} {workload.name}"
    grace = _GRACE_S if (given := whole(pod[_GRACE])) is None else given
    risks, notes = [], []
    for container in pod["containers"].items:
        for kind in _PROBES:
            if not (probe := container[kind]):
                continue
            timeout, period, failures, delay = (
                whole(probe[key]) or usual for key, usual in _FIELDS.items()
            )
            verdict = (failures - 1) * max(period, timeout) + timeout
            last = verdict + period + (whole(probe[_GRACE]) or grace)
            where = f"{who}, {place(workload.path, probe.line)}"
            if kind == "livenessProbe":
                when = (
                    f"the call keeps the liveness endpoint from answering ({where}): SIGTERM "
                    f"comes after {show(verdict)} to {show(verdict + period)}, and SIGKILL by "
                    f"{show(last)}"
                )
                risks.append(Risk(f"kubernetes.{kind}", when, verdict, last))
            elif kind == "readinessProbe":
                notes.append(
                    f"The readiness probe ({where}) kills nothing. If the call keeps it from "
                    f"answering, new requests stop arriving after {show(verdict)} to "
                    f"{show(verdict + period)}."
                )
            else:
                when = (
                    f"the container is still starting ({where}): it is killed "
                    f"{show(delay + verdict)} to {show(delay + last)} after it began"
                )
                risks.append(Risk(f"kubernetes.{kind}", when, delay + verdict, delay + last))
    for node in {id(each): each for each in (spec[_DEADLINE], pod[_DEADLINE])}.values():
        if deadline := whole(node):
            when = (
                f"{who} reaches its {_DEADLINE} ({place(workload.path, node.line)}), which counts "
                f"{show(deadline)} from its own start and not from the call's"
            )
            risks.append(
                Risk(f"kubernetes.{_DEADLINE}", when, deadline, deadline + grace, from_earlier=True)
            )
    when = (
        f"a pod of {who} is deleted as the call starts, as in a rollout: SIGTERM comes at once, "
        f"and SIGKILL after {show(grace)}"
    )
    risks.append(Risk(f"kubernetes.{_GRACE}", when, grace, grace))
    return Hop(
        risks=tuple(risks),
        notes=(
            *notes,
            "Probe and deadline ranges are derived from Kubernetes' source, not measured.",
        ),
    )


def findings(workload: Manifest) -> Iterator[Finding]:
    spec, template = specs(workload)
    pod = template["spec"]
    holders = [(spec, (_DEADLINE,)), (pod, (_DEADLINE, _GRACE))]
    holders += [(c[kind], (*_FIELDS, _GRACE)) for c in pod["containers"].items for kind in _PROBES]
    for holder, keys in holders:
        for key in keys:
            node = holder[key]
            if note := workload.unfilled(key, node):
                yield note
            elif node.text is not None and (whole(node) is None or node.quoted):
                message = (
                    f"Kubernetes would refuse this: {key} is a whole number, with no unit "
                    "or quotes."
                )
                yield workload.spot(key, node).finding("config-rejected", message, "Write it so.")
