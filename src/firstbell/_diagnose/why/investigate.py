"""What cut a call: from a message, a log, or a host's session records."""

import os
from collections.abc import Callable
from typing import NamedTuple

from ... import _config
from ..._config import Config
from ..._files import disk
from ..._hosts import registry
from ..._model.errors import FirstbellError
from ..._model.past import Scan
from ..._model.symptoms import Sighting
from .. import advice
from . import judge, leftovers, messages, signs
from .history import CutCall, History
from .judge import Account, Judge, Rival
from .signs import Signs

MOST_TEXT_BYTES = 16 << 20
_HEAD = 4096  # bytes that tell whose records a file holds
_RECORD_ENDINGS = (".jsonl", ".db", ".sqlite")

Source = str | os.PathLike[str] | None
Progress = Callable[[int], Callable[[int], None]]  # from the total, a function to advance by


class FromText(NamedTuple):
    accounts: list[Account]
    needs_time: bool  # it has words that a timer shares with a crash
    signs: Signs
    after: float | None
    rivals: list[Rival]  # of a text with no account
    api_settings: dict[str, str]  # by host


class FromRecords(NamedTuple):
    history: History
    groups: list[list[CutCall]]
    unread: list[FirstbellError]


def investigate(
    config: Config,
    source: Source,
    after: float | None,
    start: float,
    *,
    takes: float | None = None,
    everywhere: bool = False,
    progress: Progress | None = None,
) -> FromText | FromRecords:
    if isinstance(source, str):  # it may be a tool's output, so it never names a file
        return _from_text(config, source, after, takes)
    if source is None and after and not (start or everywhere):  # only the time is known
        return _from_text(config, "", after, takes)
    answer = _from_files(config, source, after, start, takes, everywhere, progress)
    where = config._host.launch.where
    if source is None and where and where.git_root not in (None, where.project):
        assert isinstance(answer, FromRecords) and where.git_root
        if not (answer.history.calls or answer.groups):  # agents are mostly started at the root
            host = config._host
            at_root = host.relaunched(host.snapshot, where=where._replace(project=where.git_root))
            config = _config.with_host(config, at_root)
            return _from_files(config, None, after, start, takes, everywhere, progress)
    return answer


def _from_files(
    config: Config,
    source: os.PathLike[str] | None,
    after: float | None,
    start: float,
    takes: float | None,
    everywhere: bool,
    progress: Progress | None,
) -> FromText | FromRecords:
    project = None
    unread: list[FirstbellError] = []
    if source is None:
        files = _of_project(config, start, everywhere, unread)
        where = config._host.launch.where
        project = where.project if where and not everywhere else None
    elif os.path.isdir(path := os.fspath(source)):
        found = [each for each in disk.walk(path, unread) if each.endswith(_RECORD_ENDINGS)]
        files = _of_hosts(config, _changed_since(found, start), unread)
    elif writer_of(path, disk.sample(path, _HEAD).head):
        files = _of_hosts(config, [path], unread)
        files += [(files[0][0], each) for each in files[0][0]._host.companions(path)]
    else:
        return _from_text(config, disk.decode(disk.read(path, MOST_TEXT_BYTES)), after, takes)
    scan = Scan(messages.recogniser(config._host), project, start)
    if progress:
        scan.advance = progress(
            sum(os.path.getsize(path) for _, path in files if os.path.exists(path))
        )
    history = History(scan)
    for each, path in files:
        try:
            is_log = each._host.is_start_log(path, disk.sample(path, _HEAD).head)
            read = history.read_starts if is_log else history.read
            read(each, path)
        except (FirstbellError, OSError) as error:
            if len(files) == 1 and source is not None:
                raise
            unread.append(_about(path, error))
    return FromRecords(history, history.groups(takes), unread)


def writer_of(path: str, head: bytes) -> str | None:
    """The host whose session records a file holds. Unclaimed JSON Lines are the default's."""
    claimants = [name for name, kind in registry.kinds() if kind.is_start_log(path, head)]
    # Other hosts have copied the default's form, so it is asked last.
    claimants += [name for name, kind in reversed(registry.kinds()) if kind.wrote(path, head)]
    return next(iter(claimants), registry.DEFAULT if path.lower().endswith(".jsonl") else None)


