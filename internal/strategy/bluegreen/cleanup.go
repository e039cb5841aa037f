package bluegreen

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// discard removes a green that is no longer wanted, and reports whether the run is done with it.
func (w deployer) discard(ctx context.Context) bool {
	g := w.state.Green
	g.AbandonedAt = cmp.Or(g.AbandonedAt, w.Now())
	err := w.remove(ctx)
	if err == nil {
		return true
	}
	w.blue.Waiting = "removing green: " + rds.Explain(err)
	if workflow.MayClear(err) && w.Now().Sub(g.AbandonedAt) < run.RemovalPatience {
		return false
	}
	g.Unremovable = rds.Explain(err)
	return true
}

// remove deletes the run's deployment with its green, unless that has become production.
func (w deployer) remove(ctx context.Context) error {
	d, err := w.find(ctx)
	if w.note(d); err == nil && !gone(d) && !d.Switched() {
		err = w.delete(ctx, d)
	}
	if err == nil {
		w.state.ForgetCreated(w.state.Green.Deployment)
	}
	return err
}

// errProtected stands between lifting green's deletion protection and reading that it is lifted.
var errProtected = fmt.Errorf("green has blue's deletion protection, and lifting it %w", workflow.ErrUnderWay)

func (w deployer) delete(ctx context.Context, d database.Deployment) error {
	green, err := w.readGreen(ctx, d)
	if err != nil && rds.Classify(err) != rds.NotFound {
		return err
	}
	protected := protectedGreen(w.blue.Database, green)
	for _, ref := range protected {
		if err := w.RDS.Unprotect(ctx, ref); err != nil {
			return err
		}
	}
	if err = w.RDS.DeleteDeployment(ctx, d.Region, d.ID); err != nil && len(protected) > 0 && rds.Classify(err) == rds.Refused {
		return errProtected
	}
	return err
}
