package menu

// A menu, and each submenu, has at most mostRows rows of rowWidth characters. A separator counts as a row.
const (
	mostRows = 16
	rowWidth = 64
)

// fit keeps a menu and its submenus within the bounds. Rows past them go on in a submenu.
func fit(items []Item) []Item {
	if len(items) > mostRows {
		items = append(items[:mostRows-1:mostRows-1], Item{Label: "More", Children: items[mostRows-1:]})
	}
	for i, item := range items {
		if items[i].Children = fit(item.Children); fitting(item.Label, rowWidth) < len(item.Label) {
			items[i].Label = item.Label[:fitting(item.Label, rowWidth-2)] + "…"
		}
	}
	return items
}
