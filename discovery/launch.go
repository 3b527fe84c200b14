package discovery

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Fingerprint is the SHA-256 of all that an approval covers. The references
// say which inputs there are and which are secret; their values, their hints
// and whether they may stay empty are not covered.
func (l Launch) Fingerprint() string {
	hash := sha256.New()
	// Stored approvals depend on this form and on the names of slots.
	write := func(name, value string) { _, _ = fmt.Fprintf(hash, "%d:%s%d:%s", len(name), name, len(value), value) }
	l.each(func(at slot, value string) { write(at.String(), value) })
	write("transport", string(l.Transport))
	if l.OAuth != nil {
		write("grant", l.OAuth.Grant)
		for _, scope := range slices.Sorted(slices.Values(l.OAuth.Scopes)) {
			write("scope", scope)
		}
	}
	if l.Health != nil {
		write("interval", l.Health.Interval.String())
	}
	if l.Bundle != nil {
		write("bundle", l.Bundle.SHA256)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Needs names the values that the user must still supply.
func (l Launch) Needs() []string {
	var names []string
	for _, input := range l.Inputs {
		if !input.Optional && input.Value == "" {
			names = append(names, input.Name)
		}
	}
	return names
}

// Validate says why the launch cannot be used, without quoting any value.
func (l Launch) Validate() error {
	switch {
	case l.Command == "" && l.URL == "":
		return errors.New("there is neither a command nor a URL; give one of them")
	case l.Transport != "" && l.Transport != StreamableHTTP && l.Transport != SSE:
		return errors.New(`the transport is unknown; use "http" or "sse"`)
	case l.OAuth != nil && !oneOf(l.OAuth.Grant, "", "client_credentials", "authorization_code", "device_code"):
		return errors.New("the OAuth grant is unknown; use client_credentials, authorization_code or device_code")
	}
	var first error
	l.each(func(at slot, value string) {
		if fault := faultOf(at, value); fault != "" && first == nil {
			first = errors.New(fault)
		}
	})
	return first
}

var (
	isHeaderName    = matcher("^[\\w!#$%&'*+.^`|~-]+$")
	canNameVariable = matcher(`^[^=\p{Cc}]+$`)
)

func faultOf(at slot, value string) string {
	switch {
	case at.kind == envSlot && !canNameVariable(at.name):
		return `an environment variable's name is empty or holds "=" or a control character; correct it`
	case at.kind == headerSlot && !isHeaderName(at.name):
		return "a header's name is empty or holds a space, a colon or the like; correct it"
	case value == shellOperator:
		return `the command uses "&&", a pipe or a redirection, but no shell reads it; ` +
			`give one command, or write sh -c "..."`
	case strings.ContainsRune(value, 0):
		return fmt.Sprintf("the %s holds a NUL character; remove it", at)
	case strings.ContainsRune(value, unicode.ReplacementChar):
		return fmt.Sprintf("the %s holds a character that could not be decoded; save the file as UTF-8", at)
	case at.kind != argumentSlot && at.kind != envSlot && strings.ContainsAny(value, "\r\n"):
		return fmt.Sprintf("the %s holds a line break; write it on one line", at)
	case at.kind == commandSlot && slices.ContainsFunc(findReferences(value), isSecretReference):
		return "the command itself cannot be a secret; write it out"
	case at.kind == settingSlot && at.name == redirectName && !hasUsablePort(blankReferences(value)):
		return "the OAuth redirect is no URL, or its port is not from 1 to 65535; write it as http://localhost:PORT/callback"
	case at.kind == urlSlot:
		return faultOfURL(at, value)
	}
	return ""
}

func faultOfURL(at slot, value string) string {
	blanked := blankReferences(value)
	references := findReferences(value)
	for _, found := range references {
		if isSecretReference(found) && inOrigin(blanked, found.Start) {
			return fmt.Sprintf("in the %s %s", at, secretInOrigin)
		}
	}
	if len(references) > 0 && references[0].Start == 0 {
		return ""
	}
	address, err := url.Parse(blanked)
	if err == nil && at.name == healthName && address.Scheme == "" && address.Host == "" {
		return ""
	}
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return fmt.Sprintf("the %s is not a web address; write it as https://HOST/PATH", at)
	}
	return ""
}

func hasUsablePort(address string) bool {
	parsed, err := url.Parse(address)
	if err == nil && parsed.Port() != "" {
		_, err = strconv.ParseUint(parsed.Port(), 10, 16)
	}
	return err == nil
}

func inOrigin(address string, offset int) bool {
	part := urlPartAt(address, offset, true)
	return part == outsideURL || part == inHost
}

// program gives a command's name without its folder and Windows suffix, in lower case.
func program(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	for _, suffix := range [...]string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// scriptIndex gives the index of the argument that a shell or interpreter is told to evaluate, or -1.
func (l Launch) scriptIndex() int {
	var flags []string
	switch strings.TrimRight(program(l.Command), "0123456789.") {
	case "sh", "bash", "zsh", "dash", "fish", "ksh", "wsl", "env", "python", "py":
		flags = []string{"-c", "-lc", "-ic", "-ec", "-lic", "-ilc"}
	case "pwsh", "powershell":
		flags = []string{"-c", "-command", "-encodedcommand", "-enc"}
	case "node", "bun", "deno", "ruby", "perl":
		flags = []string{"-e", "--eval", "eval"}
	}
	for i, argument := range l.Args[:max(len(l.Args)-1, 0)] {
		if slices.Contains(flags, strings.ToLower(argument)) {
			return i + 1
		}
	}
	return -1
}
