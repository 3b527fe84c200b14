package gateway_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"mcptray/app/system/ipc"
	"mcptray/app/tests/fakeserver"
	"mcptray/app/transport/bridge"
	"mcptray/app/transport/socket"
)

// TestMain lets the test binary stand in for every other program that the tests need.
func TestMain(m *testing.M) {
	var err error
	switch args := slices.Concat(os.Args[1:], []string{""}); args[0] {
	case "fake":
		os.Exit(fakeserver.Main(os.Args[2:]))
	case "sdk":
		err = serveSDK(args[1], args[2])
	case "bridge":
		err = bridge.Run(context.Background(), bridge.Options{Socket: args[1], Client: args[2], Server: args[3], In: os.Stdin, Out: os.Stdout})
	case "gateway":
		err = serveGateway(args[1], args[2])
	default:
		goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/Microsoft/go-winio.ioCompletionProcessor"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serveGateway is a gateway that a test can kill, with one server named "a".
func serveGateway(path, folder string) error {
	h := newHost(folder)
	h.set("a", fake("-journal", folder+"/journal"))
	if err := h.connect(context.Background(), "a"); err != nil {
		return err
	}
	listener, err := ipc.Listen(path)
	if err != nil {
		return err
	}
	fmt.Println("listening")
	return socket.Serve(context.Background(), listener, h.Gateway)
}
