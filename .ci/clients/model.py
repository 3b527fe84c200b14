"""A scripted model on loopback, which speaks the four APIs that the real clients use."""
import json, secrets, threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def offered(tools, namespace=None):
    """Yields the tools of a request, however its API nests them."""
    for tool in tools or []:
        yield tool.get("function", tool).get("name", ""), namespace
        yield from offered(tool.get("functionDeclarations") or tool.get("tools"), tool.get("name"))


def events(path, call):
    """One streamed answer in the API that path belongs to: a tool call, or a word that ends the turn."""
    name, namespace, arguments = call or (None, None, None)
    encoded, call_id = json.dumps(arguments), "call" + secrets.token_hex(4)
    if "/messages" in path:
        block = {"type": "tool_use", "id": call_id, "name": name, "input": {}} if call else {"type": "text", "text": ""}
        delta = {"type": "input_json_delta", "partial_json": encoded} if call else {"type": "text_delta", "text": "done"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return [
            {"type": "message_start", "message": {"id": secrets.token_hex(), "role": "assistant", "model": "scripted", "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"}]
    if "/responses" in path:
        item = {"type": "function_call", "call_id": call_id, "name": name, "namespace": namespace, "arguments": encoded} if call else {
            "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
        return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": "r1"}}]
    if "/chat/completions" in path:
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": {"name": name, "arguments": encoded}}]} if call else {
            "content": "done"}
        return [{"id": "c1", "choices": [{"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": "tool_calls" if call else "stop"}]}]
    part = {"functionCall": {"name": name, "args": arguments}} if call else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        answer = events(self.path, self.server.next_call(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in answer:
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    """Makes the calls of a script, one in each answer, and keeps every request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def begin(self, script):
        """Starts a turn. The script turns the offered (name, namespace) pairs into (name, namespace, arguments)."""
        self.script, self.requests, self.tools, self.calls = script, [], [], []

    def next_call(self, request):
        self.requests.append(request)
        tools = list(offered(json.loads(request).get("tools")))
        if not tools:  # a side request, such as for a title
            return None
        if not self.tools:
            self.tools, self.calls = tools, self.script(tools)
        return self.calls.pop(0) if self.calls else None
