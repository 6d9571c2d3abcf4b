"""One data source's timers, and what is wrong with its settings."""

import re
from collections.abc import Sequence

from ..._model import durations
from ..._model.errors import place
from ..._model.findings import Change, Finding, Severity
from ..._model.path import Flipped, Hop, Unknown
from ..._model.timers import Binding, Origin, Timer, default, in_force
from . import reader, times
from .drivers import DRIVERS, MS, Driver, Key
from .reader import Property, relaxed

NEWER_DRIVER = Unknown(
    "pgjdbc is older than 42.7.9, and ignores queryTimeout", "pgjdbc is 42.7.9 or newer"
)
_POOL_S, _POOL_LEAST_MS = 30, 250
_SERVER = ("statement_timeout", "lock_timeout")


class Source:
    """`own` holds the source's keys, by their relaxed name below its prefix."""

    def __init__(
        self, prefix: str, own: dict[str, Property], shared: dict[str, Property], pooled: bool
    ) -> None:
        self.findings: list[Finding] = []
        self._notes = ["The call is taken to be one query, which sends nothing until it ends."]
        self._timers: dict[str, Timer] = {}
        self._units: dict[str, float] = {}
        self._dormant: set[str] = set()
        self._newer: set[str] = set()
        self._own, self._pooled = own, pooled
        self._url = own.get("url") or own.get("hikari.jdbcurl") or own.get("jdbcurl")
        scheme = re.match(
            r"(?i)jdbc:(?:(?:tc|p6spy|otel|aws-wrapper):)?([a-z0-9]{1,20})",
            self._url.value if self._url else "",
        )
        named = own.get("driverclassname") or own.get("hikari.driverclassname")
        scheme = scheme or re.search(f"({'|'.join(DRIVERS)})", named.value if named else "")
        driver = DRIVERS.get(scheme[1].lower()) if scheme else None
        name = driver.title if driver else scheme[1] if scheme else "an unknown driver"
        self.title = f"JDBC, {name}" + (f" ({prefix[:80]})" if prefix else "")
        if pooled:
            self._pool()
        if driver and self._url:
            self._driver(driver, self._url)
        else:
            unknown = (
                "Timers of the driver are not shown: firstbell knows PostgreSQL, MySQL and SQL "
                f"Server, and this is {name}."
            )
            self._notes.append(unknown)
            if self._url:
                self._find(self._url, "incomplete", unknown, "See that driver's manual.", "note")
        self._spring(shared)

    def hop(self, flipped: Flipped) -> Hop:
        timers = [
            t for t in self._timers.values() if t.name not in self._newer or NEWER_DRIVER in flipped
        ]
        return Hop(
            tuple(timers),
            self._remedy,
            unknowns=(NEWER_DRIVER,) * bool(self._newer),
            notes=tuple(self._notes),
            warnings=tuple(f.message for f in self.findings if f.severity == "warning"),
            database=True,
            dormant=frozenset(self._dormant),
        )

    def _find(
        self, at: Property, code: str, message: str, suggestion: str, severity: Severity = "warning"
    ) -> None:
        severity = "error" if code == "config-rejected" else severity
        self.findings.append(
            Finding(code, severity, at.key[:120], at.path, at.line, message, suggestion)
        )

    def _add(
        self, name: str, binding: Binding, seconds: float, origins: Sequence[Origin], unit: float
    ) -> None:
        name = f"jdbc.{name}"
        if seconds > 0:
            self._units[name] = unit
            self._timers[name] = Timer(
                name,
                binding,
                round(min(seconds, durations.LONGEST), 6),
                "stop",
                tuple(origins),
                activity="byte",
            )

    def _number(self, at: Property | None, who: str, fraction: bool = False) -> float | None:
        if at is None:
            return None
        if at.unresolved:
            self._find(
                at,
                "incomplete",
                f"{at.name} is a placeholder with no default, so its value is not known.",
                "Give it a default.",
                "note",
            )
        elif re.fullmatch(
            r"[+-]?[0-9]{1,10}(\.[0-9]{1,9})?" if fraction else r"[+-]?[0-9]{1,10}", at.value
        ):
            return float(at.value)
        else:
            self._find(
                at,
                "config-rejected",
                f"{who} would refuse this: {at.name} is {at.shown!r}, not a whole number.",
                "Write a number with no unit.",
            )
        return None

    def _pool(self) -> None:
        at = self._own.get("hikari.connectiontimeout")
        stray = self._own.get("connectiontimeout")
        if stray and "jdbcurl" in self._own:  # the prefix is bound straight to the pool
            at = at or stray
        elif stray:
            self._find(
                stray,
                "wrong-place",
                f"{stray.name} is silently ignored outside hikari.",
                "Move it under hikari.",
            )
        number = self._number(at, "HikariCP")
        if at and number is not None and number != 0 and number < _POOL_LEAST_MS:
            self._find(
                at,
                "config-rejected",
                f"HikariCP would refuse this: {at.name} is in milliseconds, and at least 250.",
                f"If you meant seconds, write {abs(number) * 1000:.0f}.",
            )
        if at and number is not None:
            self._add(
                "connectionTimeout",
                Binding.CONNECT,
                (number or 2**31 - 1) * MS,
                [
                    at.origin(
                        "applied" if number else "adjusted",
                        "" if number else "0 means about 25 days",
                    )
                ],
                MS,
            )
        else:
            self._add(
                "connectionTimeout",
                Binding.CONNECT,
                _POOL_S,
                [default("connectionTimeout", 30_000)],
                MS,
            )
        self._notes.append(
            "connectionTimeout is the wait for a pooled connection, and never limits a query. "
            "The pool absorbs the driver's own connect timers; checking a dead connection can "
            "overrun it by validationTimeout."
        )

    def _driver(self, driver: Driver, url: Property) -> None:
        self._notes.append(f"{driver.title}'s rules were {driver.evidence}.")
        given = reader.in_url(url, driver.separator)[::-1]  # the last in a URL wins
        given += [
            each._replace(
                key=re.split(r"(?i)data[-_]?source(?:[-_]?properties)?[.\[]+", each.key)[-1].rstrip(
                    "]"
                )
            )
            for name, each in self._own.items()
            if re.match(r"(hikari\.)?datasource(properties)?\.", name)
        ]
        for key in driver.keys:
            self._key(driver, key, [each for each in given if _same(driver, each.key, key.name)])
        real = [*(key.name for key in driver.keys), *driver.others]
        wrong = ";" if driver.separator == "&" else "[?&]"
        if lost := re.search(rf"{wrong}({'|'.join(real)})=", url.value):
            message = f"{lost[1]} is not read: {driver.title} separates with {driver.separator}."
            self._find(url._replace(key=lost[1]), "wrong-place", message, "Mend the URL.")
        for each in given:
            if re.fullmatch(r"(?i)[\w-]{0,40}timeout[\w-]{0,10}", each.key) and not any(
                _same(driver, each.key, name) for name in real
            ):
                meant = next((name for name in real if relaxed(name) == relaxed(each.key)), None)
                suggestion = (
                    f"Write {meant}."
                    if meant
                    else f"Its timers are {', '.join(key.name for key in driver.keys)}."
                )
                if each.key in _SERVER and driver.title == "PostgreSQL":
                    suggestion = (
                        f"Write options=-c%20{each.key}=..., or set it in connectionInitSql."
                    )
                self._find(
                    each,
                    "wrong-case" if meant else "unknown-name",
                    f"{each.key} is silently ignored by {driver.title}'s driver.",
                    suggestion,
                )
        init = self._own.get("hikari.connectioninitsql") or self._own.get("connectioninitsql")
        carriers = [
            *([init] if init else []),
            *(each for each in given if each.key in ("options", "sessionVariables")),
        ]
        for name in {"PostgreSQL": _SERVER, "MySQL": ("max_execution_time",)}.get(driver.title, ()):
            self._server(name, carriers)

    def _key(self, driver: Driver, key: Key, given: list[Property]) -> None:
        name = f"jdbc.{key.name}"
        number = self._number(given[0], f"{driver.title}'s driver", key.fraction) if given else None
        origins = [
            each.origin("shadowed", "a later value, or the URL's, wins") for each in given[1:]
        ]
        if number is None:
            self._add(
                key.name,
                key.binding,
                key.default,
                [default(key.name, key.default / key.unit), *origins],
                key.unit,
            )
        else:
            at, seconds = given[0], number * key.unit
            self._add(key.name, key.binding, seconds, [at.origin("applied"), *origins], key.unit)
            if 0 < number < 1000 if key.unit == MS else number >= 1000 and number % 1000 == 0:
                unit, meant = (
                    ("milliseconds", number * 1000)
                    if key.unit == MS
                    else ("seconds", number / 1000)
                )
                self._find(
                    at,
                    "wrong-unit",
                    f"{key.name} is in {unit} on {driver.title}, so {at.shown} is "
                    f"{durations.show(min(seconds, durations.LONGEST))}.",
                    f"You may have meant {meant:.0f}.",
                )
            if key.since:
                self._newer.add(name)
                self._find(
                    at,
                    "too-new",
                    f"{key.name} is silently ignored before pgjdbc {key.since}.",
                    "Check the driver's version, or set statement_timeout.",
                )
        if key.dormant or (self._pooled and key.binding is Binding.CONNECT):
            self._dormant.add(name)
        if key.dormant and name in self._timers:
            self._notes.append(f"{name} counts only while {key.dormant}.")
        if key.binding is Binding.IDLE and name in self._timers:
            self._notes.append(
                f"{name} closes the connection, and the query runs on in the database."
            )

    def _server(self, name: str, carriers: list[Property]) -> None:
        for carrier in carriers:
            if found := re.findall(
                rf"(?i)\b{name}\s*(?:=|\s+to\s+)\s*'?([\w.${{}}]{{1,20}}(?: (?:ms|s|min|h|d)\b)?)",
                carrier.value,
            ):
                at = carrier._replace(key=name, value=found[-1].replace(" ", ""))
                seconds = times.postgres(at.value)
                if seconds is None and not at.unresolved:
                    self._find(
                        at,
                        "config-rejected",
                        f"The server would refuse {name}={at.shown}.",
                        "Write milliseconds, or a number with ms, s, min, h or d.",
                    )
                self._add(name, Binding.WALL, seconds or 0, [at.origin("applied")], MS)
                if name == "lock_timeout":
                    self._dormant.add(f"jdbc.{name}")
                    self._notes.append(
                        "jdbc.lock_timeout counts only while the query waits for a lock."
                    )
                return

    def _spring(self, shared: dict[str, Property]) -> None:
        if at := shared.get("spring.mvc.async.requesttimeout"):
            where = place(at.path, at.line)
            self._notes.append(f"{at.key} ({where}) also ends a streamed request. It is not shown.")
        for key, name, only in (
            ("spring.jdbc.template.querytimeout", "queryTimeout", "made through JdbcTemplate"),
            ("spring.transaction.defaulttimeout", "transactionTimeout", "in a Spring transaction"),
        ):
            if not (at := shared.get(key)) or at.unresolved:
                continue
            seconds = times.spring(at.value)
            if seconds is None:
                self._find(
                    at,
                    "config-rejected",
                    f"Spring would refuse this: {at.shown!r} is not a duration.",
                    "Write one whole number and a unit, as 90s, or PT1M30S.",
                )
            elif 0 < seconds < 1:
                self._find(
                    at,
                    "no-effect",
                    f"{at.name} is cut to whole seconds, so {at.shown} sets no limit.",
                    "Write 1s or more.",
                )
            elif seconds >= 1:
                self._newer.discard(f"jdbc.{name}")
                self._add(name, Binding.WALL, int(seconds), [at.origin("applied")], 1)
                self._notes.append(
                    f"The query is taken to be {only}. Spring's rules were read, not measured."
                )

    def _remedy(self, bell: Timer, seconds: int) -> Change:
        origin = in_force(bell.origins)
        assert origin
        path = origin.path or (self._url.path if self._url else None)
        where = f" at {place(path, origin.line)}" if path and path != "--via" else " in the URL"
        advice = f"{'Set' if origin.effect == 'default' else 'Raise'} {origin.setting}{where}"
        return Change(
            bell.name, path, advice, f"{origin.setting}={seconds / self._units[bell.name]:.0f}"
        )


def _same(driver: Driver, written: str, name: str) -> bool:
    return written == name or (driver.any_case and written.lower() == name.lower())
