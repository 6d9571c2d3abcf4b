"""A value that a build or a deployment fills in later, and that so cannot be judged."""

import re

# As envsubst, Spring, Kubernetes, Jinja, Helm, Maven and token replacers write one.
_PLACEHOLDER = re.compile(r"\$[{(A-Za-z_]|\{\{|#\{|@[\w.-]{1,100}@|__[A-Z]\w{0,100}__|<[\w%]")


def is_one(text: str | None) -> bool:
    return bool(_PLACEHOLDER.search(text or ""))
