package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"

	"github.com/stepup-rds/stepup/internal/simulator"
)

//go:embed main.tf.tmpl
var configurationText string

var configuration = template.Must(template.New("main.tf").Parse(configurationText))

type terraform struct{ program, plugins string }

func (terraform) name() string { return "Terraform" }

// prepare leaves Terraform as its user would have it: initialised, with a state that matches RDS, so
// that the version is the only change to apply.
func (t terraform) prepare(ctx context.Context, s *site, c contest) (*exec.Cmd, error) {
	databases := s.rds.Databases()
	if err := cmp.Or(writeConfiguration(s, c, databases), writeState(s, c, databases)); err != nil {
		return nil, err
	}
	initialise := s.command(ctx, t.program, "init", "-no-color", "-input=false", "-plugin-dir", t.plugins)
	if output, err := initialise.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("terraform init: %w\n%s", err, output)
	}
	return s.command(ctx, t.program, "apply", "-no-color", "-input=false", "-auto-approve", "-var", "engine_version="+c.target), nil
}

func writeConfiguration(s *site, c contest, databases []simulator.DatabaseState) error {
	var capacity *simulator.Capacity
	if len(c.scenario.Clusters) > 0 {
		capacity = c.scenario.Clusters[0].ServerlessV2
	}
	var text bytes.Buffer
	err := configuration.Execute(&text, map[string]any{
		"Endpoint": s.server.URL, "Databases": databases, "Major": c.major, "Capacity": capacity,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, "main.tf"), text.Bytes(), 0o600)
}

// writeState records the databases as if Terraform had created them; a refresh fills in the rest. An
// import would not do: it leaves out the arguments that RDS does not report, and setting those
// afterwards sends modifications of its own.
func writeState(s *site, c contest, databases []simulator.DatabaseState) error {
	type object = map[string]any
	var resources []object
	for _, db := range databases {
		kind, schema := "aws_rds_cluster_instance", 0
		attributes := object{"id": db.ID, "region": cmp.Or(db.Region, s.region), "engine_version": db.Version}
		switch db.Kind {
		case simulator.KindGlobalCluster:
			kind = "aws_rds_global_cluster"
		case simulator.KindCluster:
			kind, schema = "aws_rds_cluster", 1
			attributes["apply_immediately"], attributes["allow_major_version_upgrade"] = true, c.major
			attributes["skip_final_snapshot"], attributes["delete_automated_backups"] = true, true
			attributes["enable_global_write_forwarding"], attributes["enable_local_write_forwarding"] = false, false
		default:
			attributes["apply_immediately"], attributes["force_destroy"] = true, false
		}
		resources = append(resources, object{
			"mode": "managed", "type": kind, "name": db.ID, "provider": `provider["hashicorp/aws"]`,
			"instances": []object{{"schema_version": schema, "attributes": attributes}},
		})
	}
	state, err := json.Marshal(object{"version": 4, "serial": 1, "lineage": c.name, "resources": resources})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, "terraform.tfstate"), state, 0o600)
}
