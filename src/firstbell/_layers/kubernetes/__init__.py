"""Kubernetes manifests: ingress-nginx, the Gateway API, probes and deadlines."""

import re

from ..._files import disk
from ..._model.path import Given, Layer


def claims(given: Given) -> bool:
    text = disk.decode(given.data)
    return all(
        re.search(rf"(?m)(?:^[\s-]*|[{{,\r]\s*)[\"']?{key}[\"']?\s*:", text)
        for key in ("apiVersion", "kind")
    )


def read(given: list[Given]) -> Layer:
    from .layer import Kubernetes

    return Kubernetes(given)
