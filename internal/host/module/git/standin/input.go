package standin

import (
	"context"
	"encoding/json"
	"io"

	"muster/internal/host/module"
)

// The inputs of a call that the controller serves.
const (
	// OffersInput is asked a question that the module and its action agree on, and answers with offers in JSON.
	// None means that the host is to fetch for itself.
	OffersInput = "repositories"
	// PackInput is asked for a digest. A background job cannot ask, and has an input named after each digest.
	PackInput = "pack"
)

// Ask returns the controller's offers.
func Ask(ctx context.Context, h *module.Host, question string) (offers []Offer, err error) {
	var answer io.ReadCloser
	if question == "" {
		answer, err = h.Open(ctx, OffersInput)
	} else {
		answer, err = h.Ask(ctx, OffersInput, question)
	}
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&offers)
	return offers, err
}

// FromController returns the Open of Options for a call with those inputs.
func FromController(h *module.Host) func(context.Context, string) (io.ReadCloser, error) {
	return func(ctx context.Context, digest string) (io.ReadCloser, error) {
		if h.HasInput(digest) {
			return h.Open(ctx, digest)
		}
		return h.Ask(ctx, PackInput, digest)
	}
}
