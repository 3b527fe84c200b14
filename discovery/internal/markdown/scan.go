// Package markdown divides a document into lines and code blocks. It is looser
// than CommonMark, to follow what authors meant: a fence counts at any
// indentation, and so do <pre> and JSON with no fence at all.
package markdown

import (
	"html"
	"slices"
	"strings"
)

const (
	longestTitle = 1000
	mostColumns  = 16
)

// Kind is what an Element is.
type Kind int

// The kinds of element.
const (
	Text Kind = iota
	Item
	Heading
	Row
	Code
)

// Section is the part of a document under one heading.
type Section struct {
	Title  string
	Level  int
	Parent *Section
}

// Element is a line of prose, without its markers, or a whole code block.
type Element struct {
	Kind Kind
	Text string
	// Line counts from 1. A block's is that of its first line of code.
	Line    int
	Indent  int
	Section *Section
	// Continues is set if no blank line comes before it.
	Continues bool
	Quoted    bool
	// Cells and Columns are a row's cells and those of its table's header.
	Cells, Columns []string
	Language       string
	// Closed is set if a block's end is marked, so that none of it is missing.
	Closed bool
}

// Document is a scanned text.
type Document struct {
	// FrontMatter is nil if there is none.
	FrontMatter *Element
	Elements    []Element
}

// Scan reads a text whose lines end in "\n". HTML comments are left out.
func Scan(text string) Document {
	s := scanner{lines: strings.Split(text, "\n")}
	s.frontMatter()
	for s.next < len(s.lines) {
		s.step()
	}
	return s.document
}

type scanner struct {
	lines     []string
	next      int
	document  Document
	section   *Section
	columns   []string
	continues bool
}

func (s *scanner) frontMatter() {
	start := max(0, slices.IndexFunc(s.lines, func(line string) bool { return strings.TrimSpace(line) != "" }))
	mark := strings.TrimSpace(s.lines[start])
	if mark != "---" && mark != "+++" {
		return
	}
	body := s.lines[start+1:]
	end := slices.IndexFunc(body, func(line string) bool { return strings.TrimRight(line, " \t") == mark })
	// Between two rules there may also be Markdown.
	if end < 0 || slices.ContainsFunc(body[:end], func(line string) bool { return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "- **") }) {
		return
	}
	s.document.FrontMatter = &Element{Kind: Code, Language: "yaml", Text: strings.Join(body[:end], "\n") + "\n", Line: start + 2, Closed: true}
	if mark == "+++" {
		s.document.FrontMatter.Language = "toml"
	}
	s.next = start + end + 2
}

func (s *scanner) step() {
	raw := s.lines[s.next]
	s.next++
	e := Element{Line: s.next, Section: s.section, Continues: s.continues}
	raw, e.Quoted = unquote(raw)
	e.Text = strings.TrimSpace(raw)
	e.Indent = len(strings.ReplaceAll(raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))], "\t", "    "))
	if rest, ok := cutMarker(e.Text); ok {
		e.Kind, e.Text = Item, rest
	}
	if !s.block(&e) {
		e.Text = s.withoutComments(e.Text)
		if s.continues = e.Text != ""; !s.continues {
			s.columns = nil
			return
		}
		if s.underline(e) {
			return
		}
		s.classify(&e)
	}
	if e.Kind == Heading {
		s.continues = false
	}
	s.document.Elements = append(s.document.Elements, e)
}

func unquote(line string) (string, bool) {
	rest, quoted := strings.CutPrefix(strings.TrimLeft(line, " \t"), ">")
	if !quoted {
		return line, false
	}
	return strings.TrimPrefix(strings.TrimLeft(rest, ">"), " "), true
}

func cutMarker(text string) (string, bool) {
	marker, rest := text, ""
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		marker, rest = text[:i], text[i:]
	}
	number := strings.TrimRight(marker, ".)")
	numbered := number != "" && number != marker && len(number) < 4 && strings.Trim(number, "0123456789") == ""
	item := strings.TrimSpace(rest)
	for _, box := range [...]string{"[ ] ", "[x] ", "[X] "} {
		item = strings.TrimPrefix(item, box)
	}
	return item, rest != "" && (numbered || slices.Contains([]string{"-", "*", "+", ":", "•", "◦", "▪", "·", "–", "—"}, marker))
}

func (s *scanner) withoutComments(text string) string {
	var kept strings.Builder
	for {
		before, after, opened := strings.Cut(text, "<!--")
		if !opened || strings.Count(before, "`")%2 == 1 {
			return strings.TrimSpace(kept.String() + text)
		}
		kept.WriteString(before)
		for closed := false; !closed; {
			if _, text, closed = strings.Cut(after, "-->"); !closed && s.next == len(s.lines) {
				return strings.TrimSpace(kept.String())
			} else if !closed {
				after = s.lines[s.next]
				s.next++
			}
		}
	}
}

