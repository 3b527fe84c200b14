//go:build !linux

package bridge

import (
	"context"
	"net"
)

func (b *bridge) serve(ctx context.Context, conn net.Conn) error {
	b.writeTo(b.Out)
	return b.copy(ctx, conn, b.In)
}
