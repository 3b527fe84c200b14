// Lists everything with both major versions of the official TypeScript client, and throws if either refuses a list.
// usage: node list.cjs PROGRAM ARGUMENT...
const Ajv2020 = require("ajv/dist/2020")
const versions = [
	[require("@modelcontextprotocol/sdk/client/index.js"), require("@modelcontextprotocol/sdk/client/stdio.js")],
	[require("@modelcontextprotocol/client"), require("@modelcontextprotocol/client/stdio")],
]
const [command, ...args] = process.argv.slice(2)
const isDraft2020 = new Ajv2020().getSchema("https://json-schema.org/draft/2020-12/schema")

// The rules that model APIs state in their refusals.
function faultOf({ inputSchema: schema }) {
	if (!isDraft2020(schema)) return JSON.stringify(isDraft2020.errors[0])
	if (["anyOf", "oneOf", "allOf", "not", "enum"].some(keyword => keyword in schema)) return "a combinator at the top"
	for (const [name, property] of Object.entries(schema.properties ?? {})) {
		if (!/^[a-zA-Z0-9_.-]{1,64}$/.test(name)) return `the name ${name}`
		if (property.type === "array" && !("items" in property)) return "an array without items"
		new RegExp(property.pattern, "u")
	}
}

async function list([{ Client }, { StdioClientTransport }]) {
	const client = new Client({ name: "field", version: "1" })
	await client.connect(new StdioClientTransport({ command, args, env: process.env }))
	const { tools } = await client.listTools()
	const names = entries => entries.map(entry => entry.name)
	const listing = {
		tools: names(tools),
		prompts: names((await client.listPrompts()).prompts),
		resources: names((await client.listResources()).resources),
		resourceTemplates: names((await client.listResourceTemplates()).resourceTemplates),
		invalid: tools.filter(faultOf).map(tool => `${faultOf(tool)} in ${JSON.stringify(tool.inputSchema)}`),
	}
	await client.close()
	return listing
}

console.warn = () => {} // of formats that Ajv does not know
Promise.all(versions.map(list)).then(([listing]) => console.log(JSON.stringify(listing)))
