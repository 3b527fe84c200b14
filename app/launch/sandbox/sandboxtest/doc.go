// Package sandboxtest gives tests of the sandbox a small world of their own, on Linux.
//
// Isolate, in TestMain, runs the tests again as an ordinary user, in a network with nothing but the Hosts that they
// start. Try is what their servers do, so that a test can see what is stopped.
package sandboxtest
