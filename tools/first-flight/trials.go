package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/database"
)

// No run on Aurora shows these, so the flight makes the calls itself. They come last, since they write.
var (
	renameTime    = question{"timing.modify", "How long does the rename of an instance take?", inquiry.rename}
	renameApplies = question{"", "Does a rename put a pending parameter group in effect?", inquiry.renameApplied}
	unnamedGroup  = question{"behaviour.greenGetsDefaults", "Which cluster group does green get when none is named?", inquiry.unnamedGroup}
)

// A renameTrial is the rename of an instance whose group was waiting for a reboot.
type renameTrial struct {
	Seconds     int    `json:"seconds"`
	GroupStatus string `json:"groupStatus"`
}

// settling is how long a status is given to change, since RDS shows what it does late.
const settling = 2 * time.Minute

// settled reports whether the runs have ended well, and so left the cluster to the flight.
func (q inquiry) settled() bool {
	return q.Result.Outcome == api.Upgraded && (q.kind.request.WayBack == nil || q.Revert != nil && q.Revert.Outcome == api.Reverted)
}

// await returns an instance once it is available and fits.
func (q inquiry) await(ctx context.Context, ref database.Ref, fits func(database.Member) bool) (m database.Member, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	err = until(ctx, func() (bool, error) {
		if m, err = q.product.Node(ctx, ref); err != nil && client.Classify(err) == client.NotFound {
			return false, nil
		}
		return m.Status == database.Available && fits(m), err
	})
	return m, err
}

func anyhow(database.Member) bool { return true }

// forgetDeployments deletes the completed deployment, which would stand in the way of a rename or of another.
func (q inquiry) forgetDeployments(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		v, err := q.view(ctx)
		if err != nil || len(v.Deployments) == 0 {
			return true, err
		}
		if err := q.checkOwnership(v); err != nil {
			return false, err
		}
		_, err = q.product.ForgetDeployment(ctx, q.region(), v.Deployments[0].ID)
		return false, err
	})
}

// queueGroup gives an instance a group that waits for a reboot.
func (q inquiry) queueGroup(ctx context.Context, instance database.Ref) error {
	m, err := q.await(ctx, instance, anyhow)
	if err != nil {
		return err
	}
	family, err := q.family(ctx, m.Version)
	if err != nil {
		return err
	}
	group, err := q.createGroup(ctx, database.InstanceParameters, family)
	if err != nil {
		return err
	}
	if err := q.product.Modify(ctx, instance, client.Change{Groups: map[database.GroupKind]string{group.Kind: group.Name}}); err != nil {
		return err
	}
	_, err = q.await(ctx, instance, func(m database.Member) bool {
		return m.ParameterGroup == group.Name && m.ParameterStatus == "pending-reboot"
	})
	return err
}

func (q inquiry) rename(ctx context.Context) (string, error) {
	if !q.settled() {
		return "", errUnseen
	}
	instance := database.Ref{Kind: database.KindInstance, Region: q.region(), ID: *q.instanceName()}
	if err := q.forgetDeployments(ctx); err != nil {
		return "", err
	}
	if err := q.queueGroup(ctx, instance); err != nil {
		return "", err
	}
	renamed, called := instance, time.Now()
	renamed.ID += "-renamed"
	if err := q.product.Rename(ctx, instance, renamed.ID); err != nil {
		return "", err
	}
	if _, err := q.await(ctx, renamed, anyhow); err != nil {
		return "", err
	}
	took := time.Since(called)
	if err := sfn.Pause(ctx, settling); err != nil {
		return "", err
	}
	m, err := q.await(ctx, renamed, anyhow)
	if err == nil {
		q.Rename = &renameTrial{int(took.Seconds()), m.ParameterStatus}
	}
	return about(took), err
}

func (q inquiry) renameApplied(context.Context) (string, error) {
	if q.Rename == nil {
		return "", errors.New("no instance was renamed")
	}
	return yesOrNo(q.Rename.GroupStatus == "in-sync") + ": it is " + q.Rename.GroupStatus, nil
}

func (q inquiry) unnamedGroup(ctx context.Context) (answer string, _ error) {
	if !q.settled() {
		return "", errUnseen
	}
	blue, err := q.product.Node(ctx, database.Ref{Kind: database.KindCluster, Region: q.region(), ID: q.name})
	if err != nil {
		return "", err
	}
	q.say("Building a second green, for which no group is named.")
	if err := q.product.CreateDeployment(context.WithoutCancel(ctx), blue.Ref, q.name, client.Change{}, map[string]string{flightTag: q.name}); err != nil {
		return "", err
	}
	err = until(ctx, func() (bool, error) {
		v, err := q.view(ctx)
		i := slices.IndexFunc(v.Deployments, func(d database.Deployment) bool { return d.Name == q.name && d.Status != "PROVISIONING" })
		if err != nil || i < 0 {
			return false, err
		}
		d := v.Deployments[i]
		switch green, found := v.cluster(idIn(d.Target)); {
		case !found:
			return false, fmt.Errorf("the deployment is %s, without a green: %s", d.Status, d.Details)
		case green.Group == blue.ParameterGroup:
			answer = "blue's: " + green.Group
		default:
			answer = "not blue's: " + green.Group
		}
		return true, nil
	})
	return answer, err
}
