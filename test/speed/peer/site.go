package main

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
)

// A site is where one run takes place: an empty folder, and a simulated RDS on loopback. That is the
// handler which `stepup simulate` serves, kept in this process so that its record can be read.
type site struct {
	dir    string
	region string
	rds    *simulator.RDS
	server *httptest.Server
}

// openSite calls onChange whenever RDS is asked to modify something.
func openSite(scenario simulator.Scenario, onChange func()) (*site, error) {
	rds, err := simulator.New(scenario, time.Now)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "peer")
	if err != nil {
		return nil, err
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rds.ServeHTTP(w, r)
		if calls := rds.Calls(); strings.HasPrefix(calls[len(calls)-1].Action, "Modify") {
			onChange()
		}
	}))
	return &site{dir: dir, region: cmp.Or(scenario.Region, "us-east-1"), rds: rds, server: server}, nil
}

func (s *site) close() {
	s.server.Close()
	_ = os.RemoveAll(s.dir)
}

// command inherits nothing of the caller's environment: every service is at the simulator's address.
func (s *site) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = s.dir
	command.Env = []string{
		"HOME=" + s.dir, "TMPDIR=" + s.dir, "CHECKPOINT_DISABLE=1",
		"AWS_ENDPOINT_URL=" + s.server.URL, "AWS_REGION=" + s.region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	// An interrupt lets Terraform stop its provider, which a kill would leave running.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 5 * time.Minute
	return command
}
