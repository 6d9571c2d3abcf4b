"""Real proxies on loopback, each in front of a port. `tools/setup-peers` fetches them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import ROOT, eventually, free_port, is_listening

UNPACKED = ROOT / ".venv/proxies"
STREAMS = "proxy_http_version 1.1; proxy_buffering off;"


def nginx(upstream, location):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    text = f"""daemon off; master_process off; pid pid; error_log stderr crit; events {{}}
        http {{ access_log off; {folders}
          server {{ listen 127.0.0.1:PORT;
            location / {{ proxy_pass http://127.0.0.1:{upstream}; {location} }} }} }}"""
    return _running("nginx", text, "-p . -e stderr -c config")


def haproxy(upstream, *lines):
    rows = ["global", "maxconn 200", "listen mcp", "bind 127.0.0.1:PORT", "mode http", *lines]
    rows.append(f"server probe 127.0.0.1:{upstream}")
    return _running("haproxy", "\n".join(rows) + "\n", "-q -db -f config")


@contextmanager
def _running(name, config, arguments):
    program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:{UNPACKED}/usr/sbin")
    if not program:
        pytest.skip(f"{name} is not installed")
    libraries = ":".join(map(str, UNPACKED.glob("**/lib/*-linux-gnu")))
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        Path(folder, "config").write_text(config.replace("PORT", str(port)))
        argv, env = [program, *arguments.split()], {"LD_LIBRARY_PATH": libraries}
        with subprocess.Popen(argv, cwd=folder, env=env) as process:
            try:
                eventually(lambda: is_listening(port))
                yield port
            finally:
                process.kill()
