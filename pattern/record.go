package pattern

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// record is all that is stored under one URI. Its id is zero until it is.
type record struct {
	id       int64
	uri      URI
	decision decision
	watched  bool
	note     string
	// alerted is set once the user has been told that the finding is critical.
	alerted      bool
	observations []*storedObservation
}

// storedObservation is an observation with its place in the database. Its id is zero until it has one.
type storedObservation struct {
	observation
	id, serverID int64
	server       string
	// saved is the observation as the database has it, in JSON.
	saved []byte
}

const selectRecords = `
SELECT f.id, f.uri, f.decision, f.decided_at, f.muted_until, f.watched, f.alerted, f.note,
	coalesce(o.id, 0), coalesce(o.server, 0), coalesce(s.name, ''), o.state
FROM finding f LEFT JOIN observation o ON o.finding = f.id LEFT JOIN server s ON s.id = o.server `

// loadRecord returns the record of a URI with the scope's observations. It is empty if there is none.
func loadRecord(ctx context.Context, db querier, scope Scope, uri URI) (*record, error) {
	records, err := queryRecords(ctx, db, scope, selectRecords+"WHERE f.uri = ?", uri.String())
	for _, r := range records {
		return r, err
	}
	return &record{uri: uri}, err
}

// loadRecords returns those of the records that exist, by id.
func loadRecords(ctx context.Context, db querier, scope Scope, ids []int64) (map[int64]*record, error) {
	query := selectRecords + "WHERE f.id IN (SELECT value FROM json_each(?))"
	return queryRecords(ctx, db, scope, query, string(encode(ids)))
}

func queryRecords(ctx context.Context, db querier, scope Scope, query, key string) (map[int64]*record, error) {
	records := map[int64]*record{}
	var r record
	var o storedObservation
	var uri string
	targets := []any{
		&r.id, &uri, &r.decision.status, &r.decision.at, &r.decision.mutedUntil, &r.watched, &r.alerted, &r.note,
		&o.id, &o.serverID, &o.server, &o.saved,
	}
	return records, eachRow(ctx, db, query, []any{key}, targets, func() (err error) {
		if records[r.id] == nil {
			if r.uri, err = ParseURI(uri); err != nil {
				return err
			}
			records[r.id] = new(r)
		}
		if o.id == 0 || !scope.includes(o.server) {
			return nil
		}
		loaded := new(o)
		if err := json.Unmarshal(o.saved, &loaded.observation); err != nil {
			return fmt.Errorf("the stored finding %s is damaged: %w", uri, err)
		}
		records[r.id].observations = append(records[r.id].observations, loaded)
		return nil
	})
}

func (s Scope) includes(source string) bool {
	if strings.HasPrefix(source, Reports) {
		source = Reports
	}
	return s == nil || slices.Contains(s, source)
}

// encode gives equal values equal bytes. It is for checked values, which always encode.
func encode(value any) []byte {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return text
}
