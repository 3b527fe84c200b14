package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pieces hands out its text in reads of the given sizes.
type pieces struct {
	text  []byte
	sizes []int
	reads int
}

func (p *pieces) Read(into []byte) (int, error) {
	if len(p.text) == 0 {
		return 0, io.EOF
	}
	p.reads++
	n := copy(into, p.text[:min(len(p.text), p.sizes[p.reads%len(p.sizes)])])
	p.text = p.text[n:]
	return n, nil
}

// The peer reads nothing until all is written, so nothing that waits may lie in a buffer that the reader reuses.
func TestMessagesPassInOrderHoweverTheyAreCut(t *testing.T) {
	size := rapid.OneOf(rapid.IntRange(1, 100), rapid.IntRange(largePiece-100, largePiece+100), rapid.IntRange(1, 300_000))
	rapid.Check(t, func(t *rapid.T) {
		var want []byte
		for n, length := range rapid.SliceOfN(size, 1, 12).Draw(t, "lengths") {
			want = fmt.Appendf(want, `{"jsonrpc":"2.0","id":%d,"result":{"text":"%s"}}`+"\n", n, strings.Repeat(string(rune('a'+n)), length))
		}
		out, in, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer out.Close()
		var dst io.Writer = in
		if rapid.Bool().Draw(t, "blocking") {
			dst = struct{ io.Writer }{in}
		}
		w, rebuilt := NewWriter(dst), rapid.Bool().Draw(t, "rebuilt")
		src := &pieces{text: want[:len(want)-1], sizes: append(rapid.SliceOfN(size, 0, 5).Draw(t, "reads"), 5000)}
		readErr := NewReader(src).Messages(func(m *Message) {
			if rebuilt {
				m = NewResult(m.ID, m.Body)
			}
			f := m.Frame()
			defer f.Free()
			f.AddString("\n")
			err = errors.Join(err, m.Fault, w.Write(f))
		})
		go func() {
			w.Flush(context.Background())
			w.Stop()
			_ = in.Close()
		}()
		if got, _ := io.ReadAll(out); !bytes.Equal(got, want) || err != nil || readErr != nil {
			t.Fatalf("%d bytes became %d others: %v, %v", len(want), len(got), err, readErr)
		}
	})
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, min(len(p), 1<<20))), nil
}

func TestAnOversizedLineIsRefusedWithItsID(t *testing.T) {
	for _, ends := range [][2]string{{`{"id":5,"result":"`, `"}`}, {`{"result":"`, `","id":5}`}} {
		src := io.MultiReader(strings.NewReader(ends[0]), io.LimitReader(endless('x'), MaxMessage+1<<20),
			strings.NewReader(ends[1]+"\n"+`{"jsonrpc":"2.0","id":6,"result":{}}`))
		var got string
		err := NewReader(src).Messages(func(m *Message) { got += fmt.Sprintf("%s %v;", m.ID, m.Fault) })
		if want := "5 " + ErrTooLarge.Error() + ";6 <nil>;"; got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestTheBacklogIsBounded(t *testing.T) {
	out, in := io.Pipe()
	w, piece := NewWriter(in), make([]byte, 1<<20)
	var err error
	accepted := -1
	for ; err == nil; accepted++ {
		f := NewFrame()
		f.Add(piece)
		err = w.Write(f)
		f.Free()
	}
	if !errors.Is(err, ErrBacklog) || accepted != MaxBacklog>>20+1 {
		t.Errorf("%d MiB were taken before %v", accepted, err)
	}
	_ = out.Close()
	w.Flush(t.Context())
}
