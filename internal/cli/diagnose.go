package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
)

func (a *app) diagnose() *cobra.Command {
	var subject api.Request
	command := &cobra.Command{
		Use:   "diagnose [PATH...]",
		Short: "Explain a failed upgrade from its logs",
		Long: "Explains a failed upgrade from log files, folders of them, or - for standard input.\n" +
			"With --database it fetches the last attempt from RDS instead, whoever started it.\n" +
			"It exits 0 without a blocker, and 1 with one.",
		Example: "  stepup diagnose pg_upgrade_precheck.log\n  stepup diagnose --database orders",
	}
	command.Flags().StringVar(&subject.Database, "database", "", "identifier or ARN of the database whose last attempt to fetch")
	command.Flags().StringVar(&subject.Region, "region", "", "the database's region (default: yours)")
	var timeScale float64
	addTimeScaleFlag(command, &timeScale)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		var findings api.Findings
		switch {
		case command.Flags().Changed("database") == (len(paths) > 0):
			return usage("give either log files or --database, as in 'stepup diagnose pg_upgrade_precheck.log'")
		case len(paths) > 0:
			findings, err = a.diagnoseFiles(paths)
		default:
			findings, err = diagnoseDatabase(command.Context(), subject, timeScale)
		}
		if err != nil {
			return err
		}
		return out.finishFindings(findings, "Nothing here shows a failed upgrade.", exitFailed)
	}
	return command
}

func diagnoseDatabase(ctx context.Context, subject api.Request, timeScale float64) (api.Findings, error) {
	subject.TargetVersion = "latest-minor" // only the name and the region are of use here
	subject, err := subject.Checked()
	if err != nil {
		return nil, usage("%w", err)
	}
	account, err := connect(ctx, subject.Subject("").Region, timeScale)
	if err != nil {
		return nil, err
	}
	findings, identified, err := account.workflow.DiagnoseDatabase(ctx, subject.Subject(account.config.Region))
	if err != nil {
		return nil, unreachable(ctx, err)
	} else if !identified {
		return nil, usage("%s\n%s", findings[0].Summary, strings.Replace(findings[0].Fix, "the request's region field", "--region", 1))
	}
	return findings, nil
}

// diagnoseFiles reads all the files as one attempt's. One that is no log is passed over with a
// note, unless none is.
func (a *app) diagnoseFiles(paths []string) (api.Findings, error) {
	var diagnosis diagnose.Diagnosis
	var declined []error
	read := 0
	for _, path := range paths {
		files, err := filesUnder(path)
		if err != nil {
			return nil, usage("cannot read %s: %w", path, err)
		}
		for _, file := range files {
			switch err := a.readLog(&diagnosis, file); {
			case err == nil:
				read++
			case diagnose.Declined(err):
				declined = append(declined, err)
			default:
				return nil, usage("%w", err)
			}
		}
		if len(files) == 0 {
			declined = append(declined, fmt.Errorf("%s: the folder holds no files", path))
		}
	}
	if read == 0 {
		return nil, usage("%w\nGive the logs of the failed upgrade, from Logs & events in the RDS console, or use --database", errors.Join(declined...))
	}
	for _, err := range declined {
		a.err.Line("Passed over " + err.Error())
	}
	return diagnosis.Findings(), nil
}

func (a *app) readLog(diagnosis *diagnose.Diagnosis, path string) error {
	file, err := a.open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return diagnosis.ReadLog(nameOf(path), file)
}

// filesUnder returns the files in a folder, or the path itself if it is not one.
func filesUnder(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening it says what is wrong
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, err error) error {
		name = filepath.Join(path, name)
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			files = append(files, name)
		}
		return err
	})
	return files, err
}
