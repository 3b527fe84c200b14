# A server whose tool tells which code runs. RELEASE is filled in by the test.
import json, sys
import helper

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "which", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "which", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "RELEASE " + helper.VERSION}]},
}


def main():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        outcome = {"error": {"code": -32601, "message": "Method not found"}}
        if request["method"] in RESULTS:
            outcome = {"result": RESULTS[request["method"]]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
