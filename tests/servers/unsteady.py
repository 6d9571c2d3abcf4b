"""The server of tools/soak.py: `unsteady.py PROTOCOL PORT LOG`. It ends with its stdin.

Each call's `how` says what goes wrong. Its `number` is logged before anything else is done.
"""

import json
import os
import queue
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROTOCOL, PORT, LOG = sys.argv[1:]
INFO = {"capabilities": {"tools": {}}, "serverInfo": {"name": "unsteady", "version": "1"}}
CACHE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
RESULTS = {
    "initialize": {"protocolVersion": "2025-11-25", **INFO},
    "server/discover": {"supportedVersions": ["2026-07-28"], **INFO, **CACHE},
    "tools/list": {"tools": [{"name": "work", "inputSchema": {"type": "object"}}], **CACHE},
    "ping": {},
}
SLOW_S = 0.4
log = os.open(LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
sessions = {}  # each has a queue of messages for its stream
unsent = {}  # answers, by the event after which their stream broke


def result_of(message):
    result = RESULTS.get(message["method"])
    if result is None:
        text = f"result {message['params']['arguments']['number']}"
        result = {"resultType": "complete", "content": [{"type": "text", "text": text}]}
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


def error_of(message, code, text):
    return {"jsonrpc": "2.0", "id": message.get("id"), "error": {"code": code, "message": text}}


def new_session():
    sessions[name := os.urandom(8).hex()] = queue.Queue()
    return name


def forget(name):
    if news := sessions.pop(name, None):
        news.put(None)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    @property
    def session(self):
        return self.headers.get("mcp-session-id") or self.path.partition("?")[2]

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, message=None, headers=None):
        body = json.dumps(message).encode() if message else b""
        about = {"content-type": "application/json", "content-length": len(body)}
        self.begin(status, about | (headers or {}))
        self.wfile.write(body)

    def begin_events(self):
        self.begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})

    def chunk(self, text):
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def end_with(self, message):
        self.chunk(f"data: {json.dumps(message)}\n\n")
        self.chunk("")

    def relay(self, news):
        for message in iter(news.get, None):
            self.chunk(f"data: {json.dumps(message)}\n\n")
        self.close_connection = True

    def do_DELETE(self):
        forget(self.session)
        self.reply(200)

    def do_GET(self):
        if PROTOCOL == "2024":
            self.begin_events()
            self.chunk(f"event: endpoint\ndata: /messages?{(name := new_session())}\n\n")
            self.relay(sessions[name])
        elif not (news := sessions.get(self.session)):
            self.reply(404, error_of({}, -32001, "Session not found"))
        elif answer := unsent.pop(self.headers.get("last-event-id"), None):
            self.begin_events()
            self.end_with(answer)
        else:
            self.begin_events()
            self.relay(news)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if not body:  # the call was cancelled between its headers and its body
            return
        message = json.loads(body)
        method, news = message["method"], sessions.get(self.session)
        if PROTOCOL == "2024" and not self.session:
            self.reply(405)
        elif PROTOCOL == "2025" and method == "initialize":
            self.reply(200, result_of(message), {"mcp-session-id": new_session()})
        elif PROTOCOL != "2026" and not news:
            self.reply(404 if self.session else 400, error_of({}, -32001, "Session not found"))
        elif "id" not in message:
            os.write(log, f"{method}\n".encode())
            self.reply(202)
        elif method == "tools/call":
            arguments = message["params"]["arguments"]
            os.write(log, f"{arguments['number']}\n".encode())
            self.work(message, arguments["how"], news)
        else:
            self.answer(message, news)

    def answer(self, message, news):
        if PROTOCOL == "2024":
            self.reply(202)
            news.put(result_of(message))
        else:
            self.reply(200, result_of(message))

    def work(self, message, how, news):
        if how in ("forgets", "forgets and fails") or (how == "cut" and PROTOCOL == "2024"):
            forget(self.session)
        if how in ("fails", "forgets and fails"):
            self.reply(404, error_of(message, -32000, "No such order"))
        elif how == "bad gateway":
            self.reply(502)
        elif how == "hangs up":
            self.close_connection = True
        elif how in ("json", "forgets") or PROTOCOL == "2024":
            time.sleep(SLOW_S * (how == "slow"))
            self.answer(message, news)
        else:
            self.stream(message, how)

    def stream(self, message, how):
        self.begin_events()
        self.chunk(": working\n\n")
        if how == "resumable" and PROTOCOL == "2025":
            unsent[event := os.urandom(8).hex()] = result_of(message)
            self.chunk(f"id: {event}\nretry: 50\ndata:\n\n")
        if how in ("cut", "resumable"):
            self.chunk('data: {"jsonrpc":')
            self.close_connection = True
        else:
            time.sleep(SLOW_S * (how == "slow"))
            self.end_with(result_of(message))


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
