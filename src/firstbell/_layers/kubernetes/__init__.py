"""Kubernetes manifests: ingress-nginx, the Gateway API, probes and deadlines."""

import re

from ..._files import disk
from ..._model.path import Layer, LayerFile


def claims(given: LayerFile) -> bool:
    text = disk.decode(given.data)
    return all(
        re.search(rf"(?m)(?:^[ \t-]*|[{{,\r][ \t]*)[\"']?{key}[\"']?\s*:", text)
        for key in ("apiVersion", "kind")
    )


def recognises(given: LayerFile) -> bool:
    return given.path.lower().endswith((".yml", ".yaml", ".json")) and claims(given)


def read(given: list[LayerFile]) -> Layer:
    from .layer import Kubernetes

    return Kubernetes(given)
