package wayback

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// RDS keeps an old blue Aurora cluster read-only until its deployment is deleted, and an instance
// until it has rebooted with a parameter that says otherwise. The rename is that reboot.

// readyOldBlue does what it can of that before the outage.
func (r runner) readyOldBlue(ctx context.Context, _ *api.Step) (bool, error) {
	b := r.record
	if gone, err := r.RDS.ForgetDeployment(ctx, b.Before.Region, b.Deployment); !gone {
		r.job.Waiting = "RDS is deleting the completed deployment, and none of its databases"
		return false, err
	}
	old, err := r.RDS.Read(ctx, b.Revert.Back[0].From)
	if err != nil {
		return false, err
	}
	if r.job.Findings.Add(obstacles(r.job.Database, old)...); r.job.Findings.Blocked() {
		return true, nil
	}
	if _, what, busy := old.BusyWith(old.Members); busy {
		return false, fmt.Errorf("%w to finish: %s", errNotYet, what)
	}
	primary := old.Primary()
	if primary.Kind == database.KindCluster || strings.HasSuffix(primary.ParameterGroup, writableSuffix) {
		return true, nil
	}
	group, err := r.makeWritableGroup(ctx, primary)
	if err != nil {
		return false, err
	}
	r.job.Waiting = "RDS is attaching " + group.Name + " to " + primary.ID
	return false, r.RDS.Modify(ctx, primary.Ref, rds.Change{Groups: map[database.GroupKind]string{group.Kind: group.Name}})
}

const writableSuffix = "-writable"

// makeWritableGroup copies an instance's group, which may be a default or be shared with replicas, and lifts read-only in the copy.
func (r runner) makeWritableGroup(ctx context.Context, m database.Member) (database.Group, error) {
	source := m.Parameters()
	group := source
	group.Name = plan.Prefix + plan.Slug(source.Name, 60) + "-" + plan.Digest(6, m.ResourceID) + writableSuffix
	described, err := r.RDS.Group(ctx, source)
	if err != nil {
		return group, err
	}
	settings, err := r.RDS.Settings(ctx, source)
	if err != nil {
		return group, err
	}
	lifted := plan.Setting{Name: "read_only", Value: "0"}
	if version.IsPostgres(m.Engine) {
		lifted.Name = "default_transaction_read_only"
	}
	settings = append(slices.DeleteFunc(settings, func(s plan.Setting) bool { return s.Name == lifted.Name }), lifted)
	_, err = r.RDS.CreateGroup(ctx, group, m.Engine, described.Family, fmt.Sprintf("Carried by stepup from %.150s", source.Name), r.state.Tags())
	if err != nil && rds.Classify(err) != rds.Exists {
		return group, err
	}
	r.state.NoteCreated(plan.CreatedGroup(group))
	return group, r.RDS.FillGroup(ctx, group, settings, false)
}

// applyGroup reboots an instance whose rename has not put its group in effect, and reports whether it is.
func (r runner) applyGroup(ctx context.Context, m database.Node) (bool, error) {
	key := "reboot " + m.ResourceID
	switch rebooted, sent := r.job.Acted[key]; {
	case m.Kind == database.KindCluster || m.ParameterStatus == "in-sync":
		return true, nil
	case m.ParameterStatus != "pending-reboot", sent && r.Now().Sub(rebooted) < run.StartLag:
		return false, fmt.Errorf("%w to put %s in effect", errNotYet, m.ParameterGroup)
	}
	err := r.RDS.Reboot(ctx, m.Ref)
	if err == nil {
		r.job.NoteActed(key, r.Now())
	}
	return false, err
}