def _from_text(config: Config, text: str, after: float | None, takes: float | None) -> FromText:
    if len(text) > MOST_TEXT_BYTES:
        raise FirstbellError(f"the text is over the limit of {MOST_TEXT_BYTES >> 20} MiB")
    weigher, shown = Judge(config, text), signs.read(text)
    found = list(messages.sightings(text, messages.recogniser(config._host)))
    if shown.is_models_api:  # the runtime's words for it are those of a tool's request
        found = [each for each in found if each[0].seconds or each[0].size]
    elif not found and shown.limit:
        found = [(shown.limit, None)]
    # With several messages, which command a sign belongs to is not known.
    leftover = leftovers.in_pasted(text) if len(found) == 1 else None
    distinct: dict[tuple[Sighting, float | None], Account] = {}  # a log repeats itself
    for seen, logged in dict.fromkeys(found):
        lasted = after if logged is None else logged
        if causes := weigher.rank(seen, lasted):
            account = weigher.account(
                seen, causes, lasted if seen.seconds is None else seen.seconds
            )
            if account.wants_time and account.cause.is_about_a_command:
                account = account._replace(leftover=leftover)
            distinct[seen, logged] = judge.advised(_with_rivals(weigher, account, lasted), takes)
    accounts = [distinct[each] for each in found if each in distinct]
    advised = advice.with_one_value_each([account.steps for account in accounts])
    accounts = [each._replace(steps=steps) for each, steps in zip(accounts, advised, strict=True)]
    rivals = [] if accounts or shown.is_models_api else weigher.rivals(after)
    by_time = tuple(rival.cause for rival in rivals if rival.cause)
    if shown.is_silent_cut and by_time:
        by_time = tuple(cause._replace(evidence="inferred") for cause in by_time)
        account = weigher.account(Sighting(by_time), by_time, after)
        accounts = [judge.advised(account._replace(rivals=rivals), takes)]
    hosts = _config.hosts_in_use(config) if shown.is_models_api else []
    settings = {
        each._host.title: each._host.api_setting for each in hosts if each._host.api_setting
    }
    return FromText(accounts, len(accounts) < len(found), shown, after, rivals, settings)


def _with_rivals(weigher: Judge, account: Account, lasted: float | None) -> Account:
    """Where the words do not settle it, what else here rings at that time."""
    seen, time = account.seen, account.time
    # A message can name the wrong limit, so a time that is far from it counts too.
    if lasted and time and abs(lasted - time) > max(5, time / 4):
        return account._replace(lasted=lasted, rivals=weigher.rivals(lasted))
    is_unconfirmed_layer = not account.cause.host and account.comparison.fit == "unknown"
    if is_unconfirmed_layer and (rivals := [r for r in weigher.rivals(time) if not r.owner]):
        return account._replace(rivals=rivals)
    if account.comparison.fit == "differs" or not (account.cause.host or account.cause.usual):
        return account._replace(rivals=weigher.rivals(time, is_start=seen.is_start))
    return account


def _of_project(
    config: Config, start: float, everywhere: bool, unread: list[FirstbellError]
) -> list[tuple[Config, str]]:
    if config._host.launch.where is None:
        raise FirstbellError("a Config made in code has no transcripts: give a message or a path")
    return [
        (each, path)
        for each in _config.hosts_here(config, unread)
        for find in (each._host.record_files, each._host.start_logs)
        for path in _changed_since(find(everywhere=everywhere), start)
    ]


def _of_hosts(
    config: Config, paths: list[str], unread: list[FirstbellError]
) -> list[tuple[Config, str]]:
    writers = {}
    for path in paths:
        try:
            writers[path] = writer_of(path, disk.sample(path, _HEAD).head)
        except (FirstbellError, OSError) as error:
            unread.append(_about(path, error))
    configs = {name: _config.for_host(config, name) for name in set(writers.values()) if name}
    return [(configs[name], path) for path, name in writers.items() if name]


def _changed_since(paths: list[str], start: float) -> list[str]:
    # A database's latest writes may be in a file beside it.
    return [
        path
        for path in paths
        if os.path.exists(path)
        and (path.endswith((".db", ".sqlite")) or os.path.getmtime(path) >= start)
    ]


def _about(path: str, error: FirstbellError | OSError) -> FirstbellError:
    if isinstance(error, FirstbellError):
        return error
    return FirstbellError(f"cannot be read: {error.strerror}", path=path)
