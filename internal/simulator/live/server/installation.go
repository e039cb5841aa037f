// Package server runs real PostgreSQL and MySQL servers, and their real upgrades. Each server
// lives in a temporary folder, and listens on a socket there and on a loopback port.
package server

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// An Engine is a database engine, by the name of its conda-forge package.
type Engine string

// The engines.
const (
	PostgreSQL Engine = "postgresql"
	MySQL      Engine = "mysql"
)

// An Installation is the programs of one major version of an engine.
type Installation struct {
	Engine Engine
	// Major is written as the engine writes it: 9.6, 17, 8.4.
	Major string
	Dir   string
}

// Find looks in a folder for postgresql-13/bin or mysql-8.0/bin, or for 13/bin as Debian has it.
// If the installation is missing, the error has the command that installs it.
func Find(dir string, engine Engine, major string) (Installation, error) {
	name := string(engine) + "-" + major
	if dir == "" {
		return Installation{}, fmt.Errorf("no folder of database servers was given: install %s with 'micromamba create -y -c conda-forge -p engines/%s %s=%s', and add --engines engines",
			Installation{engine, major, ""}, name, engine, major)
	}
	dir, err := filepath.Abs(dir) // the servers run in folders of their own
	if err != nil {
		return Installation{}, err
	}
	for _, folder := range []string{name, major} {
		i := Installation{engine, major, filepath.Join(dir, folder)}
		if _, err := os.Stat(i.serverProgram()); err == nil {
			return i, nil
		}
	}
	return Installation{}, fmt.Errorf("%s is not installed in %s: install it with 'micromamba create -y -c conda-forge -p %s %s=%s'",
		Installation{engine, major, ""}, dir, filepath.Join(dir, name), engine, major)
}

func (i Installation) String() string {
	if i.Engine == MySQL {
		return "MySQL " + i.Major
	}
	return "PostgreSQL " + i.Major
}

// Compare orders installations by their major versions.
func (i Installation) Compare(other Installation) int { return cmp.Compare(i.number(), other.number()) }

// AtLeast reports whether this is the given major version or a later one.
func (i Installation) AtLeast(major float64) bool { return i.number() >= major }

func (i Installation) number() float64 {
	n, _ := strconv.ParseFloat(i.Major, 64) // no major has two digits after its point
	return n
}

// Program returns the path of one of the installation's programs.
func (i Installation) Program(name string) string { return filepath.Join(i.Dir, "bin", name) }

func (i Installation) serverProgram() string {
	if i.Engine == MySQL {
		return i.Program("mysqld")
	}
	return i.Program("postgres")
}
