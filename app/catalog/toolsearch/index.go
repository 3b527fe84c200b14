// Package toolsearch ranks tools by how well they match a few words, with BM25F.
package toolsearch

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// Doc is what is known about one tool.
type Doc struct {
	Server, Name, Title, Description string
	// ServerProse is what the descriptor says the server is for.
	ServerProse string
	// Schema is the tool's input schema. Only its parameters' names and descriptions count.
	Schema []byte
}

// Index answers searches. It never changes, so any number of them may run at once.
type Index struct {
	size     int
	postings map[string][]posting
	// named finds tools by "name" and "server__name", in lower case.
	named map[string][]int
}

// posting is what one term of a query adds to one tool's score.
type posting struct {
	doc   int32
	score float32
}

// The fields of a tool.
const (
	fieldName = iota
	fieldTitle
	fieldDescription
	fieldParameters
	fieldServer
	fieldProse
	fieldCount
)

var fieldWeights = [fieldCount]float64{
	fieldName: 4, fieldTitle: 1.5, fieldDescription: 1, fieldParameters: 0.3, fieldServer: 2, fieldProse: 0.3,
}

// BM25's k1 and b.
const (
	saturation    = 1.6
	lengthPenalty = 0.6
)

// New indexes docs. Results are positions in this slice.
func New(docs []Doc) *Index {
	index := &Index{size: len(docs), postings: map[string][]posting{}, named: map[string][]int{}}
	words := newAnalyzer()
	fields := make([][fieldCount][]string, len(docs))
	prose := map[string][]string{}
	var meanLength [fieldCount]float64
	for i, doc := range docs {
		if _, seen := prose[doc.ServerProse]; !seen {
			prose[doc.ServerProse] = words.terms(doc.ServerProse)
		}
		fields[i] = [fieldCount][]string{
			fieldName:        words.terms(doc.Name),
			fieldTitle:       words.terms(doc.Title),
			fieldDescription: words.terms(doc.Description),
			fieldParameters:  words.terms(parameters(doc.Schema)),
			fieldServer:      words.terms(doc.Server),
			fieldProse:       prose[doc.ServerProse],
		}
		for field, terms := range fields[i] {
			meanLength[field] += float64(len(terms)) / float64(len(docs))
		}
		for _, name := range []string{doc.Name, doc.Server + "__" + doc.Name} {
			name = strings.ToLower(name)
			index.named[name] = append(index.named[name], i)
		}
	}

	frequency := map[string]float64{}
	for i := range docs {
		clear(frequency)
		for field, terms := range fields[i] {
			weight := fieldWeights[field] / (1 - lengthPenalty + lengthPenalty*float64(len(terms))/meanLength[field])
			for _, term := range terms {
				frequency[term] += weight
			}
		}
		for term, f := range frequency {
			index.postings[term] = append(index.postings[term], posting{int32(i), float32(f / (f + saturation))})
		}
	}
	for _, list := range index.postings {
		holders := float64(len(list))
		rarity := float32(math.Log(1 + (float64(len(docs))-holders+0.5)/(holders+0.5)))
		for i := range list {
			list[i].score *= rarity
		}
	}
	return index
}

// Search returns up to limit tools that share a word with query, best first.
// A tool whose name is the whole query comes before all others. A nil allowed permits every tool.
func (x *Index) Search(query string, limit int, allowed func(doc int) bool) []int {
	if limit <= 0 {
		return nil
	}
	scores := make([]float32, x.size)
	// A term counts once for a tool, by the best of itself and its synonyms.
	gains := make([]float32, x.size)
	for _, term := range queryTerms(query) {
		clear(gains)
		match := func(term string, weight float32) {
			for _, p := range x.postings[term] {
				if gain := p.score * weight; gain > gains[p.doc] {
					scores[p.doc] += gain - gains[p.doc]
					gains[p.doc] = gain
				}
			}
		}
		match(term, 1)
		for _, synonym := range synonyms()[term] {
			match(synonym, synonymWeight)
		}
	}
	for _, doc := range x.named[strings.ToLower(strings.TrimSpace(query))] {
		scores[doc] = math.MaxFloat32
	}
	return best(scores, limit, allowed)
}

// best picks the highest scores, the earlier tool winning a tie.
func best(scores []float32, limit int, allowed func(doc int) bool) []int {
	var top []int
	var floor float32
	for doc, score := range scores {
		if score <= floor || allowed != nil && !allowed(doc) {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, score, func(other int, score float32) int {
			if scores[other] >= score {
				return -1
			}
			return 1
		})
		if top = slices.Insert(top, at, doc); len(top) >= limit {
			top = top[:limit]
			floor = scores[top[limit-1]]
		}
	}
	return top
}

// parameters lists the names and descriptions of a schema's properties.
func parameters(schema []byte) string {
	var decoded struct {
		Properties map[string]struct {
			Description string `json:"description"`
		} `json:"properties"`
	}
	// A schema of another shape costs the tool only the parts that do not fit.
	_ = json.Unmarshal(schema, &decoded)
	parts := make([]string, 0, len(decoded.Properties))
	for name, property := range decoded.Properties {
		parts = append(parts, name+" "+property.Description)
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
