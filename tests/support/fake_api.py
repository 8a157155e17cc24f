"""A scripted Messages API on loopback, for the real Claude Code to talk to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def text(words):
    return {"type": "text", "text": words}


def tool(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command):
    return tool("Bash", command=command)


def steps(*script):
    """Answer each conversation's nth turn with the nth step, then keep repeating the last."""

    def respond(request):
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        return script[min(turn, len(script) - 1)]

    return respond


class FakeApi(ThreadingHTTPServer):
    """`respond` maps a request to a content block, or to an HTTP status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = steps(text("Done."))
        self.model = "claude-fake-1"
        self.safety_check = "not_flagged"
        """What auto mode is told of each call."""
        self.turns = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def heard(self):
        return json.dumps(self.turns, ensure_ascii=False)

    def tool_results(self):
        blocks = (
            block
            for message in self.turns[-1]["messages"]
            if isinstance(message["content"], list)
            for block in message["content"]
        )
        return [block for block in blocks if block["type"] == "tool_result"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            return self._send(200, "application/json", json.dumps({"input_tokens": 10}))
        step = text("ok")
        if request.get("tools"):
            self.server.turns.append(request)
            step = self.server.respond(request)
        if isinstance(step, int):
            error = {"type": "error", "error": {"type": "api_error", "message": f"scripted {step}"}}
            return self._send(step, "application/json", json.dumps(error))
        events = self._events(step, len(self.server.turns))
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self._send(200, "text/event-stream", stream)

    def _events(self, step, number):
        if step["type"] == "text":
            opening, delta, stop = text(""), {"type": "text_delta", "text": step["text"]}, "end_turn"
        else:
            opening = {**step, "id": f"toolu_{number}", "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}, "tool_use"
        verdicts = {f"toolu_{number}": {"type": "evaluated", "outcome": self.server.safety_check}}
        check = {"type": "dangerous_tool_use", "status": {"type": "available", "tool_uses": verdicts}}
        ending = {"stop_reason": stop, "safeguard_results": [check]}
        usage = {"input_tokens": 100, "output_tokens": 10}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": {**message, "model": self.server.model, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": opening},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        ]

    def _send(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        with suppress(ConnectionError):  # a test may have killed it
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
