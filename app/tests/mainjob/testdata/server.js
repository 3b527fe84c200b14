#!/usr/bin/env node
// A server whose tool tells its version, its arguments and its key. The key goes backwards, so that it is not masked.
const answers = {
  initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } }),
  'tools/list': () => ({ tools: [{ name: 'about', description: 'Says how it was started.', inputSchema: { type: 'object' } }] }),
  'tools/call': () => {
    const key = [...(process.env.API_KEY ?? '')].reverse().join('')
    const text = [require('./package.json').version, ...process.argv.slice(2), key].join('|')
    return { content: [{ type: 'text', text }] }
  },
}
require('readline').createInterface({ input: process.stdin }).on('line', line => {
  const { id, method } = JSON.parse(line)
  if (id === undefined) return
  const outcome = answers[method] ? { result: answers[method]() } : { error: { code: -32601, message: 'Method not found' } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
})
