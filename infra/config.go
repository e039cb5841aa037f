package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
)

const (
	configVariable = "STEPUP_CONFIG"
	defaultConfig  = "stepup.yaml"
	formatVersion  = 1
)

// A config is what a team chooses about its stack. The zero value is a working one.
type config struct {
	FormatVersion int           `json:"formatVersion"`
	Require       requiredGates `json:"require"`
	Schedules     []schedule    `json:"schedules"`
	Subscribers   []subscriber  `json:"subscribers"`
	Features      features      `json:"features"`
	GitHub        *github       `json:"github"`
	// Roles are those, in other accounts, that a request's roleArn may name.
	Roles []string `json:"roles"`
	// OptionRoleARNs are the IAM roles that options name, such as SQL Server's for native backups.
	OptionRoleARNs []string `json:"optionRoleArns"`
}

// requiredGates are the gates without which the stack refuses a request.
type requiredGates struct {
	Window   bool `json:"window"`
	Approval bool `json:"approval"`
	Alarms   bool `json:"alarms"`
}

// policy always requires the tag, because the roles do.
func (c config) policy() api.Policy {
	return api.Policy{RequireTag: true, RequireWindow: c.Require.Window, RequireApproval: c.Require.Approval, RequireAlarms: c.Require.Alarms, Off: c.Features.off()}
}

// loadConfig reads the named file, or else the default one if it exists.
func loadConfig(named string) (config, error) {
	path := cmp.Or(named, defaultConfig)
	data, err := os.ReadFile(path)
	switch {
	case named == "" && errors.Is(err, fs.ErrNotExist):
		return config{}, nil
	case err != nil:
		return config{}, fmt.Errorf("%w: set %s to the path of a file like examples/stepup.yaml, or unset it", err, configVariable)
	}
	c, err := parseConfig(data)
	if err != nil {
		return config{}, fmt.Errorf("%s is not a valid configuration:\n%w", path, err)
	}
	return c, nil
}

// parseConfig returns a configuration, or everything that is wrong with it.
func parseConfig(data []byte) (config, error) {
	var c config
	err := datafile.Decode(data, &c)
	if c.FormatVersion > formatVersion { // its new fields are not the mistake
		return c, fmt.Errorf("formatVersion: this release reads %d, not %d: update stepup", formatVersion, c.FormatVersion)
	} else if err != nil {
		return c, err
	}

	root := checker{problems: new([]error)}
	root.require(c.FormatVersion == formatVersion, "formatVersion", "begin the file with formatVersion: %d", formatVersion)
	names, endpoints := map[string]bool{}, map[string]bool{}
	for i := range c.Schedules {
		s, at := &c.Schedules[i], root.item("schedules", i)
		at.require(!names[s.Name], "name", "an earlier schedule is named %q: choose another name", s.Name)
		names[s.Name] = true
		s.check(at, c)
	}
	for i, s := range c.Subscribers {
		field, endpoint := s.address()
		at := root.item("subscribers", i)
		at.require(!endpoints[endpoint], field, "%q is listed twice: keep one entry", endpoint)
		endpoints[endpoint] = true
		s.check(at)
	}
	c.checkRoles(root)
	c.checkRolesAndKeys(root)
	if c.Features.SQL != nil {
		c.Features.SQL.check(root.section("features").section("sql"))
	}
	if c.GitHub != nil {
		c.GitHub.check(root.section("github"))
	}
	return c, errors.Join(*root.problems...)
}

// A checker gathers the problems of one part of the file, each under the path of its field.
type checker struct {
	path     string
	problems *[]error
}

func (c checker) section(name string) checker { return checker{c.path + name + ".", c.problems} }

func (c checker) item(list string, index int) checker {
	return c.section(fmt.Sprintf("%s[%d]", list, index))
}

func (c checker) require(ok bool, field, format string, args ...any) {
	if !ok {
		c.fail(field, format, args...)
	}
}

func (c checker) fail(field, format string, args ...any) {
	*c.problems = append(*c.problems, fmt.Errorf("%s%s: %s", c.path, field, fmt.Sprintf(format, args...)))
}
