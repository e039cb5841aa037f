package plan

import (
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A draft is a plan under examination. Each check is a method that adds its findings.
type draft struct {
	Facts
	Plan
	findings api.Findings
}

// Make returns the plan and every finding that the facts reveal, gravest first.
func Make(f Facts) (Plan, api.Findings) {
	d := draft{Facts: f}
	route, findings := Route(f)
	d.Plan = route
	d.findings.Add(findings...)

	d.planGroups()
	d.planSteps()
	d.ID = fingerprint(d.Facts, d.Plan).String()

	d.checkAhead()
	d.checkStranded()
	if len(d.Steps) > 0 || findings.Blocked() {
		d.findings.Add(Readiness(f.Database, d.Plan)...)
		d.checkPlanID()
	}
	if len(d.Hops) > 0 {
		checks := []func(){d.checkStrategy, d.checkReplicas, d.checkGlobal, d.checkLogicalReplication, d.checkIntegrations}
		if d.blueGreen() {
			checks = []func(){d.checkBlueGreenExclusions, d.checkBlueGreenPrerequisites}
		}
		d.checkConsent()
		for _, check := range append(checks, d.checkClasses, d.checkCapacity, d.checkStorage, d.checkQuotas, d.checkMaintenance, d.checkBackups, d.checkSupport, d.checkInside) {
			check()
		}
	}
	d.findings.Sort()
	return d.Plan, d.findings
}

func (d *draft) planSteps() {
	d.Steps = settingsSteps(d.Database, 0, d.Owed)
	// The groups of every hop are carried up front, so that none can stop the route halfway.
	for _, hop := range d.Hops {
		d.Steps = append(d.Steps, carrySteps(d.Database, hop)...)
	}
	if len(d.Hops) > 0 && d.Request.WantsSnapshot() {
		primary := d.Database.Primary()
		d.Steps = append(d.Steps, api.Step{
			Hop: 1, Action: api.TakeSnapshot, Member: primary.Ref, Status: api.StepPlanned,
			Summary: "Take a snapshot of " + primary.ID,
		})
	}
	if len(d.Hops) > 0 && d.blueGreen() {
		d.Steps = append(d.Steps, d.blueGreenSteps()...)
	} else {
		d.planHops()
	}
	d.Steps = slices.Concat(d.rehearsalSteps(), d.Steps, d.analyzeSteps())
}

func (d *draft) planHops() {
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

func (d *draft) firstMajor() (Hop, bool) {
	i := slices.IndexFunc(d.Hops, func(h Hop) bool { return h.Major })
	if i < 0 {
		return Hop{}, false
	}
	return d.Hops[i], true
}
