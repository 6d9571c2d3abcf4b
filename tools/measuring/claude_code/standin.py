"""A scripted stand-in for the Messages API: it asks for each call in turn, and notes its result."""

import json
import math
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn(ThreadingHTTPServer):
    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = calls
        self.seen = [None] * len(calls)
        self.finished = threading.Event()
        self.latest = None  # the last request that offered tools
        self._asked = []
        self._lock = threading.Lock()

    def reply(self, request):
        """The next content block."""
        with self._lock:
            if not request.get("tools"):
                return {"type": "text", "text": "ok"}
            self.latest = request
            for message in request["messages"]:
                for block in message["content"] if isinstance(message["content"], list) else ():
                    if block["type"] == "tool_result":
                        self._note(block)
            if None not in self.seen:
                self.finished.set()
                return {"type": "text", "text": "done"}
            index = self.seen.index(None)
            call = self.calls[index]
            time.sleep(call.get("delay", 0))
            self._asked[index:] = [time.monotonic()]
            arguments = dict(call["input"])
            if arguments.get("id") == "{task}":  # the id in the latest receipt
                arguments["id"] = re.findall(r"\(ID: (\w+)\)", str(self.seen))[-1]
            return {
                "type": "tool_use",
                "id": f"toolu_{index:04}",
                "name": call["tool"],
                "input": arguments,
            }

    def _note(self, block):
        index = int(block["tool_use_id"].removeprefix("toolu_"))
        if self.seen[index] is None:
            self.seen[index] = {
                "after_s": round(time.monotonic() - self._asked[index], 2),
                "error": bool(block.get("is_error")),
                "text": _text(block.get("content", "")),
            }


def _text(content):
    if isinstance(content, str):
        return content
    return "".join(block.get("text") or _text(block.get("content", "")) for block in content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            text = "".join(_text(message["content"]) for message in request["messages"])
            return self._send(
                "application/json", json.dumps({"input_tokens": math.ceil(len(text) / 4)})
            )
        if "/messages" not in self.path:
            return self.send_error(404)
        block = self.server.reply(request)
        uses = block["type"] == "tool_use"
        stop = {"stop_reason": "tool_use" if uses else "end_turn", "stop_sequence": None}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant"}
        message |= {"model": request["model"], "usage": usage}
        if not request.get("stream"):
            return self._send("application/json", json.dumps(message | stop | {"content": [block]}))
        empty = block | ({"input": {}} if uses else {"text": ""})
        delta = {"type": "text_delta", "text": block.get("text")}
        if uses:
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events = {
            "message_start": {"message": message | {"content": [], "stop_reason": None}},
            "content_block_start": {"index": 0, "content_block": empty},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": stop, "usage": usage},
            "message_stop": {},
        }
        stream = (
            f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n"
            for name, data in events.items()
        )
        return self._send("text/event-stream", "".join(stream))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
