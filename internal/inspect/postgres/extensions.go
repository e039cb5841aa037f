package postgres

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// An extension is one that is installed. Default is the version that this server would install.
type extension struct{ Name, Version, Default string }

func (e extension) outdated() bool { return e.Default != "" && e.Default != e.Version }

func (e extension) object(database, evidence string) diagnose.Object {
	return diagnose.Object{Database: database, Path: []string{e.Name}, Evidence: e.Name + " " + e.Version + evidence}
}

// droppedByRDS holds the version from which RDS refuses a database with the extension.
var droppedByRDS = map[string]catalog.Major{"tsearch2": 1100, "chkpass": 1100, "plrust": 1800}

// mustBeCurrent reports whether RDS may refuse the upgrade until the extension is updated.
func (e extension) mustBeCurrent() bool {
	return strings.HasPrefix(e.Name, "postgis") || strings.HasPrefix(e.Name, "address_standardizer") || e.Name == "pgrouting" || e.Name == "rdkit"
}

func (in *inspection) checkExtensions(ctx context.Context) error {
	extensions, err := query[extension](ctx, in.session, "extensions")
	if err != nil {
		return err
	}
	gone, superseded := in.removed(catalog.Extension), in.removed(catalog.ExtensionVersion)
	for _, e := range extensions {
		switch {
		case in.Crosses(droppedByRDS[e.Name]):
			in.Add(api.Blocker, "unsupported-extensions", e.object(in.database, " must be dropped. "+rdsRule))
		case slices.Contains(gone, e.Name):
			in.Add(api.Warning, "unsupported-extensions", e.object(in.database, " is no part of PostgreSQL "+in.To.String()+"."))
		case e.outdated() && e.mustBeCurrent():
			in.Add(api.Warning, "unsupported-extensions", e.object(in.database, " should be updated to "+e.Default+" first."))
		case e.outdated():
			in.Add(api.Warning, "extensions-need-update", e.object(in.database, " can be updated to "+e.Default+" now."))
		case slices.Contains(superseded, e.Name+" "+e.Version):
			in.Add(api.Warning, "extensions-need-update", e.object(in.database, " can be updated after the upgrade."))
		}
	}
	if slices.ContainsFunc(extensions, func(e extension) bool { return e.Name == "pglogical" }) {
		return in.report(ctx, api.Blocker, "pglogical-nodes", "pglogical_nodes", rdsRule)
	}
	return nil
}

func (in *inspection) checkLibraries(ctx context.Context) error {
	libraries, err := query[struct{ File, Extension string }](ctx, in.session, "libraries")
	gone, bundled := in.removed(catalog.Library), catalog.Postgres.Known(catalog.Library)
	for _, l := range libraries {
		found := diagnose.Object{Database: in.database, Path: []string{l.File}}
		if l.Extension != "" {
			found.Evidence = l.File + " belongs to the extension " + l.Extension + "."
		}
		switch name := strings.TrimSuffix(path.Base(l.File), ".so"); {
		case slices.Contains(gone, name):
			in.Add(api.Blocker, "missing-library", found)
		case !slices.Contains(bundled, name):
			in.Add(api.Warning, "third-party-libraries", found)
		}
	}
	return err
}

// OutdatedExtensions warns of the extensions that have a newer version.
func OutdatedExtensions(ctx context.Context, server *pgx.ConnConfig) (api.Findings, error) {
	var survey diagnose.Survey
	err := eachOutdated(ctx, server, readOnly, &survey, func(s *session, e extension) error {
		survey.Add(api.Warning, "extensions-need-update", e.object(s.database, " can be updated to "+e.Default+"."))
		return nil
	})
	return survey.Findings(), err
}

// UpdateExtensions updates them, each in a transaction of its own. One that fails stops no other.
func UpdateExtensions(ctx context.Context, server *pgx.ConnConfig) (api.Findings, error) {
	var survey diagnose.Survey
	var updated []string
	err := eachOutdated(ctx, server, readWrite, &survey, func(s *session, e extension) error {
		_, err := s.Exec(ctx, "ALTER EXTENSION "+pgx.Identifier{e.Name}.Sanitize()+" UPDATE")
		if reason := refusal(ctx, err); reason != nil {
			survey.Add(api.Warning, "extension-not-updated", e.object(s.database, ": "+reason.Error()))
			return nil //nolint:nilerr // it is a finding now
		} else if err == nil {
			updated = append(updated, fmt.Sprintf("%s %s to %s in %s", e.Name, e.Version, e.Default, s.database))
		}
		return err
	})
	findings := survey.Findings()
	if len(updated) > 0 {
		findings.Add(api.Note("extensions-updated", "", "Extensions were updated.", "", updated...))
	}
	return findings, err
}

func eachOutdated(ctx context.Context, server *pgx.ConnConfig, mode string, survey *diagnose.Survey, do func(*session, extension) error) error {
	databases, err := listDatabases(ctx, server)
	if err != nil {
		return err
	}
	return visit(ctx, server, databases, mode, survey, func(s *session) error {
		extensions, err := query[extension](ctx, s, "extensions")
		for _, e := range extensions {
			if err == nil && e.outdated() {
				err = do(s, e)
			}
		}
		return err
	})
}
