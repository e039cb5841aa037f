package simulator

import (
	"slices"
	"strings"
	"time"
)

// The statuses of a blue/green deployment, and of its tasks.
const (
	provisioning         = "PROVISIONING"
	provisioningFailed   = "PROVISIONING_FAILED"
	deploymentAvailable  = "AVAILABLE"
	invalidConfiguration = "INVALID_CONFIGURATION"
	switchingOver        = "SWITCHOVER_IN_PROGRESS"
	switchedOver         = "SWITCHOVER_COMPLETED"
	switchoverFailed     = "SWITCHOVER_FAILED"
	deploymentDeleting   = "DELETING"

	taskPending, taskRunning, taskDone, taskFailed = "PENDING", "IN_PROGRESS", "COMPLETED", "FAILED"

	codeDeploymentState = "InvalidBlueGreenDeploymentStateFault"
)

// A deployment is a blue/green deployment.
type deployment struct {
	id, name, region string
	status, details  string
	created          time.Time
	tags             map[string]string
	// pairs has the source first, and each cluster before its instances.
	pairs []*pair
	// blueGlobal and greenGlobal are set for a global database.
	blueGlobal, greenGlobal *global
	// to is nil if green stays on blue's version.
	to                    *engineVersion
	clusterGroup, dbGroup string
	// logical is replication that crosses PostgreSQL majors.
	logical bool
	// replicaTask and upgradeTask are statuses.
	replicaTask, upgradeTask string
	// caughtUp is when green's lag reaches zero.
	caughtUp time.Time
	// following is set once a live blue has a green.
	following *following
}

// A pair is a database and its counterpart, which at first does not exist.
type pair struct{ blue, green *database }

func (d *deployment) blue() *database  { return d.pairs[0].blue }
func (d *deployment) green() *database { return d.pairs[0].green }
func (d *deployment) arn() string      { return arn(d.region, "deployment", d.id) }

func (d *deployment) greens() []*database {
	return without(mapped(d.pairs, func(p *pair) *database { return p.green }), nil)
}

func (d *deployment) counterpart(blue *database) *database {
	if p := first(d.pairs, func(p *pair) bool { return p.blue == blue }); p != nil {
		return p.green
	}
	return nil
}

// deploymentOf returns the deployment, not yet switched over, that db is part of.
func (r *RDS) deploymentOf(db *database) *deployment {
	return first(r.deployments, func(d *deployment) bool {
		return d.status != switchedOver && slices.ContainsFunc(d.pairs, func(p *pair) bool { return p.blue == db || p.green == db })
	})
}

func (r *RDS) lookUpDeployment(req *request) (*deployment, error) {
	if err := req.require("BlueGreenDeploymentIdentifier"); err != nil {
		return nil, err
	}
	id := req.Get("BlueGreenDeploymentIdentifier")
	if d := first(r.deployments, func(d *deployment) bool { return d.region == req.region && strings.EqualFold(d.id, id) }); d != nil {
		return d, nil
	}
	return nil, refuse("BlueGreenDeploymentNotFoundFault", "BlueGreenDeployment %s not found.", id)
}

type deploymentXML struct {
	BlueGreenDeploymentIdentifier, BlueGreenDeploymentName string
	Source, Status, CreateTime                             string
	Target, StatusDetails                                  string    `xml:",omitempty"`
	Members                                                []pairXML `xml:"SwitchoverDetails>member"`
	Tasks                                                  []taskXML `xml:"Tasks>member"`
	Tags                                                   []tagXML  `xml:"TagList>Tag"`
}

type pairXML struct {
	SourceMember, Status string
	TargetMember         string `xml:",omitempty"`
}

type taskXML struct{ Name, Status string }

