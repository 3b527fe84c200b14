package auth

import (
	"context"
	"errors"
)

// Missing reports whether there is no keyring at all. A locked one is there, and the user is not asked to unlock it.
func (v *Vault) Missing(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, v.timeout)
	defer cancel()
	return !v.backend.Present(ctx) && errors.Is(v.Check(ctx), ErrNoKeyring)
}
