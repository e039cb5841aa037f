// Package isolation decides how a database that holds production's data is kept from doing
// production's work: its subscriptions, its replication from outside, and its scheduled jobs.
// It is pure. Workflow.MakeSubstitute creates the groups that it plans.
package isolation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Group is a parameter group as far as it is known. Rules is nil if they could not be read.
type Group struct {
	Engine, Version string
	Settings        plan.Settings
	Rules           plan.FamilyRules
	// Secondary marks the group of an Aurora instance, which counts only for what it sets itself.
	Secondary bool
}

// A Rule returns the values that stop some work, and names the work that no value can stop.
type Rule func(Group) (overrides []plan.Override, unstoppable []string)

const (
	preload    = "shared_preload_libraries"
	cronSwitch = "cron.launch_active_jobs"
	workers    = "max_logical_replication_workers"
	scheduler  = "event_scheduler"
)

// Everything stops all the work that a parameter can, from the server's first start.
func Everything(g Group) ([]plan.Override, []string) {
	s := stopper{Group: g}
	switch {
	case version.IsPostgres(g.Engine):
		if version.Compare(g.Version, "10") >= 0 {
			s.set("subscriptions", workers, "0", g.value(workers))
		}
		s.unloadCron()
		// pg_upgrade fails on these extensions unless their libraries are loaded.
		for _, library := range []string{"pglogical", "pgactive"} {
			if slices.Contains(g.libraries(), library) {
				s.unstoppable = append(s.unstoppable, library)
			}
		}
	case version.IsMySQL(g.Engine):
		s.stopEvents()
	default:
		s.unstoppable = []string{"scheduled jobs and replication"}
	}
	return s.overrides, s.unstoppable
}

// Jobs stops pg_cron and events and leaves replication alone. It prefers a parameter that can be
// set back without a reboot.
func Jobs(g Group) ([]plan.Override, []string) {
	s := stopper{Group: g}
	switch {
	case version.IsMySQL(g.Engine):
		s.stopEvents()
	case !slices.Contains(g.libraries(), "pg_cron"):
	case !g.Rules[cronSwitch].Modifiable:
		s.unloadCron()
	case !isOff(g.value(cronSwitch)):
		s.Secondary = false // it loads pg_cron itself, whatever its cluster does
		s.set("pg_cron jobs", cronSwitch, "0", "1")
	}
	return s.overrides, s.unstoppable
}

type stopper struct {
	Group
	overrides   []plan.Override
	unstoppable []string
}

func (s *stopper) set(work, name, value, was string) {
	rule := s.Rules[name]
	switch _, own := s.Settings.Find(name); {
	case s.Secondary && !own, s.value(name) == value:
	case s.Rules != nil && !rule.Modifiable:
		s.unstoppable = append(s.unstoppable, work)
	default:
		s.overrides = append(s.overrides, plan.Override{Name: name, Value: value, Was: was, Static: name != scheduler && !rule.Dynamic})
	}
}

func (s *stopper) unloadCron() {
	if loaded := s.libraries(); slices.Contains(loaded, "pg_cron") {
		rest := slices.DeleteFunc(slices.Clone(loaded), func(library string) bool { return library == "pg_cron" })
		// RDS takes no empty value, and loads pg_stat_statements by default.
		s.set("pg_cron jobs", preload, cmp.Or(strings.Join(rest, ","), "pg_stat_statements"), strings.Join(loaded, ","))
	}
}

func (s *stopper) stopEvents() {
	unset := "OFF"
	if s.Engine != "mariadb" && version.Compare(s.Version, "8.0") >= 0 {
		unset = "ON"
	}
	if value := cmp.Or(s.value(scheduler), unset); !isOff(value) {
		s.set("events", scheduler, "OFF", value)
	}
}

func (g Group) value(name string) string {
	if s, own := g.Settings.Find(name); own || g.Secondary {
		return s.Value
	}
	return g.Rules[name].Default
}

func (g Group) libraries() []string {
	return strings.FieldsFunc(g.value(preload), func(r rune) bool { return strings.ContainsRune(`, '"`, r) })
}

func isOff(value string) bool {
	return slices.Contains([]string{"0", "off", "false", "disabled"}, strings.ToLower(value))
}
