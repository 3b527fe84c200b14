package advice

import (
	"errors"
	"fmt"
	"testing"
)

func TestEveryStepOfAnErrorIsReworded(t *testing.T) {
	first := fmt.Errorf("a is off; %w", Step{Terminal: "run `mcptray enable a`", Window: "switch it on"})
	second := fmt.Errorf("b: %w; %w", errors.ErrUnsupported, Step{Terminal: "see `mcptray show b`", Window: "see its page"})
	err := fmt.Errorf("two failed: %w", errors.Join(first, second))
	if got, want := InWindow(err), "two failed: a is off; switch it on\nb: unsupported operation; see its page"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
