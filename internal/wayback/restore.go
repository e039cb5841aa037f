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
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// restorableAfter is how far RDS's latest restorable time trails the present.
const restorableAfter = 5 * time.Minute

// restore builds the database that is to take production's names, while production is serving.
func (r runner) restore(ctx context.Context, _ *api.Step) (bool, error) {
	j, b := r.job, r.record
	if err := r.Refresh(ctx, j); err != nil {
		return false, err
	}
	setups, _ := oldSetups(b, j.Database)
	all := true
	for i := range b.Revert.Back {
		back := &b.Revert.Back[i]
		at := slices.IndexFunc(setups, func(s database.Setup) bool { return restoreOf(s.Node, b.Revert.Restore.Point) == back.From })
		if at < 0 || len(setups) != len(b.Revert.Back) {
			j.Findings.Add(api.Block(api.PlanMoved, j.Database.ID, "The instances of "+j.Database.ID+" have changed since the plan was made.", "Revert again, which keeps the restore."))
			return false, nil
		}
		done, err := r.restoreNode(ctx, setups[at], back)
		// The rest wait for the primary, and for a cluster's first instance, which becomes its writer.
		if all = all && done; err != nil || !done && (i == 0 || i == 1 && setups[at].Part == database.InCluster) {
			return false, err
		}
	}
	if !all {
		return false, nil
	}
	return true, r.Store.SaveWayBack(ctx, b)
}

// restoreNode takes one cluster or instance on. Once that is ready on the old version, its resource id goes into the rename.
func (r runner) restoreNode(ctx context.Context, s database.Setup, back *run.Rename) (bool, error) {
	name := back.From.ID
	made, err := r.RDS.Node(ctx, back.From)
	if err != nil && rds.Classify(err) == rds.NotFound {
		return false, r.create(ctx, s, name)
	} else if err != nil {
		return false, err
	}
	r.state.Inherit(createdRestore(s, back.From))
	switch {
	case made.Stuck():
		return false, r.restoreFailed(ctx, s, strings.Contains(made.Status, "restore"), fmt.Sprintf("%s is %s", name, made.Status), "Read its events in the RDS console, delete it, and revert again.")
	case !made.Ready() || len(made.Queued) > 0:
		r.job.Waiting = name + " is " + made.Status
		return false, nil
	case made.Version != s.Version || made.PendingVersion != "":
		return false, r.restoreFailed(ctx, s, true, fmt.Sprintf("RDS has restored %s on %s, and it must be on %s", name, cmp.Or(made.PendingVersion, made.Version), s.Version), "Delete it. "+runbook)
	}
	if back.ResourceID = made.ResourceID; s.Kind == database.KindCluster || s.Part == database.InCluster {
		return true, nil
	}
	return r.RDS.CompleteRestore(ctx, s, made)
}

func (r runner) create(ctx context.Context, s database.Setup, name string) error {
	b := r.record
	sub, _ := b.Revert.Restore.Isolated.For(s.Parameters())
	if ready, err := r.IsolatingGroup(ctx, r.state, sub); !ready {
		r.job.Waiting = "AWS advises five minutes before a new cluster group is used"
		return err
	}
	s.ParameterGroup = sub.Group().Name
	var err error
	switch point := b.Revert.Restore.Point; {
	case s.Part != database.FromBackup:
		err = r.RDS.AddToRestore(ctx, s, name, b.Revert.Back[0].From.ID)
	case point.Snapshot == "" && r.Now().Sub(point.At) < restorableAfter:
		r.job.Waiting = "the automated backups do not reach " + moment(point.At) + " yet"
		return nil
	default:
		if err := r.Store.SaveWayBack(ctx, b); err != nil { // a later run finds the restore by the point
			return err
		}
		err = r.RDS.Restore(ctx, s, name, point)
	}
	if err == nil {
		r.job.Waiting = "RDS is creating " + name
		r.state.NoteCreated(createdRestore(s, database.Ref{Kind: s.Kind, Region: s.Region, ID: name}))
	} else if !workflow.MayClear(err) && rds.Classify(err) == rds.Refused && rds.FromRDS(err) {
		ofPoint := slices.Contains([]string{"InvalidRestoreFault", "PointInTimeRestoreNotEnabled", "InvalidParameterValue", "InvalidParameterCombination"}, rds.Code(err))
		return r.restoreFailed(ctx, s, ofPoint, fmt.Sprintf("RDS refused to create %s: %s", name, rds.Explain(err)), "Clear that cause, and revert again.")
	}
	return err
}

