package simulator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator/live"
)

// A following is the real replication from a live blue to its green.
type following struct {
	live.Replication
	// lag is the last that was measured, and nextMeasure when to measure again, in real time.
	lag         float64
	measuring   bool
	nextMeasure time.Time
	// stalled is set once waiting for green has not helped.
	stalled bool
}

// copyBlue gives green a server that follows blue's.
func (r *RDS) copyBlue(d *deployment) *job {
	blue := d.blue().machine
	if blue == nil {
		return nil
	}
	green, parameters := r.host.newMachine(blue.queue), r.parametersOf(d.green())
	d.green().machine, d.following = green, &following{lag: -1}
	return r.work(green, func(ctx context.Context) error {
		err := d.following.Begin(ctx, &blue.Database, &green.Database, parameters, d.logical)
		if err == nil && r.switches.GreenRefusesRetention {
			err = green.BindRetention(ctx)
		}
		return err
	})
}

// failProvisioning ends a deployment whose green could not be copied.
func (r *RDS) failProvisioning(d *deployment, err error) {
	d.replicaTask, d.status = taskFailed, pick(r.switches.ProvisioningFails, provisioningFailed, invalidConfiguration)
	d.details = "Creation of blue/green deployment failed: " + err.Error()
	if errors.Is(err, live.ErrExternalReplication) {
		d.details = "Creation of blue/green deployment failed due to external replication on the blue primary instance"
	}
	r.emit(d.blue(), "failure", d.details)
}

// catchUpLimit is the real time that green has to apply what blue wrote while it was being made.
// After that, its lag tells of the rest.
const catchUpLimit = 2 * time.Minute

func (r *RDS) catchUp(d *deployment) *job {
	if d.following == nil {
		return nil
	}
	r.work(d.green().machine, func(ctx context.Context) error { return d.following.CatchUp(ctx, catchUpLimit) })
	return r.readHealth(d)
}

// measure reads green's health again, if that is due.
func (r *RDS) measure(d *deployment) {
	if f := d.following; f != nil && !f.measuring && time.Now().After(f.nextMeasure) && (d.status == deploymentAvailable || d.status == switchoverFailed) {
		r.readHealth(d)
	}
}

// noticeableLag is in seconds.
const noticeableLag = 10

func (r *RDS) readHealth(d *deployment) *job {
	f, green := d.following, d.green()
	f.measuring = true
	var health live.Health
	var took time.Duration
	read := r.work(green.machine, func(ctx context.Context) (err error) {
		began := time.Now()
		health, err = f.Health(ctx)
		took = time.Since(began)
		return err
	})
	read.then(func() {
		f.lag = pick(read.failure() == nil, health.Lag, -1)
		f.measuring, f.nextMeasure = false, time.Now().Add(100*time.Millisecond+4*took) // a large catalog is slow to read
		if green.replication == replicating || green.replication == "error" {
			green.replication = pick(health.Failed, "error", replicating)
		}
		if health.Degraded {
			r.changeSchema(d.blue())
		}
		// On a busy machine green needs real seconds to catch up, in which simulated days must not pass.
		if !isPostgres(green.engine) && !health.Failed && !f.stalled && (f.lag < 0 || f.lag > noticeableLag) {
			caughtUp := r.work(green.machine, func(ctx context.Context) error { return f.CatchUp(ctx, catchUpLimit) })
			r.await(caughtUp, func() { f.stalled = caughtUp.failure() != nil })
		}
	})
	return read
}

// handOver stops blue's writes, and opens green once it has them all.
func (r *RDS) handOver(d *deployment, timeout time.Duration) *job {
	if d.following == nil {
		return nil
	}
	var at live.Coordinates
	green := d.green().machine
	switched := r.work(green, func(ctx context.Context) (err error) {
		if at, err = d.following.SwitchOver(ctx, timeout); err == nil && r.switches.SwitchoverDropsSlots {
			err = green.DropLogicalSlots(ctx)
		}
		return err
	})
	switched.then(func() {
		d.blue().machine.oldBlue = switched.failure() == nil
		if at.File != "" {
			r.emit(d.green().instances()[0], "notification",
				fmt.Sprintf("Binary log coordinates in green environment after switchover: file %s and position %d", at.File, at.Position))
		}
	})
	return switched
}

// endFollowing does to the servers what deleting their deployment does.
func (r *RDS) endFollowing(d *deployment) *job {
	switch {
	case d.following == nil:
		return nil
	case d.status != switchedOver:
		return r.work(d.green().machine, d.following.End)
	case isAurora(d.blue().engine):
		return r.openOldBlue(d.blue().machine)
	}
	return nil
}
