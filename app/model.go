package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/auth/advice"
	"mcptray/discovery/model"
)

// askModel adds a language model's reading of a file to its proposals. The same content is asked about once.
func (a adding) askModel(ctx context.Context, id string) (control.Review, error) {
	if a.settings.Get().ModelURL == "" {
		return control.Review{}, fmt.Errorf("no language model is set; %w", advice.Step{
			Terminal: "run `mcptray settings set model-url URL` and `mcptray settings set model NAME`",
			Window:   "name one under Settings, Services",
		})
	}
	s, err := a.current(id)
	if err != nil {
		return control.Review{}, err
	}
	asked := s.Offer
	if asked == nil || asked.Digest == "" || asked.FallbackID != "" {
		return control.Review{}, fmt.Errorf("a model can only be asked about a readable file that describes one server, which that of %s is not", id)
	}
	if !a.book.HasAnswer(asked) {
		if err := a.consult(ctx, asked); err != nil {
			return control.Review{}, err
		}
	}
	if s, err = a.book.Get(id); err != nil || s.Offer == nil || s.Offer.Digest != asked.Digest {
		return control.Review{}, errors.New("the file changed while the model read it; ask again")
	}
	return decisions(a).review(ctx, control.Choice{ID: id, Proposal: len(s.Offer.Proposals)})
}

func (a adding) consult(ctx context.Context, offer *approval.Offer) (err error) {
	chosen := a.settings.Get()
	client := model.Client{BaseURL: chosen.ModelURL, Model: chosen.Model, HTTP: &http.Client{Transport: a.network}}
	if chosen.HasModelKey {
		if client.Key, err = a.settings.ModelKey(ctx); err != nil {
			return fmt.Errorf("the model's key cannot be read: %w", err)
		}
	}
	data, err := contentOf(offer)
	if err != nil {
		return err
	}
	control.Report(ctx, control.Progress{Text: "Asking the language model"})
	read, err := client.Ask(ctx, filepath.Base(offer.Path), data)
	if err != nil {
		return err
	}
	return a.book.AddAnswer(offer, read)
}
