package discovery

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// misread ranks the corpus by the given rules, and describes each file whose first launch is not the wanted one.
func misread(t *testing.T, rules []rule) (misses []string) {
	t.Helper()
	corpus, err := txtar.ParseFile("testdata/ranking.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range corpus.Files {
		want, text, _ := strings.Cut(Text(sample.Data), "\n")
		got := "nothing"
		if file := parse("README.md", []byte(text), rules); len(file.Servers) > 0 {
			got = summary(file.Servers[0].Proposals[0].Launch)
		} else if file.Problems[0] != noServer {
			got = file.Problems[0]
		}
		if want != "want "+got {
			misses = append(misses, sample.Name+": got "+got+", "+want)
		}
	}
	return misses
}

func TestCorpusIsReadRightly(t *testing.T) {
	for _, miss := range misread(t, rankingRules()) {
		t.Error(miss)
	}
}

func TestEveryRuleDecidesSomeFile(t *testing.T) {
	for i, rule := range rankingRules() {
		without := rankingRules()
		without[i].weight = 0
		if len(misread(t, without)) == 0 {
			t.Errorf("no file needs the rule %q; add one to the corpus, or delete the rule", rule.name)
		}
	}
}
