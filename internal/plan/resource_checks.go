package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// These thresholds are cautious guesses: AWS publishes none. They only ever warn.
const (
	lowCapacityACU = 2
	lowFreeShare   = 0.10
	supportNotice  = 180 * 24 * time.Hour
)

func (d *Draft) checkClasses() {
	for _, step := range d.Steps {
		if offered, read := d.Classes[Place{step.Member.Region, step.To}]; read && len(offered) == 0 {
			d.Findings.Add(api.Warn(api.CheckSkipped, d.Database.ID,
				fmt.Sprintf("Could not check the instance classes of %s in %s: RDS lists none.", step.To, step.Member.Region),
				"Check in the RDS console that the version runs on your instance classes."))
		}
	}
	for _, m := range d.Database.Members {
		for _, n := range m.Nodes() {
			if n.Class == "" {
				continue
			}
			for _, hop := range d.Hops {
				offered := d.Classes[Place{m.Region, hop.To}]
				if m.At(hop.To) || Stranded(d.Database, m) || len(offered) == 0 || slices.Contains(offered, n.Class) {
					continue
				}
				d.Findings.Add(api.Block(api.ClassUnsupported, n.ID,
					fmt.Sprintf("%s is a %s, which %s %s does not run on in %s.", n.ID, n.Class, d.Database.Engine, hop.To, m.Region),
					d.classFix(m, n.Class), n.ID))
				break
			}
		}
	}
}

// classFix suggests classes that serve from the live version to the target, those of the same size first.
func (d *Draft) classFix(m database.Member, class string) string {
	var usable []string
	for _, v := range append([]string{m.Lowest()}, Versions(d.Hops)...) {
		offered := d.Classes[Place{m.Region, v}]
		switch {
		case len(offered) == 0:
		case usable == nil:
			usable = slices.Clone(offered)
		default:
			usable = slices.DeleteFunc(usable, func(c string) bool { return !slices.Contains(offered, c) })
		}
	}
	if len(usable) == 0 {
		return "No one class runs every version on the route. Upgrade one hop at a time, and change the class in between."
	}
	size := class[strings.LastIndexByte(class, '.')+1:]
	rank := func(c string) int {
		if i := slices.Index([]string{size, "medium", "large"}, c[strings.LastIndexByte(c, '.')+1:]); i >= 0 {
			return i
		}
		return 3
	}
	slices.SortStableFunc(usable, func(a, b string) int { return rank(a) - rank(b) })
	return "First move it to a class that runs every version on the route, such as " + strings.Join(usable[:min(len(usable), 8)], ", ") + "."
}

// Versions returns the version that each hop ends on.
func Versions(hops []Hop) []string {
	versions := make([]string, len(hops))
	for i, hop := range hops {
		versions[i] = hop.To
	}
	return versions
}

func (d *Draft) checkCapacity() {
	for _, m := range d.Database.Members {
		serverless := slices.ContainsFunc(m.Instances, func(i database.Instance) bool { return i.Class == "db.serverless" })
		if acu := m.Traits.MaxCapacity; serverless && acu > 0 && acu <= lowCapacityACU {
			d.Findings.Add(api.Warn(api.LowCapacity, m.ID,
				fmt.Sprintf("%s can scale to only %g ACU, and upgrades have hung for lack of capacity.", m.ID, acu),
				"Raise its maximum capacity for the upgrade."))
		}
	}
}

func (d *Draft) checkStorage() {
	for _, m := range d.Database.Members {
		if free, read := d.FreeGiB[m.ARN]; read && free < lowFreeShare*float64(m.Traits.StorageGiB) {
			d.Findings.Add(api.Warn(api.LowStorage, m.ID,
				fmt.Sprintf("%s has %.1f GiB free of %d. An upgrade that runs out of storage rolls back, hours into the outage.", m.ID, free, m.Traits.StorageGiB),
				"Give it more storage first."))
		}
	}
}

func (d *Draft) checkMaintenance() {
	for _, action := range d.Maintenance {
		summary := fmt.Sprintf("RDS has maintenance pending for %s: %s", action.Resource, action.Action)
		if action.Description != "" {
			summary += " (" + strings.TrimSuffix(action.Description, ".") + ")"
		}
		if !action.Due.IsZero() {
			summary += ", due " + action.Due.UTC().Format(time.DateOnly)
		}
		d.Findings.Add(api.Warn(api.PendingMaintenance, action.Resource, summary+".",
			"Apply it first: pending maintenance has made upgrades roll back, and an immediate change can trigger it.", action.Action))
	}
}

func (d *Draft) checkBackups() {
	if primary := d.Database.Primary(); !version.IsAurora(d.Database.Engine) && primary.Traits.BackupDays == 0 {
		summary := "Automated backups are off, so RDS takes no snapshot of its own around the upgrade"
		if !d.Request.WantsSnapshot() {
			summary += ", and the request asks for none: there would be no way back"
		}
		d.Findings.Add(api.Warn(api.BackupsOff, primary.ID, summary+".", "Set a backup retention period above 0."))
	}
}

func (d *Draft) checkSupport() {
	db := d.Database
	if release, listed := d.Catalogues[db.Primary().Region][d.From]; listed && !release.Available {
		d.Findings.Add(api.Note(api.SourceDeprecated, db.ID,
			fmt.Sprintf("%s is deprecated. It can still be upgraded, but a snapshot of it may be restored only on a later version.", d.From),
			"Do not count on returning to exactly this version."))
	}
	if d.SupportEnds.IsZero() || d.SupportEnds.Sub(d.Now) > supportNotice {
		return
	}
	verb := "ends"
	if d.SupportEnds.Before(d.Now) {
		verb = "ended"
	}
	d.Findings.Add(api.Warn(api.EndOfSupport, db.ID,
		fmt.Sprintf("Standard support for %s %s %s on %s.", db.Engine, version.Major(db.Engine, d.To), verb, d.SupportEnds.UTC().Format(time.DateOnly)),
		"Choose a later major version: after that date RDS charges for Extended Support, or upgrades the database itself."))
}
