package catalog

import (
	"slices"
	"sync"

	"mcptray/app/catalog/toolsearch"
	"mcptray/app/transport/wire"
)

// keptIndexes lets a few clients with different profiles search in turn, and none build its index again.
const keptIndexes = 4

// A searcher keeps the indexes of the latest views that were searched.
type searcher struct {
	mu      sync.Mutex
	indexes []*toolIndex
}

type toolIndex struct {
	*toolsearch.Index
	listings []*Listing
	tools    []Destination
}

func (s *searcher) indexOf(listings []*Listing) *toolIndex {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, index := range s.indexes {
		if slices.Equal(index.listings, listings) {
			return index
		}
	}
	index := &toolIndex{listings: listings}
	var docs []toolsearch.Doc
	for _, l := range listings {
		for i := range l.tables[Tools].entries {
			e := &l.tables[Tools].entries[i]
			fields := wire.Fields(e.JSON)
			index.tools = append(index.tools, Destination{l, e.Key, e})
			docs = append(docs, toolsearch.Doc{
				Server: l.ID, Name: e.Key, Title: fields.Text("title"), Description: fields.Text("description"),
				ServerProse: l.Name + " " + l.Description, Schema: fields.Get("inputSchema"),
			})
		}
	}
	index.Index = toolsearch.New(docs)
	s.indexes = slices.Concat([]*toolIndex{index}, s.indexes[:min(len(s.indexes), keptIndexes-1)])
	return index
}

// showsModel reports whether a model may find a tool.
func (v *View) showsModel(tool Destination) bool {
	return tool.Entry != nil && v.lists(tool.Listing, tool.Entry) && !tool.Entry.ForAppsOnly()
}

// FindTools ranks the tools that the model may use, of one server if that is given.
// With no query they come in their own order.
func (v *View) FindTools(query, server string, limit int) (found []*Entry) {
	index := v.snapshot.searcher.indexOf(v.Listings)
	allowed := func(i int) bool {
		return (server == "" || server == index.tools[i].Listing.ID) && v.showsModel(index.tools[i])
	}
	for _, i := range index.Search(query, limit, allowed) {
		found = append(found, index.tools[i].Entry)
	}
	for i := 0; query == "" && i < len(index.tools) && len(found) < limit; i++ {
		if allowed(i) {
			found = append(found, index.tools[i].Entry)
		}
	}
	return found
}

// DescribeTool returns the definition of a tool that the model may use, or nil.
func (v *View) DescribeTool(name string) []byte {
	if tool := v.Named(Tools, name); v.showsModel(tool) {
		return tool.Entry.definition(Tools, style{merged: true, modern: true}).JSON()
	}
	return nil
}
