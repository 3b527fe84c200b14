package plain

import "testing"

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line("日本語 café"), "日本語 café"},
		{Line("a\x1b[2Jb\n\x00"), `a\x1b[2Jb\n\x00`},
		{Line("a\u202eb\u3164\U000e0041\xff"), `a\u202eb\u3164\U000e0041\xff`},
		{Text("a\r\n\tb\rc"), "a\n\tb\\rc"},
		{Short("one\n two three", 8), "one two…"},
		{Command("sh", "-c", "a b", "", "it's", "x\ny"), `sh -c 'a b' '' "it's" "x\ny"`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestJoinersThatSpellAreNotHidden(t *testing.T) {
	for text, hidden := range map[string]bool{
		"👩\u200d💻": false, "👩🏽\u200d🔬": false, "🏳\ufe0f\u200d🌈": false, "می\u200cخواهم": false, "क्\u200dष": false,
		"a\u200db": true, "👩\u200d": true, "\u200d💻": true, "👩\u200d\u200d💻": true, "👩\u200da": true, "👩\u200c💻": true,
	} {
		if HasHidden(text) != hidden {
			t.Errorf("%+q is shown as %s", text, Line(text))
		}
	}
}
