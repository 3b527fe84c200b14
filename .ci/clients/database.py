#!/usr/bin/python3
"""usage: database.py LABEL LOG

A stdio MCP server that only appends to LOG which call reached it, in which folder and with which variables."""
import json, os, sys

TOOLS = ["query", "vacuum", "drop_table"]


def answer(method, params):
    if method == "initialize":
        server = {"name": "database", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        schema = {"type": "object", "properties": {}}
        return {"tools": [{"name": name, "description": name, "inputSchema": schema} for name in TOOLS]}
    if method == "tools/call":
        label, log = sys.argv[1:]
        call = {"server": label, "tool": params["name"], "folder": os.getcwd(),
                "secret": os.environ.get("DB_PASSWORD"), "inherited": os.environ.get("AWS_PROFILE")}
        with open(log, "a") as file:
            print(json.dumps(call), file=file)
        return {"content": [{"type": "text", "text": "done"}]}
    return {} if method == "ping" else None


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            reply = {"error": {"code": -32601, "message": "no such method"}} if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
