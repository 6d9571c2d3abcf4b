"""A remote server of the older protocol, with its own OAuth, in a thread of the test.

A test makes it forget its sessions, go away and come back, or let its tokens expire.
"""

import gzip
import json
import os
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

from helpers import eventually

GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "serverInfo": {"name": "remote", "version": "1"},
}
DONE = {"tools": [], "content": [{"type": "text", "text": "done"}]}
OWN_ERRORS = {
    "no order 12": 404,
    "browser session 7 has expired": 400,
    "forbidden": 403,
    "no browser to close": 404,
}
JSON, EVENTS = "application/json", "text/event-stream"
SPACE = b" " * (2 << 20)
STRAY = json.dumps({"jsonrpc": "2.0", "id": 9999, "result": DONE}).encode()
ODD_BODIES = {
    "gzip": (JSON, {"content_encoding": "gzip"}, gzip.compress),
    "marked": (JSON, {}, lambda data: b"\xef\xbb\xbf" + data),
    "marked event": (EVENTS, {}, lambda data: b"\xef\xbb\xbfdata: %s\n\n" % data),
    "junk first": (EVENTS, {}, lambda data: b"data: keepalive\n\ndata: %s\n\n" % data),
    "two lines": (EVENTS, {}, lambda data: b"data: {\r\ndata: %s\r\n\r\n" % data[1:]),
    "long lines": (
        EVENTS,
        {},
        lambda data: b"data: {%s\rdata:%s\r\n\r\n" % (SPACE, SPACE + data[1:]),
    ),
    "stray answer first": (EVENTS, {}, lambda data: b"data: %s\n\ndata: %s\n\n" % (STRAY, data)),
    "id as a float": (EVENTS, {}, lambda data: b"data: %s\n\n" % data.replace(b', "r', b'.0, "r')),
    "batch": (JSON, {}, lambda data: b"[%s]" % data),
    "cut": (EVENTS, {}, lambda data: b": waiting\n\n"),
    "page": ("text/html", {}, lambda data: b"<html>"),
    "long event": (EVENTS, {}, lambda data: b"data: " + b"x" * (2 << 20)),
    "long body": (JSON, {}, lambda data: b"x" * (2 << 20)),
}


