"""HikariCP's one timer: the wait for a connection from the pool."""

from ..._model.timers import Binding, default
from .drivers import MS
from .reader import Property
from .sheet import Sheet

_DEFAULT_MS, _LEAST_MS = 30_000, 250
_FOR_EVER_MS = 2**31 - 1  # what the pool makes of 0


def read(own: dict[str, Property], sheet: Sheet) -> None:
    at = _setting(own, sheet)
    number = sheet.number(at, "HikariCP") if at else None
    if at is None or number is None:
        number, origin = _DEFAULT_MS, default("connectionTimeout", _DEFAULT_MS)
    elif number == 0:
        number, origin = _FOR_EVER_MS, at.origin("adjusted", "0 means about 25 days")
    else:
        origin = at.origin("applied")
        if number < _LEAST_MS:
            message = (
                f"HikariCP would refuse this: {at.name} is in milliseconds, and at least "
                f"{_LEAST_MS}."
            )
            suggestion = f"If you meant seconds, write {abs(number) * 1000:.0f}."
            sheet.report(at, "config-rejected", message, suggestion)
    sheet.add("connectionTimeout", Binding.CONNECT, number * MS, [origin], unit=MS)
    sheet.notes.append(
        "connectionTimeout is the wait for a pooled connection, and never limits a query. "
        "The pool absorbs the driver's own connect timers; checking a dead connection can "
        "overrun it by validationTimeout."
    )


def _setting(own: dict[str, Property], sheet: Sheet) -> Property | None:
    under_hikari, beside_it = own.get("hikari.connectiontimeout"), own.get("connectiontimeout")
    if "jdbcurl" in own:  # the prefix is bound straight to the pool
        return under_hikari or beside_it
    if beside_it:
        message = f"{beside_it.name} is silently ignored outside hikari."
        sheet.report(beside_it, "wrong-place", message, "Move it under hikari.")
    return under_hikari
