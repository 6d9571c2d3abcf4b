"""The data sources of one file or URL, as a layer on a call's path."""

import re
from functools import partial

from ..._model.findings import Finding
from ..._model.path import Flipped, Hop, LayerFile, Route
from . import reader, spring
from .reader import Property, relaxed
from .source import DataSource

_MAIN = "spring.datasource"
_PREFIX = re.compile(r"(.*?)(?:^|\.)(?:hikari\..*|jdbcurl)")


class Jdbc:
    def __init__(self, given: LayerFile) -> None:
        found, profiles = reader.properties(given)
        keys = {relaxed(each.key): each for each in found}
        self.files = [] if given.path == "--via" else [given.path]
        in_order = sorted(_prefixes(keys), key=lambda prefix: (prefix != _MAIN, prefix))
        self._sources = [_source(prefix, keys) for prefix in in_order]
        if not self._sources and keys.keys() & spring.KEYS:
            self._sources = [DataSource("", {}, keys, pooled=False)]
        self.findings: list[Finding] = list(
            dict.fromkeys(f for each in self._sources for f in each.findings)
        )
        self.rejected = next((f for f in self.findings if f.code == "config-rejected"), None)
        self._notes: tuple[str, ...] = ()
        if self.files:
            self._notes += ("Only the file given is read, not other profiles or the environment.",)
        if profiles:
            self._notes += ("Its documents for named profiles are left out.",)

    def route(self, url: str | None, flipped: Flipped) -> list[Hop]:
        if not self._sources:
            said = "The Spring file has no data source, so it adds no timer."
            return [Hop(notes=self._notes, warnings=(said,))]
        return self._route(self._sources[0], flipped)

    def survey(self) -> list[tuple[str, Route]]:
        return [(each.title, partial(self._route, each)) for each in self._sources]

    def _route(self, source: DataSource, flipped: Flipped) -> list[Hop]:
        hop = source.hop(flipped)
        return [hop._replace(notes=hop.notes + self._notes)]


def _source(prefix: str, keys: dict[str, Property]) -> DataSource:
    lead = f"{prefix}." if prefix else ""
    own = {key.removeprefix(lead): each for key, each in keys.items() if key.startswith(lead)}
    pooled = prefix == _MAIN or any(_PREFIX.fullmatch(key) for key in own)
    return DataSource(prefix, own, keys, pooled=pooled)


def _prefixes(keys: dict[str, Property]) -> set[str]:
    pools = {found[1] for key in keys if (found := _PREFIX.fullmatch(key))}
    urls = {
        key.removesuffix("url").rstrip(".")
        for key, each in keys.items()
        if key.rpartition(".")[2] == "url" and not re.search(r"flyway|liquibase", key)
        if each.value.lower().startswith("jdbc:") or key == f"{_MAIN}.url"
    }
    # Its URL may come from the environment, so any key of the main data source makes one.
    has_main = any(key.startswith(f"{_MAIN}.") for key in keys)
    return pools | urls or ({_MAIN} if has_main else set())
