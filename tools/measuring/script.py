"""A scripted model: it asks for each trial's call in turn, and notes the result and its time.

A subclass speaks one API. It says how to find results in a request, and how to write a reply.
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Script(ThreadingHTTPServer):
    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = calls
        self.seen = [None] * len(calls)
        self.finished = threading.Event()
        self.latest = None  # the last request that offered tools
        self._turn = 0
        self._waiting = None  # the trial's number, and when its first call was asked for
        self._texts = []
        self._lock = threading.Lock()

    def results(self, request):
        """Each result's text by its call's id, or None if the request offers no tool."""
        raise NotImplementedError

    def reply(self, path, request, call_id, call):
        """The content type and the body that ask for a call or, with none, end the turn."""
        raise NotImplementedError

    def follow_up(self, call, text):
        """The call with which a model would wait for the rest, if the result is only a receipt."""
        if told := re.search(r"call task_wait with (\{[^}]*\})", text):
            arguments = json.loads(told[1].replace('\\"', '"'))  # some hosts show a result as JSON
            return {"server": call["server"], "tool": "task_wait", "input": arguments}
        return None

    def answer(self, path, request):
        with self._lock:
            results = self.results(request)
            self.latest = self.latest if results is None else request
            call = None if results is None else self._next(results)
            self._turn += call is not None
            return self.reply(path, request, f"call{self._turn}", call)

    def _next(self, results):
        if self._waiting:
            index, asked = self._waiting
            text = results.get(f"call{self._turn}", "")
            self._texts.append({"after_s": round(time.monotonic() - asked, 2), "text": text})
            if again := self.follow_up(self.calls[index], text):
                return again
            self.seen[index] = self._texts[-1] | {"first": self._texts[0]}
            self._waiting, self._texts = None, []
        if None not in self.seen:
            self.finished.set()
            return None
        index = self.seen.index(None)
        self._waiting = index, time.monotonic()
        return self.calls[index]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        kind, text = self.server.answer(self.path, request)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
