"""A remote server of the older protocol, with its own OAuth, in a thread of the test.

A test makes it forget its sessions, go away and come back, or let its tokens expire.
"""

import json
import os
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

SCHEMA = {"type": "object"}


class Remote:
    def __init__(self, *, refusal=404, oauth=False, tls=None):
        self.refusal, self.oauth, self.tls = refusal, oauth, tls
        self.sessions, self.tokens, self.refresh_tokens = set(), set(), set()
        self.calls, self.headers, self.grants, self.streams = [], [], [], []
        self.port = 0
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

    def issue(self):
        self.tokens.add(token := f"secret-{os.urandom(8).hex()}")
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

    def is_refused(self, opens=False):
        remote = self.server.remote
        remote.headers.append(self.headers)
        token = self.headers.get("authorization", "").removeprefix("Bearer ")
        if remote.oauth and token not in remote.tokens:
            self.reply(401, www_authenticate=f'Bearer resource_metadata="{remote.origin}/about"')
        elif not opens and self.headers.get("mcp-session-id") not in remote.sessions:
            self.reply(remote.refusal, {"message": "No valid session ID provided"})
        else:
            return False
        return True

    def do_GET(self):
        remote, url = self.server.remote, urlsplit(self.path)
        if url.path == "/about":
            self.reply(200, {"resource": remote.url, "authorization_servers": [remote.origin]})
        elif url.path == "/.well-known/oauth-protected-resource/mcp":
            self.reply(302, location="/about")
        elif url.path == "/.well-known/oauth-authorization-server":
            ends = {
                f"{n}_endpoint": f"{remote.origin}/{n}"
                for n in ("authorization", "token", "registration")
            }
            supported = {
                "code_challenge_methods_supported": ["S256"],
                "response_types_supported": ["code"],
            }
            self.reply(200, {"issuer": remote.origin, **ends, **supported})
        elif url.path == "/authorization":
            asked = parse_qs(url.query)
            back = urlencode({"code": "c", "state": asked["state"][0]})
            self.reply(302, location=f"{asked['redirect_uri'][0]}?{back}")
        elif url.path != "/mcp":
            self.reply(404)
        elif not self.is_refused():
            self.stream()

    def stream(self):
        self.reply(200, content_type="text/event-stream")
        if resumed := self.headers.get("last-event-id"):
            result = {"content": [{"type": "text", "text": "resumed"}]}
            return self.event({"jsonrpc": "2.0", "id": json.loads(resumed), "result": result})
        self.server.remote.streams.append(news := queue.Queue())
        for message in iter(news.get, None):
            self.event(message)
        return None

    def do_POST(self):
        remote, body = self.server.remote, self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/registration":
            self.reply(201, json.loads(body) | {"client_id": "registered"})
        elif self.path == "/token":
            self.token({key: value[0] for key, value in parse_qs(body.decode()).items()})
        elif not self.is_refused(opens=(message := json.loads(body)).get("method") == "initialize"):
            remote.calls += [message["params"]["name"]] if message["method"] == "tools/call" else []
            self.answer(message)

    def token(self, form):
        remote = self.server.remote
        remote.grants.append(form["grant_type"])
        if form["grant_type"] == "refresh_token":  # each works once
            if form["refresh_token"] not in remote.refresh_tokens:
                return self.reply(400, {"error": "invalid_grant"})
            remote.refresh_tokens.remove(form["refresh_token"])
        return self.reply(200, remote.issue())

    def answer(self, message):
        remote, name = self.server.remote, message.get("params", {}).get("name")
        if "id" not in message:
            return self.reply(202)
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if message["method"] == "initialize":
            remote.sessions.add(session := os.urandom(4).hex())
            info = {"name": "remote", "version": "1"}
            result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}
            return self.reply(200, reply | {"result": result}, mcp_session_id=session)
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