// underline handles the lines that change the one above: a table's rule and a heading's.
func (s *scanner) underline(e Element) bool {
	if e.Kind != Text || len(e.Text) < 3 || strings.Trim(e.Text, "-=|: *_") != "" {
		return false
	}
	if s.continues = strings.Contains(e.Text, "|") && e.Continues; !e.Continues {
		return true
	}
	above := &s.document.Elements[len(s.document.Elements)-1]
	switch {
	case strings.Contains(e.Text, "|"):
		s.columns = cells(above.Text)
		above.Kind, above.Cells = Row, s.columns
	case above.Kind == Text && !above.Continues && !strings.Contains(above.Text, "://") && e.Text[0] == '=':
		s.heading(above, 1, above.Text)
	case above.Kind == Text && !above.Continues && !strings.Contains(above.Text, ":") && e.Text[0] == '-':
		s.heading(above, 2, above.Text)
	}
	return true
}

func (s *scanner) classify(e *Element) {
	level := len(e.Text) - len(strings.TrimLeft(e.Text, "#"))
	switch {
	case e.Kind == Item:
	case level >= 1 && level <= 6:
		s.heading(e, level, strings.TrimSuffix(strings.TrimSpace(e.Text[level:]), " "+e.Text[:level]))
	case len(e.Text) > 3 && e.Text[:2] == "<h" && e.Text[2] >= '1' && e.Text[2] <= '6':
		level = int(e.Text[2] - '0')
		for range 5 {
			if !strings.Contains(e.Text, "</h") && s.next < len(s.lines) {
				e.Text += " " + strings.TrimSpace(s.lines[s.next])
				s.next++
			}
		}
		s.heading(e, level, e.Text)
	case e.Text[0] == '|' || s.columns != nil && strings.Contains(e.Text, "|"):
		e.Kind, e.Cells, e.Columns = Row, cells(e.Text), s.columns
	}
}

func (s *scanner) heading(e *Element, level int, title string) {
	for s.section != nil && s.section.Level >= level {
		s.section = s.section.Parent
	}
	s.section = &Section{Title: Plain(strings.ToValidUTF8(title[:min(len(title), longestTitle)], "")), Level: level, Parent: s.section}
	e.Kind, e.Text, e.Section = Heading, title, s.section
}

func cells(row string) []string {
	parts := strings.SplitN(strings.ReplaceAll(strings.Trim(row, "|"), `\|`, "\x00"), "|", mostColumns)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(strings.ReplaceAll(part, "\x00", "|"))
		for _, lineBreak := range [...]string{"<br>", "<br/>", "<br />"} {
			parts[i] = strings.ReplaceAll(parts[i], lineBreak, " ")
		}
	}
	return parts
}

// block reads the code block that starts on e's line, if one does.
func (s *scanner) block(e *Element) bool {
	fence := e.Text[:len(e.Text)-len(strings.TrimLeft(e.Text, "`~"))]
	info := e.Text[len(fence):]
	var body []string
	switch pre := strings.Index(e.Text, "<pre"); {
	case len(fence) >= 3 && !strings.Contains(info, fence):
		e.Line++
		if words := strings.FieldsFunc(strings.ToLower(info), func(r rune) bool { return r < 'a' || r > 'z' }); len(words) > 0 {
			e.Language = words[0]
		}
		body = s.until(e, func(line string) bool {
			line = strings.TrimSpace(line)
			return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
		})
		if e.Closed {
			body = body[:len(body)-1]
		}
		e.Text = dedent(body)
	case pre >= 0 && !strings.Contains(e.Text[:pre], "`") && !strings.HasPrefix(e.Text[pre:], "<pref"):
		body = []string{e.Text[pre:]}
		if e.Closed = strings.Contains(e.Text, "</pre>"); !e.Closed {
			body = append(body, s.until(e, func(line string) bool { return strings.Contains(line, "</pre>") })...)
		}
		e.Text = html.UnescapeString(withoutTags(strings.Join(body, "\n")))
	case e.Text == "{", strings.HasPrefix(e.Text, `{"`), strings.HasPrefix(e.Text, `{ "`),
		strings.HasPrefix(e.Text, `"`) && strings.HasSuffix(e.Text, "{"):
		depth := 0
		balanced := func(line string) bool {
			depth += strings.Count(line, "{") - strings.Count(line, "}")
			return depth <= 0
		}
		if !balanced(e.Text) {
			e.Text += "\n" + strings.Join(s.until(e, balanced), "\n")
		}
	default:
		return false
	}
	e.Kind, s.continues = Code, false
	return true
}

// until takes lines up to and including the one that ends the block.
func (s *scanner) until(e *Element, ends func(string) bool) []string {
	var body []string
	for s.next < len(s.lines) && !e.Closed {
		line := s.lines[s.next]
		s.next++
		if e.Quoted {
			line, _ = unquote(line)
		}
		body, e.Closed = append(body, line), ends(line)
	}
	return body
}

func dedent(lines []string) string {
	margin := -1
	for _, line := range lines {
		if content := strings.TrimLeft(line, " \t"); content != "" && (margin < 0 || len(line)-len(content) < margin) {
			margin = len(line) - len(content)
		}
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line[min(max(margin, 0), len(line)):])
		out.WriteByte('\n')
	}
	return out.String()
}
