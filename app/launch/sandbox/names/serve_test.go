package names

import (
	"bytes"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"mcptray/app/launch/sandbox"
)

func FuzzOnlyAnAllowedQuestionIsPassedOn(f *testing.F) {
	for _, name := range []string{"api.test.", "API.test.", "secret.api.test.", "_db._tcp.api.test."} {
		question := dnsmessage.Question{Name: dnsmessage.MustNewName(name), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
		extra := dnsmessage.Resource{
			Header: dnsmessage.ResourceHeader{Name: question.Name}, Body: &dnsmessage.TXTResource{TXT: []string{"secret"}},
		}
		query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}, Additionals: []dnsmessage.Resource{extra}}).Pack()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query []byte) {
		book := NewBook(sandbox.Network{Limited: true, Hosts: []string{"api.test"}}, func(string) {})
		_, _ = book.answer(query, settings{}, func(sent []byte) ([]byte, error) {
			if !bytes.Contains(bytes.ToLower(sent), []byte("\x03api\x04test\x00")) || bytes.Contains(sent, []byte("secret")) {
				t.Fatalf("passed on %q", sent)
			}
			return sent, nil
		})
	})
}
