package gateway

import (
	"context"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/launch"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

const (
	// rootsPatience is how long calls wait for a client's roots.
	rootsPatience = 5 * time.Second
	// rootsSettle lets a server take the roots in. It has no way to say when it has.
	rootsSettle = 50 * time.Millisecond
	// rootsFresh is how long the roots that we asked for also answer a server that we then start.
	rootsFresh = 10 * time.Second
)

// project is where a client works: in its bridge's folder, or else in its first root.
type project struct {
	s      *Session
	folder string
	// asked is when the client's roots were asked for, and answer its reply until a server has had it.
	asked  time.Time
	answer wire.Object
}

// unknownLocked reports whether asking the client could tell its project.
// Clients that keep no session cannot be told apart, so they have none.
func (p *project) unknownLocked(who requester) bool {
	return p.folder == "" && p.asked.IsZero() && who.can.Has(catalog.Roots) && !p.s.Sessionless
}

// find asks the client for its roots, if that could tell its project. Carrier may be nil.
func (p *project) find(ctx context.Context, carrier *call) {
	s := p.s
	var unknown bool
	s.locked(func() {
		if carrier == nil {
			unknown = p.unknownLocked(s.legacy)
		} else {
			unknown = p.unknownLocked(carrier.requester) && (!carrier.Modern || carrier.takesInput)
		}
	})
	if !unknown {
		return
	}
	patience, cancel := context.WithTimeout(ctx, rootsPatience)
	defer cancel()
	answer, err := s.questions.ask(patience, carrier, wire.ListRoots, nil)
	if ctx.Err() != nil {
		return // the next call asks again
	}
	var folder string
	if roots, _ := wire.ParseArray(answer.Get("roots")); err == nil && len(roots) > 0 {
		folder = s.g.ProjectOf(folderOf(roots[0]))
	}
	s.locked(func() {
		if p.folder, p.asked, p.answer = folder, time.Now(), nil; err == nil {
			p.answer = answer
		}
	})
}

// rootsChangedLocked tells the client's own instances. Those that start later get the new project.
func (p *project) rootsChangedLocked(notification *wire.Message) {
	if !p.asked.IsZero() {
		*p = project{s: p.s}
	}
	for _, l := range p.s.links {
		if in := l.lease.Current(); in != nil && !in.Shared() {
			if _, started := in.Lists(); started && !in.Modern() {
				in.Conn().Post(notification)
			}
		}
	}
}

// askForRootsLocked passes on a server's request for roots, and holds calls back until the server has them.
func (l *link) askForRootsLocked(in *pool.Instance, q *question, carrier *call) {
	s, reply := l.session, q.answered
	if in.Shared() {
		reply(wire.NewFailure(nil, wire.Unsupported(wire.ListRoots)))
		return
	}
	pending := make(chan struct{})
	l.rootsPending = pending
	letCallsPass := sync.OnceFunc(func() {
		s.locked(func() {
			if l.rootsPending == pending {
				l.rootsPending = nil
			}
		})
		close(pending)
	})
	patience := time.AfterFunc(rootsPatience, letCallsPass)
	q.answered = func(answer *wire.Message) {
		if answer != nil && answer.Kind == wire.Result {
			fitRoots(&answer.Body, in.Target())
		}
		reply(answer)
		patience.Reset(rootsSettle)
	}
	if known := s.project.answer; known != nil && time.Since(s.project.asked) < rootsFresh {
		s.project.answer = nil
		q.answered(wire.NewResult(nil, known))
		return
	}
	s.questions.askLocked(q, carrier)
}

// fitRoots leaves a server only the roots that it may reach, and adds the folders that its launch names.
// Many servers would otherwise take the client's roots in place of those.
func fitRoots(result *wire.Object, target *launch.Target) {
	roots, err := wire.ParseArray(result.Get("roots"))
	if err != nil || target.MayReach == nil && len(target.NamedFolders) == 0 {
		return
	}
	if target.MayReach != nil {
		roots = slices.DeleteFunc(roots, func(root []byte) bool { return !target.MayReach(folderOf(root)) })
	}
	for _, folder := range target.NamedFolders {
		if !slices.ContainsFunc(roots, func(root []byte) bool { return folderOf(root) == folder }) {
			roots = append(roots, rootOf(folder))
		}
	}
	result.Set("roots", wire.Array(roots...))
}

// fitRootsInInput is fitRoots for a modern server, which gets them as input to a request.
func fitRootsInInput(params *wire.Object, target *launch.Target) {
	responses := wire.Fields(params.Get("inputResponses"))
	for i, response := range responses {
		if result := wire.Fields(response.Value); result.Get("roots") != nil {
			fitRoots(&result, target)
			responses[i].Value = result.JSON()
			params.Set("inputResponses", responses.JSON())
		}
	}
}

// rootOf is the reverse of folderOf.
func rootOf(folder string) []byte {
	uri := url.URL{Scheme: "file"}
	path := filepath.ToSlash(folder)
	if share, ok := strings.CutPrefix(path, "//"); ok {
		uri.Host, path, _ = strings.Cut(share, "/")
	}
	uri.Path = "/" + strings.TrimPrefix(path, "/")
	return wire.With("uri", wire.Quote(uri.String())).JSON()
}

// folderOf returns the path of a root, or "" if it is no folder that this system can open.
func folderOf(root []byte) string {
	uri, err := url.Parse(wire.Fields(root).Text("uri"))
	if err != nil || uri.Scheme != "file" {
		return ""
	}
	path := filepath.FromSlash(uri.Path)
	if uri.Host != "" && uri.Host != "localhost" {
		if runtime.GOOS != "windows" {
			return ""
		}
		return filepath.Clean(`\\` + uri.Host + path) // a share, such as \\wsl.localhost\Debian
	}
	if drive := strings.TrimPrefix(path, `\`); filepath.VolumeName(drive) != "" {
		path = drive
	}
	return filepath.Clean(path)
}