class Remote:
    def __init__(self, *, refusal=404, oauth=False, tls=None):
        self.refusal, self.oauth, self.tls = refusal, oauth, tls
        self.sessions, self.tokens, self.refresh_tokens = set(), set(), set()
        self.calls, self.headers, self.grants, self.streams = [], [], [], []
        self.released = threading.Event()
        self.empty_resumes = self.lost_notifications = self.port = 0
        self.asks_only_at_calls = False  # and names its metadata in that refusal alone
        self.needed_scope, self.scopes = None, {}  # by a call; and those of each token
        self.holds_refresh = False
        self.knows_ping = True
        self.cuts_listing = False  # once, on the old transport
        self.redirect = None  # the status and the place that each call is sent on with
        self.posts_to = "/messages"  # on the old transport
        self.stream_refusals = []  # the statuses of the next requests for a stream
        self.ready = set()  # the sessions whose handshake is whole
        self.start()
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/mcp"

    def start(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.remote, self.port = self, self.server.server_port
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
        self.sessions.clear()
        while self.streams:
            self.streams.pop().put(None)

    def issue(self, scope):
        self.tokens.add(token := f"secret-{os.urandom(8).hex()}")
        self.scopes[token] = scope.split()
        self.refresh_tokens.add(refresh := f"secret-{os.urandom(8).hex()}")
        return {"access_token": token, "refresh_token": refresh, "token_type": "Bearer"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in ({"content_type": "application/json"} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if body is not None:
            self.wfile.write(json.dumps(body).encode())

    def event(self, message, event_id=""):
        self.wfile.write(f"id: {event_id}\ndata: {message and json.dumps(message)}\n\n".encode())

    def is_refused(self, method=None):
        remote = self.server.remote
        remote.headers.append(self.headers)
        token = self.headers.get("authorization", "").removeprefix("Bearer ")
        is_call, needed = method == "tools/call", remote.needed_scope
        if (
            remote.oauth
            and token not in remote.tokens
            and (is_call or not remote.asks_only_at_calls)
        ):
            self.reply(401, www_authenticate=f'Bearer resource_metadata="{remote.origin}/about"')
        elif is_call and needed and needed not in remote.scopes[token]:
            self.reply(403, www_authenticate=f'Bearer error="insufficient_scope", scope="{needed}"')
        elif method != "initialize" and self.headers.get("mcp-session-id") not in remote.sessions:
            self.reply(remote.refusal, {"message": "No valid session ID provided"})
        else:
            return False
        return True

    def do_GET(self):
        remote, url = self.server.remote, urlsplit(self.path)
        issuer = remote.origin + "/tenant" * remote.asks_only_at_calls
        if url.path == "/about":
            self.reply(200, {"resource": remote.url, "authorization_servers": [issuer]})
        elif (
            url.path.startswith("/.well-known/")
            and remote.asks_only_at_calls
            and not url.path.endswith("/tenant")
        ):
            self.reply(404)
        elif url.path == "/.well-known/oauth-protected-resource/mcp":
            self.reply(302, location="/about")
        elif url.path.startswith("/.well-known/oauth-authorization-server"):
            ends = {
                f"{n}_endpoint": f"{remote.origin}/{n}"
                for n in ("authorization", "token", "registration")
            }
            supported = {
                "code_challenge_methods_supported": ["S256"],
                "response_types_supported": ["code"],
            }
            self.reply(200, {"issuer": issuer, **ends, **supported})
        elif url.path == "/authorization":
            asked = parse_qs(url.query)
            back = urlencode(
                {"code": " ".join(["c", *asked.get("scope", [])]), "state": asked["state"][0]}
            )
            self.reply(302, location=f"{asked['redirect_uri'][0]}?{back}")
        elif url.path == "/sse":
            self.reply(200, content_type="text/event-stream")
            self.wfile.write(f"event: endpoint\ndata: {remote.posts_to}\n\n".encode())
            self.relay_news()
        elif url.path != "/mcp":
            self.reply(404)
        elif not self.is_refused():
            self.stream()

    def stream(self):
        if refusals := self.server.remote.stream_refusals:
            return self.reply(refusals.pop(0))
        self.reply(200, content_type="text/event-stream")
        if self.headers.get("last-event-id") and self.server.remote.empty_resumes:
            self.server.remote.empty_resumes -= 1
            return self.wfile.write(b"retry: 1\n\n")
        if resumed := self.headers.get("last-event-id"):
            result = {"content": [{"type": "text", "text": "resumed"}]}
            return self.event({"jsonrpc": "2.0", "id": json.loads(resumed), "result": result})
        return self.relay_news()

    def relay_news(self):
        self.server.remote.streams.append(news := queue.Queue())
        for message in iter(news.get, None):
            self.event(message)

    def do_DELETE(self):
        self.server.remote.sessions.discard(self.headers["mcp-session-id"])
        self.reply(200)

    def do_POST(self):
        remote, body = self.server.remote, self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/registration":
            self.reply(201, json.loads(body) | {"client_id": "registered"})
        elif self.path == "/token":
            self.token({key: value[0] for key, value in parse_qs(body.decode()).items()})
        elif self.path == "/sse":
            self.reply(405)
        elif self.path == "/messages":
            self.answer_on_the_old_stream(json.loads(body))
        elif not self.is_refused((message := json.loads(body)).get("method")):
            is_call = message.get("method") == "tools/call"
            remote.calls += [message["params"]["name"]] if is_call else []
            self.answer(message)

    def answer_on_the_old_stream(self, message):
        if message.get("params", {}).get("name") == "502":
            return self.reply(502)
        if message.get("method") == "tools/list" and self.server.remote.cuts_listing:
            self.server.remote.cuts_listing = False
            self.server.remote.streams.pop().put(None)
        elif "id" in message:
            reply = {"jsonrpc": "2.0", "id": str(message["id"]), "result": GREETING | DONE}
            eventually(lambda: self.server.remote.streams)[-1].put(reply)
        return self.reply(202)

    def oddly(self, kind, data, **headers):
        self.reply(200, content_type=kind, **headers)
        self.wfile.write(data)

    def token(self, form):
        remote = self.server.remote
        remote.grants.append(form["grant_type"])
        if form["grant_type"] == "refresh_token" and remote.holds_refresh:
            return remote.released.wait(30)
        if form["grant_type"] == "refresh_token":  # each works once
            if form["refresh_token"] not in remote.refresh_tokens:
                return self.reply(400, {"error": "invalid_grant"})
            remote.refresh_tokens.remove(form["refresh_token"])
        return self.reply(200, remote.issue(form.get("scope") or form.get("code", "")))

    def answer(self, message):
        remote, name = self.server.remote, message.get("params", {}).get("name")
        if "id" not in message and remote.lost_notifications:
            remote.lost_notifications -= 1
            return self.reply(503)
        if "id" not in message:
            remote.ready.add(self.headers.get("mcp-session-id"))
            return self.reply(202)
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if message["method"] == "initialize":
            remote.sessions.add(session := os.urandom(4).hex())
            return self.reply(200, reply | {"result": GREETING}, mcp_session_id=session)
        if name == "strict" and self.headers.get("mcp-session-id") not in remote.ready:
            return self.reply(200, reply | {"error": {"code": -32600, "message": "too early"}})
        if message["method"] == "ping" and not remote.knows_ping:
            return self.reply(404, reply | {"error": {"code": -32601, "message": "Not found"}})
        if name == "no browser to close":  # and the session goes with it
            remote.sessions.clear()
        if name in OWN_ERRORS:
            error = {"code": -32000, "message": name}
            return self.reply(OWN_ERRORS[name], reply | {"error": error})
        if name and name.isdigit():
            return self.reply(int(name))
        if name and remote.redirect:
            return self.reply(remote.redirect[0], location=remote.redirect[1])
        if name == "hangs up":
            return None
        if name == "held":
            remote.released.wait(30)
        if name in ODD_BODIES:
            kind, headers, form = ODD_BODIES[name]
            result = {"content": [{"type": "text", "text": "half \ud83d"}]}
            return self.oddly(
                kind, form(json.dumps(reply | {"result": result}).encode()), **headers
            )
        if name == "invalid":
            return self.reply(400, reply | {"error": {"code": -32602, "message": "bad arguments"}})
        if name in ("breaks", "breaks for good"):
            self.reply(200, content_type="text/event-stream", content_length="9999")
            if name == "breaks for good":
                remote.sessions.clear()
            return self.event("", json.dumps(message["id"]))
        result = {
            "tools": [],
            "content": [{"type": "text", "text": "half \ud83d" if name == "odd" else "done"}],
        }
        return self.reply(200, reply | {"result": result})
