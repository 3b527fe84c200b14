package packages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
)

// handover notes how both copies were when a tree took over the data of the launcher's. Each field is a stampFiles.
type handover struct {
	// TheirCode and TheirFiles are of the launcher's copy.
	TheirCode  string `json:"their_code"`
	TheirFiles string `json:"their_files"`
	// OurData is empty while the data is being copied again, so that a copy which was cut short is repeated.
	OurData string `json:"our_data,omitempty"`
}

// stampFiles gives a text that changes when a file that counts is written, added or deleted.
func stampFiles(dir string, counts func(name string, info fs.FileInfo) bool) string {
	hash := sha256.New()
	err := walk(dir, func(name string, info fs.FileInfo) error {
		if !info.IsDir() && counts(name, info) {
			fmt.Fprintf(hash, "%v %s\x00", markOf(info), name)
		}
		return nil
	})
	if err != nil {
		return "unreadable"
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

func stampData(tree string) string {
	installed := marksByPath(readInventory(tree))
	return stampFiles(tree, func(name string, info fs.FileInfo) bool {
		was, known := installed[name]
		return !known || was != markOf(info)
	})
}

// stampEarlier leaves OurData empty. Of an npm copy it looks only at the server's own package, since starts wait for it.
func (p *Package) stampEarlier(lock Lock) handover {
	dir := lock.Earlier
	if lock.Kind == NPM {
		dir = filepath.Join(dir, "node_modules", p.request.Name)
	}
	return handover{
		TheirCode:  stampFiles(dir, func(name string, _ fs.FileInfo) bool { return isCode(name) }),
		TheirFiles: stampFiles(dir, func(string, fs.FileInfo) bool { return true }),
	}
}

// CatchUp takes the data that the launcher's copy has gained since the server was pinned: a client goes on
// running that copy after an import, until its entry is replaced and it is restarted. Call it before Prepare.
// Two histories cannot be merged, so once the server has written data here, the launcher's is left where it is.
func (p *Package) CatchUp(ctx context.Context, lock Lock) error {
	if lock.Earlier == "" || lock.EarlierDigest != lock.Digest {
		return nil
	}
	err := p.withRecord(ctx, func(record *trees) error {
		before, tree := record.Handover, p.shelf.path(record.Current.Name)
		if before == (handover{}) || record.Current.Digest != lock.Digest {
			return nil
		}
		now, cutShort := p.stampEarlier(lock), before.OurData == ""
		if now.TheirFiles == before.TheirFiles && !cutShort {
			return nil
		}
		record.Handover = handover{}
		// A copy that the launcher has deleted or updated holds nothing for this release, and nor does a damaged tree.
		if now.TheirCode != before.TheirCode || len(readInventory(tree)) == 0 {
			return nil
		}
		untouched := func() bool { return cutShort || stampData(tree) == before.OurData }
		if untouched() {
			p.host.StopServer()
		}
		if !untouched() {
			slog.Warn("a server has written data in two copies, and goes on with the pinned one", "pinned", tree, "other", lock.Earlier)
			return nil
		}
		record.Handover = now
		if err := p.shelf.write(*record); err != nil {
			return err
		}
		err := dataMove{from: lock.Earlier, to: tree, sameRelease: true, setAside: p.shelf.path(setAsideName)}.run()
		record.Handover.OurData = stampData(tree)
		return err
	})
	return p.failure("copy the data of", err)
}
