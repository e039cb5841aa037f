package simulator

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/datafile"
)

// Parse reads a scenario in JSON or YAML, and checks that it can be built.
func Parse(data []byte) (Scenario, error) {
	var s Scenario
	if err := datafile.Decode(data, &s); err != nil {
		return Scenario{}, err
	}
	if s.FormatVersion == 0 {
		return Scenario{}, fmt.Errorf("the scenario has no format version: add \"formatVersion: %d\"", FormatVersion)
	}
	if _, err := New(s, func() time.Time { return s.Date }); err != nil {
		return Scenario{}, err
	}
	return s, nil
}

// problems collects a scenario's mistakes, so that all are reported at once.
type problems []error

func (p *problems) add(format string, args ...any) { *p = append(*p, fmt.Errorf(format, args...)) }

// oneOf allows an empty value, which stands for the default.
func (p *problems) oneOf(field, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		p.add("%s cannot be %q: use one of %s", field, value, strings.Join(allowed, ", "))
	}
}

func (p *problems) features(field string, features []Feature) {
	for _, feature := range features {
		p.oneOf(field, string(feature), string(FeatureGlobal), string(FeatureParallelQuery), string(FeatureBabelfish),
			string(FeatureLimitless), string(FeatureWriteForwarding), string(FeatureIntegrations), string(FeatureDataAPI))
	}
}

// check finds the mistakes that show without building the databases.
func (s *Scenario) check() error {
	var p problems
	if s.FormatVersion != 0 && s.FormatVersion != FormatVersion {
		p.add("the scenario has format version %d, and this build reads %d: use a build that matches", s.FormatVersion, FormatVersion)
	}
	for i, v := range s.Catalogue.Versions {
		field := fmt.Sprintf("catalogue.versions[%d]", i)
		if v.Engine == "" || v.Version == "" {
			p.add("%s is incomplete: give both engine and version", field)
		}
		p.oneOf(field+".status", v.Status, Available, Deprecated, Vanished)
		p.features(field+".lacks", v.Lacks)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Quotas)) {
		p.oneOf("a quota's name", name, mapped(quotas, func(q quota) string { return q.name })...)
	}

	b := s.Behaviour
	p.oneOf("behaviour.throttlingCode", b.ThrottlingCode, "Throttling", "ThrottlingException")
	p.oneOf("behaviour.deprecatedTargets", b.DeprecatedTargets, "with-include-all", always, never)
	p.oneOf("behaviour.globalMinor", b.GlobalMinor, "managed", refused2024, refused2025, refused2026)
	p.oneOf("behaviour.mysqlGlobalMinors", b.MySQLGlobalMinors, "same-series", allMinors, noMinors)
	p.oneOf("behaviour.crossRegionReplicas", b.CrossRegionReplicas, terminated, upgraded, refused)
	p.oneOf("behaviour.afterTimeout", b.AfterTimeout, statusAvailable, failedRetryable, failedForGood)

	known := slices.Concat(slices.Sorted(maps.Keys(actions)), slices.Sorted(maps.Keys(cloudWatchActions)))
	for i, f := range s.Faults.Calls {
		field := fmt.Sprintf("faults.calls[%d]", i)
		if f.Kind == "" {
			p.add("%s has no kind: add one, such as %s", field, Throttle)
		}
		p.oneOf(field+".kind", string(f.Kind), string(Throttle), string(ServerError), string(AccessDenied),
			string(Refuse), string(LostReply), string(StaleRead))
		p.oneOf(field+".action", f.Action, known...)
	}
	for i, f := range s.Faults.Upgrades {
		p.oneOf(fmt.Sprintf("faults.upgrades[%d].outcome", i), string(f.Outcome),
			string(RolledBack), string(NeverStarted), string(ReplicaBroken), string(Running), string(Succeeded))
		p.oneOf(fmt.Sprintf("faults.upgrades[%d].only", i), f.Only, OnlyOriginal, OnlyCopies)
	}
	for i, h := range s.Happenings {
		p.oneOf(fmt.Sprintf("happenings[%d].onCall", i), h.OnCall, known...)
	}
	p.oneOf("expect.outcome", s.Expect.Outcome, "unchanged", "planned", upgraded, "unfinished", "cancelled", "failed", refused)
	return errors.Join(p...)
}
