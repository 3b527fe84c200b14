// An MCP App that shows its dashboard only to a client with a UI, as the extension's specification advises.
const { McpServer } = require("@modelcontextprotocol/server");
const { StdioServerTransport } = require("@modelcontextprotocol/server/stdio");
const apps = require("@modelcontextprotocol/ext-apps/server");

const resourceUri = "ui://weather/dashboard.html";
const say = (text) => async () => ({ content: [{ type: "text", text }] });
const server = new McpServer({ name: "weather", version: "1" });

server.registerTool("forecast", { description: "Tells the weather." }, say("rain"));
apps.registerAppResource(server, "dashboard", resourceUri, {}, async () => ({
  contents: [{ uri: resourceUri, mimeType: apps.RESOURCE_MIME_TYPE, text: "<p>rain</p>" }],
}));
server.server.oninitialized = () => {
  if (apps.getUiCapability(server.server.getClientCapabilities())?.mimeTypes?.includes(apps.RESOURCE_MIME_TYPE)) {
    const tool = { description: "Shows the weather.", _meta: { ui: { resourceUri } } };
    apps.registerAppTool(server, "show-dashboard", tool, say("shown"));
  }
};
server.connect(new StdioServerTransport());
