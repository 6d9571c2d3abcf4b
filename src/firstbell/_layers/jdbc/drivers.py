"""Each driver's timers, with its own units."""

from typing import NamedTuple

from ..._model.timers import Binding

S, MS = 1.0, 0.001


class Key(NamedTuple):
    name: str
    binding: Binding
    unit: float
    default: float = 0  # seconds; 0 is off
    fraction: bool = False
    dormant: str = ""  # what must happen for it to count, if a slow query is not enough
    since: str = ""  # the driver release that first reads it


class Driver(NamedTuple):
    title: str
    keys: tuple[Key, ...]
    evidence: str
    separator: str = "&"
    any_case: bool = False
    others: tuple[str, ...] = ()  # real keys that limit something else


_CONNECT, _IDLE, _WALL = Binding.CONNECT, Binding.IDLE, Binding.WALL
_MYSQL = Driver(
    "MySQL",
    (Key("connectTimeout", _CONNECT, MS), Key("socketTimeout", _IDLE, MS)),
    "read in the driver's source",
    others=(
        "enableQueryTimeouts",
        "queryTimeoutKillsConnection",
        "selfDestructOnPingSecondsLifetime",
        "loadBalancePingTimeout",
        "loadBalanceBlocklistTimeout",
        "loadBalanceHostRemovalGracePeriod",
        "initialTimeout",
        "netTimeoutForStreamingResults",
    ),
)
DRIVERS = {
    "postgresql": Driver(
        "PostgreSQL",
        (
            Key("connectTimeout", _CONNECT, S, 10),
            Key("loginTimeout", _CONNECT, S, fraction=True),
            Key("socketTimeout", _IDLE, S),
            Key("queryTimeout", _WALL, S, since="42.7.9"),
        ),
        "measured on pgjdbc 42.5.5",
        others=("sslResponseTimeout", "gssResponseTimeout", "cancelSignalTimeout"),
    ),
    "mysql": _MYSQL,
    "sqlserver": Driver(
        "SQL Server",
        (
            Key("loginTimeout", _CONNECT, S, 30),
            Key("socketTimeout", _IDLE, MS),
            Key("queryTimeout", _WALL, S),
            Key("lockTimeout", _WALL, MS, dormant="the query waits for a lock"),
        ),
        "read in the driver's source",
        separator=";",
        any_case=True,
        others=("cancelQueryTimeout",),
    ),
}