// restoreFailed ends the run. Whether RDS restores to a time before an upgrade, and on which version,
// shows only by trying. If it does not, the next plan offers the snapshot, whose moment needs its own consent.
func (r runner) restoreFailed(ctx context.Context, s database.Setup, ofPoint bool, why, fix string) error {
	b := r.record
	if restore := &b.Revert.Restore; ofPoint && s.Part == database.FromBackup && restore.Point.Snapshot == "" && b.Snapshot != "" {
		restore.SnapshotsOnly, fix = true, "Delete the restore, if there is one, and revert again. The next plan goes back to a snapshot, which is earlier."
		if err := r.Store.SaveWayBack(ctx, b); err != nil {
			return err
		}
	}
	r.job.Findings.Add(api.Block(api.RevertFailed, b.Before.ID, why+". Production is as it was.", fix))
	return nil
}

// endIsolation gives the restore its real groups, once the upgraded database has lost the names. It
// reports whether they await only a reboot, which each instance's rename brings.
func (r runner) endIsolation(ctx context.Context) (bool, error) {
	j, revert, all := r.job, r.record.Revert, true
	for i, group := range revert.Restore.Groups {
		back := revert.Back[i]
		m, err := r.RDS.Node(ctx, back.From)
		if err == nil && m.Kind == database.KindCluster {
			m, err = r.RDS.ReadAgain(ctx, m, true)
		}
		switch key := "attach " + back.ResourceID; {
		case err != nil && rds.Classify(err) == rds.NotFound: // it has its new name
			continue
		case err != nil:
			return false, err
		case m.ParameterGroup == group.Name:
			all = all && m.ParameterStatus != "applying" && !slices.ContainsFunc(m.Instances, func(i database.Instance) bool { return i.ClusterParameterStatus == "applying" })
			continue
		case m.Ready() && r.Now().Sub(j.Acted[key]) >= renameLag:
			if err := r.RDS.Modify(ctx, m.Ref, rds.Change{Groups: map[database.GroupKind]string{group.Kind: group.Name}}); err != nil {
				return false, err
			}
			j.NoteActed(key, r.Now())
		}
		all = false
	}
	if !all {
		j.Waiting = "RDS is giving the restore the groups from before the upgrade"
	}
	return all, nil
}

// applyRealGroups reboots each instance whose rename has not put its groups in effect, and reports whether all have them.
func (r runner) applyRealGroups(ctx context.Context) (bool, error) {
	all := true
	for _, m := range r.job.Database.Members {
		instances := m.Instances
		if m.Kind == database.KindInstance {
			instances = []database.Instance{{Node: m.Node}}
		}
		for _, i := range instances {
			if i.ParameterStatus == "in-sync" && i.ClusterParameterStatus != "" {
				i.ParameterStatus = i.ClusterParameterStatus
			}
			done, err := r.applyGroup(ctx, i.Node)
			if all = all && done; err != nil {
				return false, err
			}
		}
	}
	return all, nil
}

// createdRestore lists a cluster or an instance of the restore, which may have production's deletion protection.
func createdRestore(s database.Setup, ref database.Ref) api.Created {
	which := fmt.Sprintf("db-%s --region %s --db-%[1]s-identifier %[3]s", ref.Kind, plan.ShellWord(ref.Region), ref.ID)
	remove := "aws rds delete-" + which + " --skip-final-snapshot"
	if s.DeletionProtection && s.Part != database.InCluster {
		remove = "aws rds modify-" + which + " --no-deletion-protection && " + remove
	}
	return api.Created{Kind: "restore", Name: ref.ID, Region: ref.Region, Remove: remove}
}
