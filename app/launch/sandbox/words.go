package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/discovery"
)

// Description is a policy in plain words.
type Description struct {
	// Summary fits on one line.
	Summary string `json:"summary"`
	// The rest is empty with full access.
	Reads   []string `json:"reads,omitempty"`
	Writes  []string `json:"writes,omitempty"`
	Network string   `json:"network,omitempty"`
}

// projectStandIn is where the caller's project lies while there is no caller. It is deep, so that ".." stays below its top.
var projectStandIn = strings.Repeat("/"+ProjectFolder, 32)

// Describe words a policy. value gives the references that are known. Of those only paths are shown.
func Describe(policy Policy, launch discovery.Launch, userHome string, value func(discovery.Reference) (string, bool)) Description {
	if !policy.Confined {
		return Description{Summary: "full access: " + policy.Why.explanation()}
	}
	fromLaunch, hasUnknown := namedInReview(launch, userHome, value)
	words := func(paths ...[]string) []string {
		var worded []string
		for _, file := range slices.Concat(paths...) {
			if file = pathInWords(file, userHome); !slices.Contains(worded, file) {
				worded = append(worded, file)
			}
		}
		return worded
	}
	var code []string
	for _, script := range fromLaunch.code {
		if !strings.Contains(script, nodeModules) && !WithinAny(script, systemFolders) {
			code = append(code, projectOf(script, userHome))
		}
	}
	read := words([]string{ProjectFolder}, code, fromLaunch.read, policy.Read)
	write := slices.DeleteFunc(words(fromLaunch.write), func(file string) bool { return slices.Contains(words(policy.Read), file) })
	d := Description{
		Summary: "confined: no keyring, and no other files or programs",
		Reads:   append([]string{"the system", "its own code"}, read...),
		Writes:  slices.Concat([]string{"a private home and temporary folder"}, words(write, policy.Write)),
		Network: policy.Network.inWords(),
	}
	if hasUnknown {
		d.Writes = append(d.Writes, "any file or folder that its values name")
	}
	return d
}

func namedInReview(launch discovery.Launch, userHome string, value func(discovery.Reference) (string, bool)) (n named, hasUnknown bool) {
	local := discovery.Launch{Command: launch.Command, Args: launch.Args, Dir: launch.Dir, Env: launch.Env, Literal: launch.Literal}
	expanded, err := local.Expand(func(reference discovery.Reference) (string, bool) {
		switch {
		case reference.Kind == discovery.UserHomeReference, reference == discovery.Reference{Kind: discovery.EnvReference, Name: "HOME"}:
			return userHome, true
		case reference.Kind == discovery.WorkspaceReference:
			return projectStandIn, true
		}
		if known, ok := value(reference); ok && known != "" {
			return known, true
		}
		hasUnknown = hasUnknown || reference.Kind != discovery.KeyringReference || !labelHas(reference.Name, "token", "password", "api")
		return cmp.Or(bundleDefault(launch, reference, userHome), "{unknown}"), true
	})
	if err != nil {
		return n, true
	}
	folder := projectStandIn
	if expanded.Dir != "" {
		folder = under(userHome, expanded.Dir)
	}
	n = namedBy(expanded, folder, userHome)
	if command := under(folder, expanded.Command); strings.Contains(expanded.Command, "/") && isCode(command) {
		if line, _ := firstLine(command); !strings.HasPrefix(line, elfMagic) {
			n.code = append(n.code, command)
		}
	}
	return n, hasUnknown
}

// bundleDefault gives what a bundle's setting holds if the user leaves it empty.
func bundleDefault(launch discovery.Launch, reference discovery.Reference, userHome string) string {
	if launch.Bundle == nil {
		return ""
	}
	items := strings.Join(launch.Bundle.Settings[reference.Name].Default, "\n")
	return strings.ReplaceAll(items, discovery.Reference{Kind: discovery.UserHomeReference}.String(), userHome)
}

func pathInWords(file, userHome string) string {
	if rest, inProject := strings.CutPrefix(file, ProjectFolder); inProject {
		file = projectStandIn + rest
	}
	switch relative, _ := filepath.Rel(projectStandIn, file); {
	case file == projectStandIn:
		return "the client's project"
	case Within(file, projectStandIn):
		return relative + " in the client's project"
	case Within(file, "/"+ProjectFolder):
		return relative + " from the client's project"
	}
	if Within(userHome, file) {
		return file + " (without dot files)"
	}
	return file
}

func (r Reason) explanation() string {
	switch r {
	case Chosen:
		return "its sandbox is turned off"
	case Container:
		return "it runs containers, which cannot be confined"
	case Browser:
		return "it drives a browser, which cannot be confined"
	case Desktop:
		return "it controls the desktop, which cannot be confined"
	case Unavailable:
		return "this system has no sandbox"
	}
	return "it keeps the access that it had before"
}

func (n Network) inWords() string {
	switch {
	case !n.Limited:
		return "any host"
	case len(n.Hosts) == 0:
		return "none"
	}
	return "only " + strings.Join(n.Hosts, ", ")
}

// String says what was refused, as in "the sandbox refused reading /etc/shadow".
func (d Denial) String() string {
	switch d.Kind {
	case Reading:
		return "reading " + d.What
	case Writing:
		return "writing " + d.What
	case Socket:
		return "using the socket " + d.What
	case Listening:
		return "listening on " + d.What
	case Signalling:
		return "signalling " + d.What
	}
	return "connecting to " + d.What
}

// Offer says what granting the denial would allow, as in "allow reading /etc". It is empty if nothing can.
func (d Denial) Offer() string {
	switch d.Grant {
	case "":
		return ""
	case anyHost:
		return "using any host"
	}
	if d.Kind == Listening {
		d.Kind = Connecting
	}
	return Denial{Kind: d.Kind, What: d.Grant}.String()
}

// Terms says what the user should know before granting, if the denial itself does not say it all.
func (d Denial) Terms() string {
	switch {
	case d.Grant == "":
		return "No grant allows that."
	case d.Kind == Socket:
		return "A grant gives it all that the program behind the socket can do."
	case d.Grant != d.What:
		return "A grant allows " + d.Offer() + "."
	}
	return ""
}
