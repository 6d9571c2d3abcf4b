"""Ten times the input should cost at most ten times as much."""

import json
import os
import subprocess
from pathlib import Path

from startup import TRANSCRIPTS

SITE = "server {{ server_name s{n}.test; location /mcp {{ proxy_pass http://u{n}; }} }}\n"
APP = """apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{name: a{n}}}
spec:
  ingressClassName: nginx
  rules: [{{host: a{n}.test, http: {{paths: [{{path: /mcp, backend: {{service: {{name:
  a{n}}}}}}}]}}}}] --- apiVersion: v1 kind: Service metadata: {{name: a{n}}} spec: {{selector:
  {{app: a{n}}}}} --- apiVersion: apps/v1 kind: Deployment metadata: {{name: a{n}}} spec:
  {{template: {{metadata: {{labels: {{app: a{n}}}}}, spec: {{containers: [{{name: c}}]}}}}}} ---
"""


def sites(count):
    Path("sites.conf").write_text("".join(SITE.format(n=n) for n in range(count)))
    return ["check", "--via=sites.conf"]


def apps(count):
    Path("apps.yaml").write_text("".join(APP.format(n=n) for n in range(count)))
    return ["explain", "--via=apps.yaml"]


def quoted_timeouts(count):
    project = {"mcpServers": {"s": {"command": "s", "timeout": "600000"}}, "history": "x" * 4000}
    state = {"projects": {f"/p{n}": project for n in range(count)}}
    Path(".claude.json").write_text(json.dumps(state, indent=2))
    return ["check", "--fix"]


def releases(count):
    state = {"projects": {f"/p{n}": {"history": ["x" * 30] * 30} for n in range(4000)}}
    Path(".claude.json").write_text(json.dumps(state))
    rows = (TRANSCRIPTS / "bash-timeouts-2.1.358.jsonl").read_text()
    Path("records").mkdir(exist_ok=True)
    for n in range(30):
        own = rows.replace("2.1.358", f"2.1.{300 + n % count}").replace("toolu_", f"toolu_{n}")
        Path(f"records/{n}.jsonl").write_text(own)
    return ["why", "records"]


def ten_times():
    for make, count in ((sites, 80), (apps, 30), (quoted_timeouts, 10), (releases, 3)):
        for size in (count, 10 * count):
            command = ["firstbell", *make(size), "--managed-dir=managed"]
            usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
            seconds = usage.ru_utime + usage.ru_stime
            print(f"{size:4} {make.__name__:20}{seconds:6.2f} s {usage.ru_maxrss / 1000:6.0f} MB")
