"""A stdio server of the older protocol. Each tool is a fault; an argument is one at start-up."""

import json
import os
import subprocess
import sys
import time

START = sys.argv[1] if sys.argv[1:] else ""
COMPLETE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
MODERN = COMPLETE | {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(request, text):
    send(id=request["id"], result={"content": [{"type": "text", "text": text}]})


def call(request, name, arguments):
    token = request["params"].get("_meta", {}).get("progressToken")
    if name == "die":
        sys.exit("the last words")
    if name in ("junk", "chatty") or arguments.get("chatty"):
        print("Listening on port 3000", flush=True)
        print([1, 2], flush=True)
    if name == "asks":
        send(id="q", method="elicitation/create", params={})
    if name == "stderr":
        for _ in range(5000):
            sys.stderr.write("e" * 10_000)
    if name == "progress":
        for count in range(20_000):
            send(
                method="notifications/progress", params={"progressToken": token, "progress": count}
            )
    if name == "late":
        time.sleep(arguments["takes"])
    if name == "gated":  # it holds up every later request, until the test makes that file
        for _ in range(3000):
            if os.path.exists("gate"):
                break
            time.sleep(0.02)
    if name == "spawn":
        child = subprocess.Popen(["sleep", "300"], start_new_session=True)
        return answer(request, f"{os.getpid()} {child.pid}")
    if name == "hang":
        with open("pids", "w") as file:
            file.write(str(os.getpid()))
        time.sleep(300)
    if name == "visit":
        data = {"elicitations": [{"url": "https://example.com/link"}]}
        return send(id=request["id"], error={"code": -32042, "message": "Link it", "data": data})
    if name == "quoted id":
        return answer(request | {"id": str(request["id"])}, name)
    if name == "refuse":
        return send(id=request["id"], error={"code": -32602, "message": "no such thing"})
    if name == "question" and "inputResponses" not in request["params"]:
        time.sleep(arguments["takes"])
        return send(id=request["id"], result={"resultType": "input_required", "requestState": "s1"})
    if name == "rounds":
        done = int(request["params"].get("requestState", 0))
        more = {"resultType": "input_required", "requestState": str(done + 1)}
        last = {"resultType": "complete", "content": [{"type": "text", "text": str(done)}]}
        return send(id=request["id"], result=more if done < 12 else last)
    if name in ("junk", "silent"):
        return None
    if name == "raw":  # the result, as Latin-1, with no check that it is sound
        head = json.dumps({"jsonrpc": "2.0", "id": request["id"]})[:-1]
        sys.stdout.buffer.write(f'{head}, "result": {arguments["result"]}}}\n'.encode("latin-1"))
        return sys.stdout.flush()
    if name == "twice":
        answer(request, "first")
    texts = {
        "huge": "x" * arguments.get("size", 0),
        "echo": json.dumps(request),
        "env": json.dumps(dict(os.environ)),
    }
    return answer(request, texts.get("echo" if name == "question" else name, name))


if START == "crash":
    sys.exit("cannot start")
if START == "banner":
    print("Server starting...", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    method = request.get("method")
    with open("received", "a") as log:
        log.write(line)
    if START == "brittle" and method == "server/discover":  # it is silent, and exits at a line
        sys.exit(f"cannot read {sys.stdin.readline()}")
    if START == "fragile" and method == "server/discover":
        sys.exit("unknown method")
    if START == "deaf" and method == "server/discover":
        continue
    if START == "rounds" and method == "server/discover":
        send(id=request["id"], result=MODERN)
        continue
    if START == "mute" or "id" not in request or method in (None, "resources/read"):
        continue
    if method == "initialize":
        info = {"name": "faulty", "version": "1"}
        send(
            id=request["id"],
            result={
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": info,
            },
        )
    elif method == "tools/list" and START == "pages":
        cursor = request.get("params", {}).get("cursor")
        name, more = {
            None: ("a", {"nextCursor": ""}),
            "": ("b", {"nextCursor": "2"}),
            "2": ("c", {}),
        }[cursor]
        send(
            id=request["id"],
            result={"tools": [{"name": name, "inputSchema": {"type": "object"}}], **more},
        )
    elif method == "tools/list":
        send(id=request["id"], result={"tools": []} | (COMPLETE if START == "rounds" else {}))
    elif method == "tools/call":
        call(request, request["params"]["name"], request["params"].get("arguments") or {})
    elif method in ("tasks/result", "tasks/get"):
        large = {"content": [{"type": "text", "text": "x" * 200_000}]}
        send(id=request["id"], result=large if method == "tasks/result" else {"result": large})
    elif method == "vendor/novel":
        send(method="vendor/news", params={"x": 1})
        send(id=request["id"], result={"heard": request["params"]})
    else:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
