package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
)

// In a switchover no database has blue's name for a moment. The times are those of one report.
const (
	blueRenamedAfter  = 40 * time.Second
	greenRenamedAfter = 53 * time.Second
	switchoverTakes   = 72 * time.Second
)

func (r *RDS) switchOver(req *request) (any, error) {
	d, errDeployment := r.lookUpDeployment(req)
	seconds, errTimeout := req.number("SwitchoverTimeout")
	if err := cmp.Or(errDeployment, errTimeout); err != nil {
		return nil, err
	}
	if req.Has("SwitchoverTimeout") && (seconds < 30 || seconds > 3600) {
		return nil, refuse(codeValue, "SwitchoverTimeout must be between 30 and 3600 seconds.")
	}
	if err := r.checkSwitchover(d); err != nil {
		return nil, err
	}
	d.status, d.details = switchingOver, ""
	r.announce(d, "Switchover started on blue/green deployment.")
	r.switchoversTried++
	timeout := time.Duration(cmp.Or(seconds, 300)) * time.Second
	if r.switchoversTried <= r.scenario.Faults.SwitchoverTimeouts || d.caughtUp.After(r.now.Add(timeout)) {
		r.after(timeout, d.stopWrites())
		r.after(timeout, func() { r.cancelSwitchover(d) })
	} else {
		r.after(max(d.caughtUp.Sub(r.now), 0)+blueRenamedAfter, func() { r.swapNames(d, timeout) })
	}
	return d.reply(), nil
}

func (r *RDS) checkSwitchover(d *deployment) error {
	if d.status != deploymentAvailable && (d.status != switchoverFailed || r.switches.AfterTimeout != failedRetryable) {
		return refuse(codeDeploymentState, "The blue/green deployment %s can't be switched over while its status is %s.", d.id, d.status)
	}
	if d.green().replication == degraded {
		return refuse(codeDeploymentState, "The blue/green deployment %s can't be switched over while its replication is degraded.", d.id)
	}
	for _, p := range d.pairs {
		for _, db := range []*database{p.blue, p.green} {
			if db.status != statusAvailable || db.attempt != nil {
				return refuse(codeDeploymentState, "DB %s %s is not in available state", pick(db.kind == KindCluster, "cluster", "instance"), db.id)
			}
		}
		if len(p.blue.integrations) > 0 {
			return refuse(codeDeploymentState, "Delete the zero-ETL integration %s before the switchover.", p.blue.integrations[0])
		}
	}
	return nil
}

func (r *RDS) cancelSwitchover(d *deployment) {
	r.switchoversUndone++
	d.status = pick(r.switches.AfterTimeout == failedRetryable || r.switches.AfterTimeout == failedForGood, switchoverFailed, deploymentAvailable)
	if d.status == switchoverFailed {
		d.details = "The switchover timed out."
	}
	r.announce(d, "Switchover canceled on blue/green deployment.")
}

// stopWrites cuts clients off from both sides until restore is called.
func (d *deployment) stopWrites() (restore func()) {
	blue, green := d.blue().machine.cutOff(), d.green().machine.cutOff()
	return func() { blue(); green() }
}

// swapNames moves names, and with them endpoints and ARNs, once green has all of blue's writes. Resource ids stay.
func (r *RDS) swapNames(d *deployment, timeout time.Duration) {
	restore := d.stopWrites()
	handedOver := r.handOver(d, timeout)
	r.await(handedOver, func() {
		if err := handedOver.failure(); err != nil {
			restore()
			r.cancelSwitchover(d)
			r.announce(d, "The switchover was canceled because "+err.Error()+".")
			return
		}
		names := mapped(d.pairs, func(p *pair) string { return p.blue.id })
		r.renameBlue(d)
		r.after(greenRenamedAfter-blueRenamedAfter, func() {
			r.renameGreen(d, names)
			restore()
		})
		r.after(switchoverTakes-blueRenamedAfter, func() {
			d.status = switchedOver
			r.announce(d, "Switchover completed on blue/green deployment.")
		})
	})
}

func (r *RDS) renameBlue(d *deployment) {
	suffix := r.oldSuffix(d)
	for _, p := range d.pairs {
		p.blue.id += suffix
		r.hold(p.blue, statusRenaming, switchoverTakes-blueRenamedAfter)
	}
	if g := d.blueGlobal; g != nil {
		d.greenGlobal.id, g.id = g.id, g.id+suffix
	}
}

func (r *RDS) renameGreen(d *deployment, names []string) {
	d.green().unfollow()
	for i, p := range d.pairs {
		p.green.id, p.green.greenIn, p.green.promoted = names[i], nil, true
		if !r.switches.GreenKeepsTags {
			clear(p.green.tags)
		}
		maps.Copy(p.green.tags, p.blue.tags)
		r.hold(p.green, statusRenaming, switchoverTakes-greenRenamedAfter+time.Duration(r.switches.RenamingLingers))
	}
}

// oldSuffix is the first of -old1, -old2 and so on that is free for all of blue.
func (r *RDS) oldSuffix(d *deployment) string {
	for n := 1; ; n++ {
		suffix := "-old" + strconv.Itoa(n)
		if !slices.ContainsFunc(d.pairs, func(p *pair) bool { return r.find(p.blue.kind, p.blue.region, p.blue.id+suffix) != nil }) {
			return suffix
		}
	}
}

// changeSchema is DDL on blue, which logical replication cannot carry.
func (r *RDS) changeSchema(db *database) {
	if d := r.deploymentOf(db); d != nil && d.logical && d.status == deploymentAvailable {
		if d.green().replication = degraded; r.switches.DegradedStaysAvailable {
			return
		}
		d.status = invalidConfiguration
		d.details = "Replication degraded: data definition language (DDL) changes aren't supported. Delete and recreate the deployment."
	}
}
