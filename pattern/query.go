package pattern

import (
	"database/sql"
	"fmt"
	"strings"
)

// shortestFingerprint is how many digits of a fingerprint a search takes for one.
const shortestFingerprint = 8

// A selection is a Query within a Scope, as SQL on the table contribution.
//
// A finding's status, severity and age depend on which servers the caller may see, so they cannot be
// stored. The SQL merges them as summarize does, and a property test holds the two to the same result.
// Only numbers are written into it; the caller's texts are in args. A plus before a column keeps SQLite
// from looking rows up by it, which would be the slower way there.
type selection struct {
	// inScope is a condition on a contribution's server.
	inScope string
	// candidates are subqueries, each of which must give the finding's id.
	candidates []string
	// merged are conditions on the group of all the contributions to a finding.
	merged []string
	args   []any
}

// latestSQL selects each finding with the time at which it was last seen, and any further columns.
func (s *selection) latestSQL(columns string) string {
	return "SELECT finding, tie_break, max(last_seen) AS seen" + columns + s.mergeSQL(s.isCandidate("finding"))
}

func (s *selection) isCandidate(id string) string {
	condition := "true"
	for _, subquery := range s.candidates {
		condition += " AND " + id + " IN (" + subquery + ")"
	}
	return condition
}

// mergeSQL groups the visible contributions to those findings that meet a condition, less the echoes.
func (s *selection) mergeSQL(condition string) string {
	return fmt.Sprintf(` FROM contribution c WHERE %[1]s AND %[2]s AND (hops = 0 OR NOT EXISTS (
			SELECT 1 FROM contribution
			WHERE finding = c.finding AND source = c.source AND hops < c.hops AND last_seen >= c.last_seen AND %[2]s))
		GROUP BY finding HAVING %[3]s`, condition, s.inScope, strings.Join(s.merged, " AND "))
}

// pageSQL selects the findings after a place in the order. It walks the index of times
// and merges one finding at a time, so a page costs no more for all the findings that follow it.
func (s *selection) pageSQL(after cursor, offset, limit int) string {
	return fmt.Sprintf(`SELECT DISTINCT last_seen, tie_break, finding FROM contribution walked INDEXED BY latest_first
		WHERE (last_seen, tie_break) < (%d, %d) AND %s AND last_seen = (SELECT max(last_seen) %s)
		ORDER BY last_seen DESC, tie_break DESC LIMIT %d OFFSET %d`,
		after.lastSeen, after.tieBreak, s.isCandidate("+finding"), s.mergeSQL("finding = walked.finding"), limit, offset)
}

// staleAtSQL is when a merged finding stops being fresh.
func staleAtSQL() string {
	windows := ""
	for category := range categories {
		windows += fmt.Sprintf(" WHEN %d THEN %d", category, freshFor(category).Microseconds())
	}
	return "max(last_seen) + CASE min(category)" + windows + " END"
}

func (s snapshot) selection(scope Scope, query Query) (*selection, error) {
	servers, err := s.serversIn(scope)
	if err != nil {
		return nil, err
	}
	selected := &selection{inScope: "true"}
	if scope != nil {
		var ids []string
		for _, id := range servers {
			ids = append(ids, fmt.Sprint(id))
		}
		selected.inScope = "+server IN (" + strings.Join(ids, ", ") + ")"
	}
	if query.Server != "" {
		name, _, _ := strings.Cut(query.Server, "/")
		selected.among(fmt.Sprintf("SELECT finding FROM contribution WHERE server = %d", servers[name]))
	}
	if namespace := fold(query.Namespace); namespace != "" {
		selected.among("SELECT id FROM finding WHERE substr(uri, -length(:end)) = :end",
			sql.Named("end", "?namespace="+namespace))
	}
	if text := strings.TrimSpace(query.Text); text != "" {
		selected.withText(text)
	}
	return selected, selected.withState(query, s.now)
}

// serversIn returns the ids of the scope's sources by their names.
func (s snapshot) serversIn(scope Scope) (map[string]int64, error) {
	servers := map[string]int64{}
	var id int64
	var name string
	return servers, eachRow(s.ctx, s.tx, "SELECT id, name FROM server", nil, []any{&id, &name}, func() error {
		if scope.includes(name) {
			servers[name] = id
		}
		return nil
	})
}

// among narrows the selection to the findings whose ids a subquery gives.
func (s *selection) among(subquery string, args ...any) {
	s.candidates = append(s.candidates, subquery)
	s.args = append(s.args, args...)
}

// withText selects the findings of which one visible observation has all the words, or whose URI starts so.
func (s *selection) withText(text string) {
	subquery := "SELECT finding FROM words JOIN contribution ON observation = words.rowid" +
		" WHERE words MATCH :words AND " + s.inScope
	prefix, ok := uriPrefix(text)
	if ok && len(prefix) >= len(Scheme)+shortestFingerprint {
		subquery += " UNION ALL SELECT id FROM finding WHERE uri BETWEEN :prefix AND :prefix || '~'"
	}
	s.among(subquery, sql.Named("words", wordQuery(text)), sql.Named("prefix", prefix))
}

// withState adds what the query asks of the merged finding.
func (s *selection) withState(query Query, now instant) error {
	severity, err := parseSeverity(string(query.Severity))
	if err != nil {
		return err
	}
	status, err := parseStatus(string(query.Status))
	if err != nil {
		return err
	}
	require := func(format string, args ...any) { s.merged = append(s.merged, fmt.Sprintf(format, args...)) }
	const shared = "min(source) != max(source)"
	if query.Shared {
		require(shared)
	} else {
		require("(max(established) OR %s)", shared)
	}
	if severity != "" {
		require("coalesce(nullif(max(severity), 0), %d) >= %d", rank(severities, Medium), rank(severities, severity))
	}
	if !query.All || query.Status != "" {
		require("iif(muted_until > %d, %d, min(status)) = %d", now, rank(statuses, Muted), rank(statuses, status))
	}
	if !query.All && status == Unresolved {
		require("%s >= %d", staleAtSQL(), now)
	}
	return nil
}