func (d *deployment) xml() deploymentXML {
	out := deploymentXML{
		BlueGreenDeploymentIdentifier: d.id, BlueGreenDeploymentName: d.name, Status: d.status, StatusDetails: d.details,
		CreateTime: timestamp(d.created), Tags: tagsXML(d.tags), Tasks: []taskXML{{"CREATING_READ_REPLICA_OF_SOURCE", d.replicaTask}},
	}
	if d.to != nil {
		out.Tasks = append(out.Tasks, taskXML{"DB_ENGINE_VERSION_UPGRADE", d.upgradeTask})
	}
	status := pick(d.status == invalidConfiguration || d.status == provisioningFailed, provisioning, d.status)
	if d.blueGlobal != nil {
		member := pairXML{SourceMember: d.blueGlobal.arn(), Status: status}
		if d.greenGlobal != nil {
			member.TargetMember = d.greenGlobal.arn()
		}
		out.Members = append(out.Members, member)
	}
	for _, p := range d.pairs {
		member := pairXML{SourceMember: p.blue.arn(), Status: pick(p.blue.doomed, "MISSING_SOURCE", status)}
		if p.green != nil {
			member.TargetMember = p.green.arn()
			member.Status = pick(p.green.doomed && d.status != deploymentDeleting, "MISSING_TARGET", member.Status)
		}
		out.Members = append(out.Members, member)
	}
	out.Source, out.Target = out.Members[0].SourceMember, out.Members[0].TargetMember
	return out
}

func (d *deployment) reply() any { return struct{ BlueGreenDeployment deploymentXML }{d.xml()} }

func (r *RDS) describeDeployments(req *request) (any, error) {
	filter, err := req.filters("blue-green-deployment-identifier", "blue-green-deployment-name", "source", "target")
	if err != nil {
		return nil, err
	}
	found := where(r.deployments, func(d *deployment) bool { return d.region == req.region })
	if req.namesOneResource() {
		d, err := r.lookUpDeployment(req)
		if err != nil {
			return nil, err
		}
		found = []*deployment{d}
	}
	rows, marker, err := page(r, req, where(mapped(found, (*deployment).xml), func(d deploymentXML) bool {
		return filter.pass("blue-green-deployment-identifier", d.BlueGreenDeploymentIdentifier) &&
			filter.pass("blue-green-deployment-name", d.BlueGreenDeploymentName) && filter.pass("source", d.Source) && filter.pass("target", d.Target)
	}), usualPageLimit)
	return struct {
		Marker      string          `xml:",omitempty"`
		Deployments []deploymentXML `xml:"BlueGreenDeployments>member"`
	}{marker, rows}, err
}

// deleteDeployment leaves green as a database of its own, unless asked to delete it.
func (r *RDS) deleteDeployment(req *request) (any, error) {
	d, err := r.lookUpDeployment(req)
	if err != nil {
		return nil, err
	}
	withGreen := req.flag("DeleteTarget")
	protected := first(d.greens(), func(db *database) bool { return db.protected })
	switch {
	case d.status == switchingOver || d.status == deploymentDeleting, d.status == provisioning && r.switches.CreatingUndeletable:
		return nil, refuse(codeDeploymentState, "The blue/green deployment %s can't be deleted while its status is %s.", d.id, d.status)
	case withGreen && d.status == switchedOver:
		return nil, refuse(codeDeploymentState, "DeleteTarget can't be specified when the status of the blue/green deployment is %s.", d.status)
	case withGreen && protected != nil:
		return nil, deletionProtected(protected)
	}
	released := r.endFollowing(d)
	d.status = deploymentDeleting
	r.deletions = append(r.deletions, Deletion{Time: r.now, Action: req.action, Kind: KindDeployment, ID: d.id, Region: d.region, CreatedBy: createDeploymentAction})
	takes := time.Minute
	if withGreen {
		takes += r.deleteTime()
		r.globals = without(r.globals, d.greenGlobal)
		for _, db := range where(d.greens(), func(db *database) bool { return db.cluster == nil }) {
			db.global = nil
			r.destroyWithMembers(db, req.action)
		}
	}
	r.afterJob(takes, released, func() { r.deployments = without(r.deployments, d) })
	return d.reply(), nil
}
