package handlers

import (
	"context"
	"errors"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Sweep does what is left to do between runs, and returns a line for each thing that it did or found.
func Sweep(ctx context.Context, w *workflow.Workflow) (news []string, err error) {
	if w.SQL != nil {
		news, err = wayback.Sweep(ctx, w)
	}
	if slices.Contains(w.Policy.Off, api.FeatureRehearsal) {
		return news, err
	}
	removed, failure := rehearsal.Sweep(ctx, w)
	for _, name := range removed {
		news = append(news, "Removed "+name)
	}
	return news, errors.Join(err, failure)
}
