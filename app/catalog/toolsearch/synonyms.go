package toolsearch

import (
	"slices"
	"sync"
)

// synonymWeight is what a match on a related word is worth, beside one on the word itself.
const synonymWeight = 0.7

// related lists words that tools and queries use for the same thing.
var related = []string{
	"create make new add",
	"get read show view fetch retrieve see",
	"list show enumerate",
	"search find query lookup",
	"update edit change modify patch set",
	"delete remove erase drop",
	"run execute exec",
	"send post",
	"write save store",
	"folder directory dir",
	"repo repository",
	"docs documentation",
	"db database",
	"image picture photo",
	"field property attribute column",
	"issue ticket bug",
	"user person people member",
}

// abbreviations stand for several words.
var abbreviations = [][2]string{{"pr", "pull request"}, {"prs", "pull request"}, {"mr", "merge request"}, {"k8s", "kubernetes"}}

var synonyms = sync.OnceValue(func() map[string][]string {
	words := newAnalyzer()
	byTerm := map[string][]string{}
	for _, group := range related {
		terms := words.terms(group)
		for _, term := range terms {
			byTerm[term] = append(byTerm[term], terms...)
		}
	}
	return byTerm
})

// queryTerms gives each term of a query once, with abbreviations also spelled out.
func queryTerms(query string) []string {
	words := newAnalyzer()
	terms := words.terms(query)
	for _, short := range abbreviations {
		if slices.Contains(terms, short[0]) {
			terms = append(terms, words.terms(short[1])...)
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}
