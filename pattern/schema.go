package pattern

// Migrations holds the SQL script of each version of the cache's database. It is only ever appended to.
//
// The tables finding and observation hold all that is known. For searching, contribution repeats
// their figures and words their text; both are worked out in Go, for each finding that unindexed names.
var Migrations = []string{`
CREATE TABLE finding (
	id INTEGER PRIMARY KEY,
	uri TEXT NOT NULL UNIQUE,
	decision TEXT NOT NULL,
	decided_at INTEGER NOT NULL,
	muted_until INTEGER NOT NULL,
	watched INTEGER NOT NULL,
	alerted INTEGER NOT NULL
);
CREATE TABLE server (
	id INTEGER PRIMARY KEY,
	name TEXT NOT NULL UNIQUE,
	findings INTEGER NOT NULL DEFAULT 0,
	bytes INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE observation (
	id INTEGER PRIMARY KEY,
	finding INTEGER NOT NULL,
	server INTEGER NOT NULL,
	established INTEGER NOT NULL,
	last_seen INTEGER NOT NULL,
	state BLOB NOT NULL,
	UNIQUE (finding, server)
);
CREATE INDEX eviction ON observation (server, established, last_seen);
CREATE TABLE marks (block INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE word (
	word TEXT NOT NULL,
	block INTEGER NOT NULL,
	slots BLOB NOT NULL,
	PRIMARY KEY (word, block)
) WITHOUT ROWID;
CREATE TABLE report (
	id INTEGER PRIMARY KEY,
	server INTEGER NOT NULL,
	digest TEXT NOT NULL,
	UNIQUE (server, digest)
);
`, `
DROP TABLE marks;
DROP TABLE word;
CREATE TABLE contribution (
	finding INTEGER NOT NULL,
	server INTEGER NOT NULL,
	source INTEGER NOT NULL,      -- numbers the distinct sources of the finding
	observation INTEGER NOT NULL,
	hops INTEGER NOT NULL,        -- how many other homes it came through
	established INTEGER NOT NULL, -- false for a single tool error
	last_seen INTEGER NOT NULL,
	tie_break INTEGER NOT NULL,
	muted_until INTEGER NOT NULL,
	severity INTEGER NOT NULL,    -- these three are positions in the lists of vocabulary.go
	status INTEGER NOT NULL,
	category INTEGER NOT NULL,
	PRIMARY KEY (finding, server, source)
) WITHOUT ROWID;
CREATE INDEX latest_first ON contribution (last_seen, tie_break);
CREATE INDEX of_observation ON contribution (observation);
-- Its rowid is an observation's. The text is split and folded before it gets here.
CREATE VIRTUAL TABLE words USING fts5(text, content='', contentless_delete=1, detail=none, tokenize=ascii);
CREATE TABLE unindexed (finding INTEGER PRIMARY KEY);
INSERT INTO unindexed SELECT id FROM finding;
UPDATE server SET bytes = (SELECT coalesce(sum(length(state)), 0) FROM observation WHERE server = server.id);
`, `
ALTER TABLE finding ADD COLUMN note TEXT NOT NULL DEFAULT '';
CREATE INDEX noted ON finding (uri) WHERE note <> '';
`}
