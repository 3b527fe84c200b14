package toolsearch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSearch(t *testing.T) {
	docs := []Doc{
		{Server: "files", Name: "read_file", Description: "Returns a file's contents."},
		{Server: "files", Name: "read_file_slowly", Description: "Read file, read file, read file."},
		{Server: "forge", Name: "createPullRequest", Description: "Proposes a change on GitHub."},
		{Server: "forge", Name: "list-issues", Schema: []byte(`{"properties":{"odd":true,"milestoneId":{"description":"A sprint"}}}`)},
		{Server: "farm", Name: "status", ServerProse: "Pick it for failing pipelines.", Schema: []byte(`not JSON`)},
		{Server: "maps", Name: "route", Description: "查询天气和路线"},
		{Server: "web", Name: "startHTTPServer"},
	}
	index := New(docs)
	for query, want := range map[string]int{
		"read_file":                0,
		"Files__read_file":         0,
		"creating pull requests":   2,
		"new PR":                   2,
		"tickets":                  3,
		"github":                   2,
		"milestone":                3,
		"sprints":                  3,
		"why did my pipeline fail": 4,
		"天气":                       5,
		"http":                     6,
	} {
		if got := index.Search(query, 3, nil); len(got) == 0 || got[0] != want {
			t.Errorf("%q gave %v, want %d first", query, got, want)
		}
	}
	for _, query := range []string{"", "the of", "zebra"} {
		if got := index.Search(query, 3, nil); got != nil {
			t.Errorf("%q gave %v, want nothing", query, got)
		}
	}
	if got := New(nil).Search("file", 3, nil); got != nil {
		t.Errorf("an empty index gave %v", got)
	}
}

func TestLimitAndFilterKeepTheRanking(t *testing.T) {
	docs := invented(300)
	index := New(docs)
	rapid.Check(t, func(t *rapid.T) {
		query := rapid.SampledFrom(docs).Draw(t, "doc").Description
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		step := rapid.IntRange(1, 5).Draw(t, "step")
		want := slices.DeleteFunc(index.Search(query, len(docs), nil), func(doc int) bool { return doc%step != 0 })
		got := index.Search(query, limit, func(doc int) bool { return doc%step == 0 })
		if !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("got %v, want the start of %v", got, want)
		}
	})
}

// invented makes tools whose words are as unevenly common as those of real text.
func invented(count int) []Doc {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 5000)
	words := func(n int, separator string) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprint("word", zipf.Uint64())
		}
		return strings.Join(list, separator)
	}
	docs := make([]Doc, count)
	for i := range docs {
		docs[i] = Doc{
			Server: fmt.Sprint("server", i/50), Name: words(3, "_"), Description: words(40, " "),
			Schema: fmt.Appendf(nil, `{"properties":{%q:{"description":%q}}}`, words(2, "_"), words(20, " ")),
		}
	}
	return docs
}

func BenchmarkIndex(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		docs := invented(count)
		b.Run(fmt.Sprint("new/", count), func(b *testing.B) {
			for b.Loop() {
				New(docs)
			}
		})
		index := New(docs)
		b.Run(fmt.Sprint("search/", count), func(b *testing.B) {
			for b.Loop() {
				index.Search("word0 word1 word2 word7 word30 word400", 10, nil)
			}
		})
	}
}
