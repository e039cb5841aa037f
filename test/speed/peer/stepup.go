package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
)

type stepup struct{ program string }

func (stepup) name() string { return "stepup" }

// prepare asks for no snapshot, since Terraform takes none.
func (t stepup) prepare(ctx context.Context, s *site, c contest) (*exec.Cmd, error) {
	request, err := json.Marshal(map[string]any{
		"database": c.database, "targetVersion": c.target, "allowMajor": c.major, "snapshot": false,
	})
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.dir, "request.json")
	return s.command(ctx, t.program, "run", path, "--local", "--yes"), os.WriteFile(path, request, 0o600)
}
