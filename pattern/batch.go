package pattern

import (
	"bytes"
	"context"
	"database/sql"
	"maps"
	"slices"
)

// batchSize bounds the findings in memory, and the time for which other writers wait.
const batchSize = 500

// batch is one write. Records are edited in memory as drafts, and saved if they then differ.
type batch struct {
	*transaction
	now    instant
	drafts map[URI]*draft
	// order keeps the drafts in sequence, so that equal input gives an equal database.
	order  []*draft
	shares map[string]*share
	// newWords holds what to index for each observation whose text changed. It is empty for one that is gone.
	newWords map[int64]string

	// The rest is for the cache to tell of, once the transaction is committed.
	changed map[URI]changedServers
	// listChanged holds the findings that have entered or left the default view of some scope.
	listChanged []URI
	alerts      map[int64]AlertKind
	// recount is set if the number of open findings changes, now or sooner than it would have.
	recount bool
	// done, if set, hears how the transaction ended before the next one starts.
	done func(error)
}

// changedServers holds the servers whose observation of a finding changed, with true for one that is new.
type changedServers map[string]bool

// draft is a record being edited, with how it was before.
type draft struct {
	*record
	original record
	before   summary
	// edited has the observations that are being edited, each with the searchable text that it had.
	edited map[*storedObservation]string
}

func newBatch(ctx context.Context, tx *sql.Tx, now instant) *batch {
	return &batch{
		transaction: &transaction{ctx, tx, map[string]*sql.Stmt{}}, now: now,
		drafts: map[URI]*draft{}, shares: map[string]*share{}, newWords: map[int64]string{},
		changed: map[URI]changedServers{}, alerts: map[int64]AlertKind{},
	}
}

func (b *batch) edit(uri URI) (*draft, error) {
	if d := b.drafts[uri]; d != nil {
		return d, nil
	}
	r, err := loadRecord(b.ctx, b, nil, uri)
	if err != nil {
		return nil, err
	}
	d := &draft{record: r, original: *r, edited: map[*storedObservation]string{}}
	d.before = summarize(r.contributions(), r.decision, b.now)
	b.drafts[uri], b.order = d, append(b.order, d)
	return d, nil
}

// observation returns a server's observation to edit. One that is left without a count is deleted.
func (b *batch) observation(server string, uri URI) (*observation, error) {
	d, err := b.edit(uri)
	if err != nil {
		return nil, err
	}
	share, err := b.share(server)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(d.observations, func(o *storedObservation) bool { return o.server == server })
	if i < 0 {
		i = len(d.observations)
		d.observations = append(d.observations, &storedObservation{server: server, serverID: share.id})
	}
	o := d.observations[i]
	if _, edited := d.edited[o]; !edited {
		d.edited[o] = o.searchable()
	}
	return &o.observation, nil
}

// save writes the drafts and their indexes.
func (b *batch) save() error {
	for _, d := range b.order {
		if err := b.saveDraft(d); err != nil {
			return err
		}
	}
	clear(b.drafts)
	b.order = nil
	return b.indexWords()
}

func (b *batch) saveDraft(d *draft) (err error) {
	d.observations = slices.DeleteFunc(d.observations, func(o *storedObservation) bool { return o.total().Count == 0 })
	needed := len(d.observations) > 0 || d.watched || d.decision.status != "" || d.note != ""
	if d.id == 0 {
		if !needed {
			return nil
		}
		if d.id, err = b.exec("INSERT INTO finding VALUES (NULL, ?, '', 0, 0, 0, 0, '')", d.uri.String()); err != nil {
			return err
		}
	}
	changed := changedServers{}
	for o := range d.edited {
		if err := b.saveObservation(d, o, changed); err != nil {
			return err
		}
	}
	decided := d.decision != d.original.decision || d.watched != d.original.watched || d.note != d.original.note
	if len(changed) == 0 && !decided {
		return nil
	}
	b.noteEffects(d, changed, decided)
	switch {
	case !needed:
		_, err = b.exec("DELETE FROM finding WHERE id = ?", d.id)
	case decided || d.alerted != d.original.alerted:
		_, err = b.exec(`UPDATE finding
			SET decision = ?, decided_at = ?, muted_until = ?, watched = ?, alerted = ?, note = ? WHERE id = ?`,
			d.decision.status, d.decision.at, d.decision.mutedUntil, d.watched, d.alerted, d.note, d.id)
	}
	if err != nil {
		return err
	}
	return b.indexFigures(d.record)
}

func (b *batch) saveObservation(d *draft, o *storedObservation, changed changedServers) (err error) {
	var state []byte
	total := o.total()
	if total.Count > 0 {
		state = encode(&o.observation)
	}
	if bytes.Equal(state, o.saved) {
		return nil
	}
	share := b.shares[o.server]
	switch {
	case state == nil:
		share.findings--
		_, err = b.exec("DELETE FROM observation WHERE id = ?", o.id)
	case o.saved == nil:
		share.findings++
		o.id, err = b.exec("INSERT INTO observation VALUES (NULL, ?, ?, ?, ?, ?)",
			d.id, o.serverID, o.established(), total.Last, state)
	default:
		_, err = b.exec("UPDATE observation SET established = ?, last_seen = ?, state = ? WHERE id = ?",
			o.established(), total.Last, state, o.id)
	}
	share.bytes += int64(len(state) - len(o.saved))
	changed[o.server] = o.saved == nil
	if state == nil {
		b.newWords[o.id] = ""
	} else if text := o.searchable(); text != d.edited[o] {
		b.newWords[o.id] = indexedWords(text)
	}
	return err
}

// noteEffects works out who must hear of a draft's change. Decided says that the user made it.
func (b *batch) noteEffects(d *draft, changed changedServers, decided bool) {
	before, after := d.before, summarize(d.contributions(), d.decision, b.now)
	if decided {
		for _, o := range d.observations {
			changed[o.server] = false
		}
	} else if after.open() {
		b.noteAlert(d, after)
	}
	if before.exists || after.exists {
		b.noteChange(d.uri, changed)
	}
	hasNewSource := slices.Contains(slices.Collect(maps.Values(changed)), true)
	if after.open() != before.open() || after.open() && hasNewSource {
		b.listChanged = append(b.listChanged, d.uri)
	}
	if after.open() != before.open() || after.staleAt < before.staleAt || after.mutedUntil != before.mutedUntil {
		b.recount = true
	}
}

// noteChange leaves out an observation that was made and then evicted in this batch.
// A server past its share would otherwise seem to change at every reading.
func (b *batch) noteChange(uri URI, changed changedServers) {
	for server, wasNew := range b.changed[uri] {
		if _, evicted := changed[server]; evicted && wasNew {
			delete(changed, server)
			delete(b.changed[uri], server)
		}
	}
	maps.Copy(changed, b.changed[uri])
	b.changed[uri] = changed
}

// noteAlert works from what changed in the database, so neither a restart nor a second reading repeats an alert.
func (b *batch) noteAlert(d *draft, after summary) {
	occurred := !d.before.exists || after.last > d.before.last || after.count > d.before.count
	// Trouble that comes and goes by itself is no news each time.
	endedByItself := d.uri.Namespace == OwnNamespace && d.decision.status != Resolved
	switch {
	case occurred && d.before.exists && d.before.status == Resolved && !endedByItself:
		b.alerts[d.id] = Regression
	case !d.alerted && after.severity == Critical:
		b.alerts[d.id] = NewCritical
	case occurred && d.watched:
		b.alerts[d.id] = Watched
	}
	d.alerted = d.alerted || after.severity == Critical
}
