// Package scenarios embeds the simulator scenarios that ship with stepup.
// docs/scenarios.md describes their format.
package scenarios

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

const extension = ".yaml"

//go:embed *.yaml
var files embed.FS

// Names lists the built-in scenarios in alphabetical order.
func Names() []string {
	names, _ := fs.Glob(files, "*"+extension) // Only a malformed pattern fails.
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, extension)
	}
	return names
}

// Read returns the file of a built-in scenario, for simulator.Parse.
func Read(name string) ([]byte, error) {
	data, err := files.ReadFile(name + extension)
	if err != nil {
		return nil, fmt.Errorf("there is no built-in scenario %q: use one of %s", name, strings.Join(Names(), ", "))
	}
	return data, nil
}
