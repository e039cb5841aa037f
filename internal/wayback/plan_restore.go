package wayback

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/isolation"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// needsRestore reports whether production is the database that was upgraded in place, with its names still its own.
func needsRestore(b *run.WayBack, production database.Database) bool {
	primary := primaryOf(production)
	return b.Green == nil && b.Revert.Status != run.Renaming && b.Revert.Status != run.Reverted &&
		primary.ResourceID == b.Before.Primary().ResourceID && primary.Version != b.From()
}

// planRestore notes in the record what is to be restored and renamed, unless it returns a blocker.
func planRestore(ctx context.Context, w *workflow.Workflow, b *run.WayBack, production database.Database) (api.Findings, error) {
	id, primary := b.Before.ID, production.Primary()
	refuse := func(why string) (api.Findings, error) {
		return api.Findings{api.Block(api.NothingToRevert, id, why, "Go back by hand. "+runbook)}, nil
	}
	setups, leftOut := oldSetups(b, production)
	switch {
	case production.Kind == database.KindGlobal:
		return refuse(id + " has become a global database, which stepup does not restore.")
	case primary.Kind == database.KindCluster && len(setups) == 1:
		return refuse(id + " is a Multi-AZ DB cluster or has no instance, and stepup restores neither.")
	}
	point, err := choosePoint(ctx, w, b, primary)
	if err != nil {
		return nil, err
	} else if point.At.IsZero() {
		return refuse(fmt.Sprintf("%s has no snapshot from its upgrade on %s, and its automated backups do not reach back to %s.", id, b.From(), moment(b.Since)))
	}
	isolated, unstoppable, err := planIsolation(ctx, w, production, setups)
	switch {
	case err != nil && rds.Classify(err) == rds.NotFound:
		return refuse(fmt.Sprintf("A group that %s had before the upgrade is gone, and a revert needs it created again: %s.", id, rds.Explain(err)))
	case err != nil:
		return nil, err
	case len(unstoppable) > 0:
		return refuse(fmt.Sprintf("A restore of %s would do production's work while production is still serving, since no parameter can stop this on it: %s.", id, strings.Join(unstoppable, "; ")))
	}
	revert, nodes := &b.Revert, asideNames(production)
	revert.Restore.Point, revert.Restore.Isolated, revert.Restore.Groups, revert.Aside, revert.Back = point, isolated, nil, nil, nil
	for _, s := range setups {
		back := run.Rename{From: restoreOf(s.Node, point), To: s.ID}
		if i := slices.IndexFunc(nodes, func(r run.Rename) bool { return r.From == s.Ref }); i >= 0 {
			revert.Aside = append(revert.Aside, nodes[i])
		} else { // a writer that auto scaling added keeps its name
			back.To = plan.Slug(id, 49) + "-writer-" + plan.Digest(4, s.ResourceID)
		}
		revert.Back, revert.Restore.Groups = append(revert.Back, back), append(revert.Restore.Groups, s.Parameters())
	}
	return notRestored(primary, leftOut), nil
}

// notRestored warns of what stays with the upgraded database.
func notRestored(primary database.Member, replicas []string) (findings api.Findings) {
	if len(replicas) > 0 {
		findings.Add(api.Warn(api.WayBackBestEffort, primary.ID,
			"These replicas are not restored, and go on following the upgraded database under their own names: "+strings.Join(replicas, ", ")+".",
			"After the revert: 1. Rename each. 2. Create a replica of the restored database under its name. 3. Delete the renamed one.", replicas...))
	}
	if primary.Traits.ManagedPassword {
		findings.Add(api.Warn(api.WayBackBestEffort, primary.ID,
			"The secret that RDS manages stays with the upgraded database, and the restore has the master password of the moment that it returns to.",
			"After the revert, have RDS manage the master password again, and give its new secret to whatever uses it.", "password"))
	}
	return findings
}

// oldSetups describes production as it is now, with the version and the groups from before the upgrade.
// An instance that has been added since gets the groups of the writer.
func oldSetups(b *run.WayBack, production database.Database) (setups []database.Setup, leftOut []string) {
	setups, leftOut = production.Setups()
	before := b.Before.Nodes()
	writer, _ := b.Before.Primary().LogHost()
	for i, s := range setups {
		was, _ := b.Before.Node(writer.ARN)
		if at := slices.IndexFunc(before, func(n database.Node) bool { return n.ResourceID == s.ResourceID }); at >= 0 {
			was = before[at]
		}
		setups[i].Version, setups[i].ParameterGroup, setups[i].OptionGroup = b.From(), was.ParameterGroup, was.OptionGroup
	}
	return setups, leftOut
}

