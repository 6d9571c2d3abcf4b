"""Ten times the input should cost at most ten times as much."""

import json
import subprocess
import sys
from pathlib import Path

from startup import TRANSCRIPTS

# From a small process, since a child's peak memory starts at its parent's.
MEASURE = """
import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2]
print(f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss / 1000:6.0f} MB")
"""
SITE = "server {{ server_name s{n}.test; location /mcp {{ proxy_pass http://u{n}; }} }}\n"
APP = """apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{name: a{n}}}
spec:
  ingressClassName: nginx
  rules:
    - host: a{n}.test
      http:
        paths:
          - path: /mcp
            backend:
              service: {{name: a{n}}}
---
apiVersion: v1
kind: Service
metadata: {{name: a{n}}}
spec:
  selector: {{app: a{n}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: a{n}}}
spec:
  template:
    metadata:
      labels: {{app: a{n}}}
---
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
            done = subprocess.run(
                [sys.executable, "-c", MEASURE, *command], capture_output=True, text=True
            )
            print(f"{size:4} {make.__name__:20}{done.stdout.strip()}")
