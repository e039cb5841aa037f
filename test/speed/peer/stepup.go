package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stepup-rds/stepup/internal/api"
)

type stepup struct{ program string }

func (stepup) name() string { return "stepup" }

// prepare asks for no snapshot, since Terraform takes none.
func (t stepup) prepare(ctx context.Context, s *site, c contest) (*exec.Cmd, error) {
	request, err := json.Marshal(api.Request{Database: c.database, TargetVersion: c.target, AllowMajor: c.major, Snapshot: new(false), Strategy: c.strategy})
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.dir, "request.json")
	return s.command(ctx, t.program, "run", path, "--local", "--yes"), os.WriteFile(path, request, 0o600)
}