// restoreOf names a node's restore. The name depends on the point, so that a restore of another is never adopted.
func restoreOf(n database.Node, point plan.RestorePoint) database.Ref {
	return database.Ref{Kind: n.Kind, Region: n.Region, ID: api.RestorePrefix + plan.Slug(n.ID, 36) + "-" + plan.Digest(8, n.ResourceID, point.Snapshot, moment(point.At))}
}

// choosePoint keeps the point of a restore that an earlier run has made, even if its backup has expired since.
func choosePoint(ctx context.Context, w *workflow.Workflow, b *run.WayBack, primary database.Member) (plan.RestorePoint, error) {
	if earlier := b.Revert.Restore; !earlier.Point.At.IsZero() && (earlier.Point.Snapshot != "" || !earlier.SnapshotsOnly) {
		if _, err := w.RDS.Node(ctx, restoreOf(primary.Node, earlier.Point)); err == nil || rds.Classify(err) != rds.NotFound {
			return earlier.Point, err
		}
	}
	snapshots, err := w.RDS.EverySnapshot(ctx, primary.Ref)
	return latestPoint(b, snapshots, primary.Traits.BackupDays, w.Now()), err
}

// latestPoint returns the last moment before the upgrade that can be restored, or the zero point.
func latestPoint(b *run.WayBack, snapshots []plan.Snapshot, backupDays int, now time.Time) (point plan.RestorePoint) {
	since := b.Since.Truncate(time.Second)
	for _, s := range snapshots {
		// An older one of RDS's is from another upgrade, perhaps of another database that had this name.
		byRDS := strings.HasPrefix(strings.TrimPrefix(s.Name, "rds:"), "preupgrade-") && !s.Taken.Before(since.Add(-time.Minute))
		if (byRDS || s.Name == b.Snapshot) && s.Status == database.Available && s.Version == b.From() && s.Taken.After(point.At) {
			point = plan.RestorePoint{Snapshot: s.Name, At: s.Taken}
		}
	}
	retention := time.Duration(min(backupDays, b.BackupDays)) * 24 * time.Hour
	if since.After(point.At) && retention > 0 && now.Sub(since) < retention && !b.Revert.Restore.SnapshotsOnly {
		return plan.RestorePoint{At: since}
	}
	return point
}

// planIsolation reads the old groups, and plans those that the restore has until the names move.
func planIsolation(ctx context.Context, w *workflow.Workflow, production database.Database, setups []database.Setup) (all plan.Substitutes, unstoppable []string, _ error) {
	if primary := production.Primary(); version.IsMySQL(primary.Engine) && (primary.Replication != "" || primary.Traits.PartOf != nil) {
		unstoppable = []string{"replication from an outside server"}
	}
	for _, s := range setups {
		if !database.IsDefaultGroup(s.OptionGroup) {
			if _, err := w.RDS.Groups(ctx, database.Group{Kind: database.Options, Region: s.Region, Name: s.OptionGroup}); err != nil {
				return nil, nil, err
			}
		}
		held := plan.Held{Group: s.Parameters(), Version: s.Version}
		if _, planned := all.For(held.Group); planned {
			continue
		}
		described, err := w.RDS.Group(ctx, held.Group)
		if err != nil {
			return nil, nil, err
		} else if s.Part == database.ReadReplica { // it is made with its source's group
			continue
		}
		rules, errRules := w.RDS.GroupRules(ctx, held.Group)
		held.Family = described.Family
		if held.Settings, err = w.RDS.Settings(ctx, held.Group); err != nil || errRules != nil {
			return nil, nil, cmp.Or(err, errRules)
		}
		sub, left := isolation.Substitute(production, held, rules, isolation.Everything, "isolated")
		all, unstoppable = append(all, sub), append(unstoppable, left...)
	}
	slices.Sort(unstoppable)
	return all, slices.Compact(unstoppable), nil
}

func restoreSummary(b *run.WayBack) string {
	point, from := b.Revert.Restore.Point, "its automated backups"
	if point.Snapshot != "" {
		from = "the snapshot " + point.Snapshot
	}
	return fmt.Sprintf("Restore %s as it was at %s from %s, with the same settings and readers, as %s", b.Before.ID, moment(point.At), from, b.Revert.Back[0].From.ID)
}
