//go:build unix

// Generate writes package catalog's data into the current folder, from every server that
// servertest finds.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
	"github.com/stepup-rds/stepup/test/servertest"
)

// An item is something that a version has.
type item struct {
	Kind catalog.Kind
	Name string
}

// A reader returns what a version has. It is also given what earlier ones had, to try those that a
// server accepts without listing them.
type reader func(ctx context.Context, i server.Installation, earlier []item) ([]item, error)

var workspace *server.Workspace

func main() {
	ctx := context.Background()
	var err error
	if workspace, err = server.NewWorkspace(); err != nil {
		log.Fatal(err)
	}
	err = errors.Join(
		write(ctx, "postgres.tsv", servertest.Postgres(), catalog.NewestPostgres, readPostgres),
		write(ctx, "mysql.tsv", servertest.MySQL(), catalog.NewestMySQL, mysqlReader(ctx)),
	)
	workspace.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func write(ctx context.Context, path string, versions []server.Installation, newest catalog.Major, read reader) error {
	if len(versions) == 0 || versions[len(versions)-1].Major != newest.String() {
		return fmt.Errorf("%s: the newest server in %s must be %s", path, servertest.Variable, newest)
	}
	var all []item
	lastSeen := map[item]int{}
	for n, version := range versions {
		items, err := read(ctx, version, all)
		if err != nil {
			return fmt.Errorf("%s: %w", version.Dir, err)
		}
		for _, it := range items {
			if _, known := lastSeen[it]; !known {
				all = append(all, it)
			}
			lastSeen[it] = n
		}
	}
	var lines []string
	for it, n := range lastSeen {
		if n+1 < len(versions) {
			lines = append(lines, fmt.Sprintf("%s\t%s\t%s\n", it.Kind, it.Name, versions[n+1].Major))
		} else if it.Kind == catalog.Library {
			lines = append(lines, fmt.Sprintf("%s\t%s\t-\n", it.Kind, it.Name))
		}
	}
	slices.Sort(lines)
	return os.WriteFile(path, []byte("# Written by `make catalogs`. Do not edit.\n"+strings.Join(lines, "")), 0o644)
}
