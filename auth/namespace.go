package auth

// In returns the vault of another namespace in the same keyring.
func (v *Vault) In(namespace string) *Vault {
	if namespace == v.namespace {
		return v
	}
	return newVault(namespace, v.backend)
}
