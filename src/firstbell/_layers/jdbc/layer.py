"""The data sources of one file or URL, as a layer on a call's path."""

import re
from functools import partial

from ..._model.findings import Finding
from ..._model.path import Flipped, Given, Hop, Route
from . import reader
from .reader import Property, relaxed
from .source import Source

_MAIN = "spring.datasource"
_PREFIX = re.compile(r"(.*?)(?:^|\.)(?:hikari\..*|jdbcurl)")


class Jdbc:
    def __init__(self, given: Given) -> None:
        found, profiles = reader.properties(given)
        keys = {relaxed(each.key): each for each in found}
        self.files = [] if given.path == "--via" else [given.path]
        self._sources = []
        for prefix in sorted(
            _prefixes(keys) or {_MAIN}, key=lambda prefix: (prefix != _MAIN, prefix)
        ):
            lead = f"{prefix}." if prefix else ""
            own = {
                key.removeprefix(lead): each for key, each in keys.items() if key.startswith(lead)
            }
            pooled = prefix == _MAIN or any(_PREFIX.fullmatch(key) for key in own)
            self._sources.append(Source(prefix, own, keys, pooled))
        self.findings: list[Finding] = list(
            dict.fromkeys(f for each in self._sources for f in each.findings)
        )
        self.rejected = next((f for f in self.findings if f.code == "config-rejected"), None)
        self._notes = (
            "Only the file given is read, not other profiles or the environment.",
        ) * bool(self.files)
        self._notes += ("Its documents for named profiles are left out.",) * profiles

    def route(self, url: str | None, flipped: Flipped) -> list[Hop]:
        return self._route(self._sources[0], flipped)

    def survey(self) -> list[tuple[str, Route]]:
        return [(each.title, partial(self._route, each)) for each in self._sources]

    def _route(self, source: Source, flipped: Flipped) -> list[Hop]:
        hop = source.hop(flipped)
        return [hop._replace(notes=hop.notes + self._notes)]


def _prefixes(keys: dict[str, Property]) -> set[str]:
    pools = {found[1] for key in keys if (found := _PREFIX.fullmatch(key))}
    urls = {
        key.removesuffix("url").rstrip(".")
        for key, each in keys.items()
        if key.rpartition(".")[2] == "url" and not re.search(r"flyway|liquibase", key)
        if each.value.lower().startswith("jdbc:") or key == f"{_MAIN}.url"
    }
    return pools | urls
