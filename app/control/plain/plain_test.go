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
