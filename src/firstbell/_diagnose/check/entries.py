"""What is wrong in servers' entries, whatever the machine."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._config import Config
from ..._files import disk, documents
from ..._files.snapshot import MOST_EDITED_BYTES
from ..._hosts.host import Host
from ..._model.errors import FirstbellError
from ..._model.findings import Spot
from ..._model.servers import Server
from ..doctor import entry
from ..doctor.faults import Fault


class BadEntry(NamedTuple):
    host: Host
    server: str
    spot: Spot
    fault: Fault


def find(config: Config) -> Iterator[BadEntry]:
    host = config._host
    try:
        servers = list(host.servers().values())
    except FirstbellError:  # the broken file has a finding of its own
        return
    for server in servers:
        if not server.fault:
            try:
                launch = host.server_launch(server.name, {})
            except FirstbellError:  # a file that only another machine has
                continue
            for fault in entry.faults(host, launch):
                yield BadEntry(host, server.name, _spot(host, server, fault), fault)
    refusal = host.starts_no_server()
    if refusal and (first := next((each for each in servers if not each.fault), None)):
        fault = Fault("folder not trusted", *refusal)
        yield BadEntry(host, "", Spot(None, first.path, first.line), fault)
    for server in servers:
        if server.switched_off == "elsewhere":
            spot = Spot(server.name, server.path, server.line)
            yield BadEntry(host, server.name, spot, Fault("switched off", detail=server.fault))


def _spot(host: Host, server: Server, fault: Fault) -> Spot:
    for written in host.entries(server.name):
        if fault.key[0] in written.fields and host.snapshot.exists(written.path):
            text = disk.decode(host.snapshot.read(written.path, MOST_EDITED_BYTES))
            doc = documents.parse(written.path, text, written.syntax, documents.EVERY_SLIP)
            line = doc.line(*written.keys, *fault.key) or server.line
            return Spot(str(fault.key[0]), written.path, line)
    return Spot(str(fault.key[0]), server.path, server.line)
