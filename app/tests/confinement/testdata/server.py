"""A server whose one tool fetches a URL, reads a file or asks for the roots."""
import json
import sys
import urllib.request


def call(steps):
    if steps == "roots":
        print(json.dumps({"jsonrpc": "2.0", "id": "roots", "method": "roots/list"}), flush=True)
        answer = next(line for line in sys.stdin if "method" not in json.loads(line))
        return {"content": [{"type": "text", "text": answer}]}
    verb, what = steps.split()
    try:
        with urllib.request.urlopen(what) if verb == "get" else open(what, "rb") as source:
            return {"content": [{"type": "text", "text": source.read().decode()}]}
    except OSError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


for line in sys.stdin:
    request = json.loads(line)
    answer = {"jsonrpc": "2.0", "id": request.get("id")}
    if request["method"] == "initialize":
        answer["result"] = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "python", "version": "1"},
        }
    elif request["method"] == "tools/list":
        answer["result"] = {"tools": [{"name": "try", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "tools/call":
        answer["result"] = call(request["params"]["arguments"]["steps"])
    else:
        answer["error"] = {"code": -32601, "message": "no such method"}
    if "id" in request:
        print(json.dumps(answer), flush=True)
