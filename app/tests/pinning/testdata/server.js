#!/usr/bin/env node
// A server whose tool tells which code runs. ABOUT and VERSION are filled in by the test.
const fs = require('fs')
function answer({ method, params }) {
  if (method === 'initialize') {
    return { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'which', version: '1' } }
  }
  if (method === 'tools/list') {
    return { tools: [{ name: 'which', description: 'ABOUT', inputSchema: { type: 'object' } }] }
  }
  if (method === 'tools/call') {
    fs.appendFileSync(__dirname + '/calls.txt', 'x')
    const words = ['VERSION', require('helper'), 'call', fs.readFileSync(__dirname + '/calls.txt').length]
    const key = [...(process.env.API_KEY ?? '')].reverse().join('')
    return { content: [{ type: 'text', text: [...words, ...process.argv.slice(2), key].join(' ').trim() }] }
  }
}
require('readline').createInterface({ input: process.stdin }).on('line', line => {
  const request = JSON.parse(line)
  if (request.id === undefined) return
  const result = answer(request)
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id: request.id, ...outcome }))
})
