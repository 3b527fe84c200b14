package store

import (
	"database/sql"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

// KeptCalls is how many of the latest calls the activity log keeps.
const KeptCalls = 2000

// Call is control.Call.
type Call struct {
	Time    time.Time `json:"time"`
	Client  string    `json:"client,omitempty"`
	Server  string    `json:"server"`
	Method  string    `json:"method"`
	Tool    string    `json:"tool,omitempty"`
	Millis  float64   `json:"ms"`
	Outcome string    `json:"outcome"`
	Message string    `json:"message,omitempty"`

	Unanswered bool `json:"unanswered,omitempty"`
}

// Total is control.Total.
type Total struct {
	Server string
	Calls  int64
	Errors int64
}

// AppendCalls adds calls, oldest first, and drops the oldest. They share one row,
// since a row for each would cost more than relaying it did.
func AppendCalls(calls []Call, totals []Total) Change {
	return func(tx *sql.Tx) error {
		data, err := jsonv2.Marshal(calls, codec())
		if err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO activity SELECT coalesce(max(last), 0) + ?, ? FROM activity", len(calls), data); err != nil {
			return err
		}
		for _, total := range totals {
			if _, err := tx.Exec(`INSERT INTO totals VALUES (?, ?, ?)
				ON CONFLICT DO UPDATE SET calls = calls + excluded.calls, errors = errors + excluded.errors`,
				total.Server, total.Calls, total.Errors); err != nil {
				return err
			}
		}
		_, err = tx.Exec("DELETE FROM activity WHERE last <= (SELECT max(last) FROM activity) - ?", KeptCalls)
		return err
	}
}

// Activity returns the kept calls, newest first, and every server's totals.
func (s *Store) Activity() (calls []Call, totals []Total, err error) {
	err = s.each("SELECT calls FROM activity ORDER BY last DESC", func(rows *sql.Rows) error {
		var data sql.RawBytes
		var batch []Call
		if err := rows.Scan(&data); err != nil {
			return err
		}
		err := jsonv2.Unmarshal(data, &batch, codec())
		slices.Reverse(batch)
		calls = append(calls, batch[:min(len(batch), KeptCalls-len(calls))]...)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	err = s.each("SELECT server, calls, errors FROM totals ORDER BY server", func(rows *sql.Rows) error {
		var total Total
		err := rows.Scan(&total.Server, &total.Calls, &total.Errors)
		totals = append(totals, total)
		return err
	})
	return calls, totals, err
}
