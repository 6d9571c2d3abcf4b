"""`check --fix`: the edits whose intent is certain, in files whose owner is certain."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from ... import _config
from ..._config import Config
from ..._files import editor, jsonedit
from ..._files.jsondoc import JsonDoc
from ..._files.snapshot import Snapshot, until_saved
from ..._hosts.host import Host, Mend
from . import findings, named


def mend(config: Config, paths: tuple[str, ...]) -> Iterator[Mend]:
    """Each mend, once it is saved. One with no edits is a trailing comma that was removed."""
    if paths:
        sure = [file for file in named.sort(config, paths).of_hosts if file.sure]
        configs = [each for each, _ in findings.by_project(config, sure, [])]
    else:
        configs = _config.hosts_here(config)
    for host in (each._host for each in configs if each._host.is_here):
        # A host that reads named files alone does not know of --managed-dir.
        owner = _config.for_host(config, host.launch.name)._host
        for path in dict.fromkeys(mend.path for mend in host.mends()):
            if os.path.isabs(path) and not (host.is_managed(path) or owner.is_managed(path)):
                yield from until_saved(partial(_mend_file, host, path))


def _mend_file(host: Host, path: str) -> list[Mend]:
    """One mend can uncover another, so the file is read again, in memory, until none is left."""
    host = host.relaunched()
    made: list[Mend] = []
    while True:
        snapshot, count = host.snapshot, len(made)
        mends = [mend for mend in host.mends() if mend.path == path]
        if len(mends) > 1 and all(mend.syntax == "json" and len(mend.edits) == 1 for mend in mends):
            with suppress(editor.CannotEditError):
                by_key = {mend.edits[0].key: mend for mend in mends}  # a file may be read twice
                edits = [mend.edits[0] for mend in by_key.values()]
                snapshot = snapshot.edited(path, partial(editor.with_values_replaced, edits=edits))
                made, mends = [*made, *by_key.values()], []
        for each in mends:
            try:
                snapshot = _with_mend(snapshot, each, made)
            except editor.CannotEditError:
                continue  # its finding stays
        if len(made) == count:
            snapshot.save()
            return made
        host = host.relaunched(snapshot)


def _with_mend(snapshot: Snapshot, mend: Mend, made: list[Mend]) -> Snapshot:
    def change(text: str) -> str:
        if not mend.edits:
            text, lines = jsonedit.without_trailing_commas(JsonDoc(mend.path, text))
            made.extend(Mend(mend.path, line) for line in lines)
            return text
        changed = text
        for edit in mend.edits:
            changed = editor.edited(changed, edit, mend.syntax, goes_last=True)
        if changed != text:
            made.append(mend)
        return changed

    return snapshot.edited(mend.path, change)
