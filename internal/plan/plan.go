package plan

import (
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A Draft is a plan under examination. Each check adds its findings.
type Draft struct {
	Facts
	Plan
	Findings api.Findings
	// Duplicated lists the clusters and instances of which the upgrade needs a second one for a while.
	Duplicated []database.Node
	// DuplicatesMayExist is set if an earlier run may have made them, so that they already count against the quota.
	DuplicatesMayExist bool
}

// A Strategy plans the way along a route. It is asked only if there is a hop to take.
type Strategy interface {
	// AddSteps adds its steps to those that carry the groups and take the snapshot.
	AddSteps(d *Draft)
	// Check adds what stands in its way.
	Check(d *Draft)
}

// Make returns the plan and every finding that the facts reveal, gravest first.
func Make(f Facts, strategy Strategy) (Plan, api.Findings) {
	d := Draft{Facts: f}
	route, findings := Route(f)
	d.Plan = route
	d.Findings.Add(findings...)
	d.planGroups()
	d.AddOwedSteps()
	if len(d.Hops) > 0 {
		d.AddCarrySteps()
		d.addSnapshotStep()
		strategy.AddSteps(&d)
	}
	d.Steps = append(d.Steps, d.analyzeSteps()...)
	d.ID = fingerprint(d.Facts, d.Plan).String()

	d.checkProduction()
	d.checkAhead()
	d.checkStranded()
	if len(d.Steps) > 0 || findings.Blocked() {
		d.Findings.Add(Readiness(f.Database, d.Plan)...)
		d.checkPlanID()
	}
	if len(d.Hops) > 0 {
		d.checkConsent()
		strategy.Check(&d)
		for _, check := range []func(){d.checkClasses, d.checkCapacity, d.checkStorage, d.checkQuotas, d.checkMaintenance, d.checkBackups, d.checkSupport, d.checkInside} {
			check()
		}
	}
	d.Findings.Sort()
	return d.Plan, d.Findings
}

// AddOwedSteps adds the steps that put the owed groups in effect.
func (d *Draft) AddOwedSteps() { d.Steps = append(d.Steps, settingsSteps(d.Database, 0, d.Owed)...) }

// AddCarrySteps has the groups of every hop carried up front, so that none can stop the route halfway.
func (d *Draft) AddCarrySteps() {
	for _, hop := range d.Hops {
		d.Steps = append(d.Steps, carrySteps(d.Database, hop)...)
	}
}

func (d *Draft) addSnapshotStep() {
	if primary := d.Database.Primary(); d.Request.WantsSnapshot() {
		d.Steps = append(d.Steps, api.Step{Hop: 1, Action: api.TakeSnapshot, Member: primary.Ref, Status: api.StepPlanned, Summary: "Take a snapshot of " + primary.ID})
	}
}

// AddUpgradeSteps adds the steps that take each member along the route in place.
func (d *Draft) AddUpgradeSteps() {
	for i, hop := range d.Hops {
		d.Steps = slices.Concat(d.Steps, upgradeSteps(d.Facts, d.Hops, i+1), settingsSteps(d.Database, i+1, hop.Groups))
	}
}

func carrySteps(db database.Database, hop Hop) []api.Step {
	var steps []api.Step
	for _, m := range db.Members {
		var sources []string
		for _, a := range hop.Groups {
			if a.Member == m.ARN && a.Source != "" && !slices.Contains(sources, a.Source) {
				sources = append(sources, a.Source)
			}
		}
		if len(sources) > 0 {
			steps = append(steps, api.Step{
				Hop: 1, Action: api.CarryGroups, Member: m.Ref, Status: api.StepPlanned,
				Summary: "Carry " + strings.Join(sources, ", ") + " to " + hop.Family,
			})
		}
	}
	return steps
}

func settingsSteps(db database.Database, number int, groups []database.Attachment) []api.Step {
	var steps []api.Step
	for _, m := range db.Members {
		if slices.ContainsFunc(groups, func(a database.Attachment) bool { return a.Member == m.ARN }) {
			steps = append(steps, api.Step{
				Hop: number, Action: api.RestoreSettings, Member: m.Ref, Outage: true, Status: api.StepPlanned,
				Summary: "Put the groups of " + m.ID + " in effect, with a reboot where RDS needs one",
			})
		}
	}
	return steps
}
