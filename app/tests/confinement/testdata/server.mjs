// A server whose one tool fetches a URL or reads a file. Node's fetch ignores proxy settings.
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";

async function call(steps) {
  const [verb, what] = steps.split(" ");
  try {
    const text = verb === "get" ? await (await fetch(what)).text() : await readFile(what, "utf8");
    return { content: [{ type: "text", text }] };
  } catch (error) {
    return { content: [{ type: "text", text: String(error) }], isError: true };
  }
}

const methods = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "node", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "try", inputSchema: { type: "object" } }] }),
  "tools/call": (params) => call(params.arguments.steps),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = methods[method] ? { result: await methods[method](params) } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
