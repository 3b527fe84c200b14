// Package schema holds the entries of a server's lists to what clients and model APIs accept. One entry that they
// refuse takes the whole list with it, and the merged list has every server in it.
//
// [Mend] makes an entry fit for the official MCP clients, or says why it must be left out. [ForModels] then rewrites
// the valid JSON Schema that model APIs refuse all the same. [Meaning] gives the form in which definitions are
// compared. Each takes and returns JSON, and the first two return a sound entry as it came.
//
// The package keeps no state and has no locks.
package schema
