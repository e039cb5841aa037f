package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const createDeploymentAction = "CreateBlueGreenDeployment"

// firstLogical is the first minor of each PostgreSQL major that green can follow logically.
var firstLogical = map[string]string{"11": "11.21", "12": "12.16", "13": "13.12", "14": "14.9", "15": "15.4", "16": "16.1"}

func (r *RDS) createDeployment(req *request) (any, error) {
	name := req.Get("BlueGreenDeploymentName")
	tags, err := req.tags()
	if err = cmp.Or(err, req.require("Source"), checkIdentifier("BlueGreenDeploymentName", name, 60)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.deployments, func(d *deployment) bool { return d.region == req.region && strings.EqualFold(d.name, name) }) {
		return nil, refuse("BlueGreenDeploymentAlreadyExistsFault", "A Blue Green Deployment with the name '%s' already exists", name)
	}
	d := &deployment{
		name: name, region: req.region, status: provisioning, created: r.now, tags: tags,
		clusterGroup: req.Get("TargetDBClusterParameterGroupName"), dbGroup: req.Get("TargetDBParameterGroupName"),
		replicaTask: taskPending, upgradeTask: taskPending,
	}
	if err := r.readSource(req, d); err != nil {
		return nil, err
	}
	blue := d.blue()
	if version := req.Get("TargetEngineVersion"); version != "" && version != blue.version {
		if d.to, err = r.target(blue, version); err != nil {
			return nil, err
		} else if err := r.refuseUninstalled(blue, d.to); err != nil {
			return nil, err
		}
	}
	d.logical = blue.engine == auroraPostgres || blue.engine == postgres && r.crossesMajor(d)
	for _, p := range d.pairs {
		if err := cmp.Or(r.checkExclusions(d, p.blue), r.checkPrerequisites(d, p.blue)); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(r.checkTargetGroups(d), r.checkRoomForGreen(d)); err != nil {
		return nil, err
	}
	r.serials++
	d.id = fmt.Sprintf("bgd-simulated%07d", r.serials)
	r.deployments = append(r.deployments, d)
	r.provision(d, fmt.Sprintf("-green-s%05d", r.serials))
	return d.reply(), nil
}

func (r *RDS) crossesMajor(d *deployment) bool {
	return d.to != nil && d.to.Major != r.versionOf(d.blue()).Major
}

// readSource finds everything that the deployment copies.
func (r *RDS) readSource(req *request, d *deployment) error {
	source := req.Get("Source")
	var wholes []*database
	if g := first(r.globals, func(g *global) bool { return fits(source, g.arn()) && g.primary().region == req.region }); g != nil {
		d.blueGlobal, wholes = g, g.members
		if err := r.checkGlobalState(g); err != nil {
			return err
		}
	} else {
		db := first(r.databases, func(db *database) bool { return db.region == req.region && fits(source, db.arn()) })
		switch {
		case !strings.HasPrefix(source, "arn:"):
			return refuse(codeValue, "The source must be the ARN of a DB instance, a DB cluster or a global cluster.")
		case db == nil:
			return refuse(pick(strings.Contains(source, ":db:"), "DBInstanceNotFound", "DBClusterNotFoundFault"), "%s not found.", source)
		case db.cluster != nil || db.global != nil || db.source != nil:
			return unsupportedSource(db, "a member or a replica of another database")
		}
		wholes = append([]*database{db}, where(db.replicas, func(replica *database) bool { return replica.greenIn == nil })...)
	}
	for _, whole := range wholes {
		for _, db := range whole.withMembers() {
			d.pairs = append(d.pairs, &pair{blue: db})
		}
	}
	return nil
}

func unsupportedSource(db *database, what string) error {
	return refuse(pick(db.kind == KindCluster, "SourceClusterNotSupportedFault", "SourceDatabaseNotSupportedFault"),
		"Blue/Green Deployments don't support %s: %s.", what, db.id)
}

func (r *RDS) checkExclusions(d *deployment, db *database) error {
	switch {
	case !slices.Contains([]string{mysql, mariadb, postgres, auroraMySQL, auroraPostgres}, db.engine):
		return unsupportedSource(db, "the engine "+db.engine)
	case db.isMultiAZCluster():
		return unsupportedSource(db, "Multi-AZ DB clusters")
	case db.serverlessV1:
		return unsupportedSource(db, "Aurora Serverless v1")
	case db.access.ManagedPassword:
		return unsupportedSource(db, "master user passwords that are managed in Secrets Manager")
	case db.source != nil && (db.region != db.source.region || db.kind == KindCluster):
		return unsupportedSource(db, "cross-Region read replicas")
	case db.source != nil && len(db.replicas) > 0:
		return unsupportedSource(db, "cascading read replicas")
	case r.deploymentOf(db) != nil:
		return unsupportedSource(db, "a source that is already part of a deployment")
	case db.kind == KindCluster && (!db.ready() || db.attempt != nil):
		return r.clusterBusy(db.status)
	case !db.ready() || db.attempt != nil:
		return instanceBusy()
	case db.engine == mysql && r.crossesMajor(d) && db.options.custom():
		return refuse(codeCombination, "RDS Blue/Green Deployments only support default option groups for major version upgrades. "+
			"Don't specify a major version upgrade when you create the blue/green deployment. "+
			"After you create the blue/green deployment, you can upgrade the database in the green environment.")
	case d.to != nil && db.kind == KindInstance && !d.to.runsOn(db.class):
		return unsupportedClass(db.class, d.to)
	}
	return nil
}

// checkPrerequisites looks at the database that green follows.
func (r *RDS) checkPrerequisites(d *deployment, db *database) error {
	if db != d.blue() {
		return nil
	}
	values := db.group.parameters
	needsSetting := d.logical || db.engine == auroraMySQL
	switch {
	case db.kind == KindInstance && db.backupRetention == 0:
		return unsupportedSource(db, "a source without automated backups")
	case db.engine == auroraMySQL && (values["binlog_format"] == "" || strings.EqualFold(values["binlog_format"], "OFF")):
		return unsupportedSource(db, "a source without binary logging")
	case d.logical && below(db.version, cmp.Or(firstLogical[r.versionOf(db).Major], "17")):
		return unsupportedSource(db, "the engine version "+db.version)
	case d.logical && values["rds.logical_replication"] != "1":
		return unsupportedSource(db, "a source without logical replication")
	case needsSetting && db.state().ApplyStatus != inSync:
		return unsupportedSource(db, "a source whose parameter group isn't in sync")
	}
	return nil
}

func (r *RDS) checkTargetGroups(d *deployment) error {
	blue := d.blue()
	if d.clusterGroup != "" && blue.kind != KindCluster {
		return refuse(codeCombination, "TargetDBClusterParameterGroupName can't be specified for a DB instance.")
	}
	family := cmp.Or(d.to, r.versionOf(blue)).Family
	for _, kind := range []Kind{KindClusterParameterGroup, KindParameterGroup} {
		name := pick(kind == KindParameterGroup, d.dbGroup, d.clusterGroup)
		if name == "" {
			continue
		}
		switch g := r.findGroup(kind, d.region, name); {
		case kind == KindClusterParameterGroup && (g == nil || r.now.Before(g.usableAt)):
			return refuse("DBClusterParameterGroupNotFound", "DBClusterParameterGroup not found: %s", name)
		case g == nil:
			return groupNotFound(kind, name)
		case g.family != family:
			return refuse(codeCombination, "The Parameter Group %s with DBParameterGroupFamily %s cannot be used for this instance. "+
				"Please use a Parameter Group with DBParameterGroupFamily %s", g.name, g.family, family)
		}
	}
	return nil
}

func (r *RDS) checkRoomForGreen(d *deployment) error {
	for _, p := range d.pairs {
		alike := where(d.pairs, func(other *pair) bool { return other.blue.kind == p.blue.kind && other.blue.region == p.blue.region })
		if err := r.checkDatabaseQuota(p.blue.kind, p.blue.region, len(alike)); err != nil {
			return err
		}
	}
	return nil
}

// provision builds green on blue's version, and then upgrades it.
func (r *RDS) provision(d *deployment, suffix string) {
	r.whileProvisioning(d, time.Minute, nil, func() {
		d.replicaTask = taskRunning
		for _, p := range d.pairs {
			p.green = r.addGreen(d, p.blue, suffix)
		}
		if g := d.blueGlobal; g != nil {
			d.greenGlobal = &global{id: g.id + suffix, status: statusAvailable, tags: ownCopy(d.tags), members: mapped(g.members, d.counterpart)}
			r.globals = append(r.globals, d.greenGlobal)
			for _, member := range d.greenGlobal.members {
				member.global = d.greenGlobal
			}
		}
		copied := r.copyBlue(d)
		for _, db := range d.greens() {
			r.holdFor(db, statusCreating, r.restoreTime(), copied)
		}
		r.whileProvisioning(d, r.restoreTime(), copied, func() {
			if err := copied.failure(); err != nil {
				r.failProvisioning(d, err)
				return
			}
			d.replicaTask = taskDone
			r.upgradeGreen(d)
		})
	})
}

func (r *RDS) whileProvisioning(d *deployment, wait time.Duration, work *job, do func()) {
	r.afterJob(wait, work, func() {
		if d.status == provisioning {
			do()
		}
	})
}

// addGreen copies a database's settings, but not its IAM roles or integrations.
func (r *RDS) addGreen(d *deployment, blue *database, suffix string) *database {
	green := &database{
		kind: blue.kind, id: blue.id + suffix, region: blue.region, engine: blue.engine, version: blue.version,
		createdBy: createDeploymentAction, greenIn: d, tags: ownCopy(d.tags), access: blue.access.clone(), writer: blue.writer,
		group: blue.group, options: blue.options, applyStatus: inSync, replication: pick(blue.global != nil, "connected", ""),
		class: blue.class, storageType: blue.storageType, maxStorage: blue.maxStorage, multiAZ: blue.multiAZ,
		protected: blue.protected, capacity: blue.capacity, uses: blue.uses, window: blue.window,
	}
	green.holdDataOf(blue)
	green.access.Roles = nil
	switch {
	case blue.cluster != nil:
		d.counterpart(blue.cluster).enrol(green)
	case blue == d.blue():
		green.replication = ""
		follow(blue, green)
	case blue.source != nil:
		follow(d.green(), green)
	}
	if !r.crossesMajor(d) {
		if r.switches.GreenGetsDefaults {
			green.group = r.defaultGroup(parameterKind(green.kind), green.region, r.versionOf(green))
		}
		green.group = cmp.Or(r.targetGroup(d, green), green.group)
	}
	r.admit(green, r.restoreTime())
	return green
}

// targetGroup is the group asked for, if there is one of that name in db's region.
func (r *RDS) targetGroup(d *deployment, db *database) *group {
	name := pick(db.kind == KindCluster, d.clusterGroup, d.dbGroup)
	if name == "" || db.cluster == nil && db.kind == KindInstance && db != d.green() && d.green() != nil && r.switches.GreenReplicasGetDefaults {
		return nil
	}
	v := cmp.Or(d.to, r.versionOf(db))
	if g := r.findGroup(parameterKind(db.kind), db.region, name); g != nil && g.family == v.Family {
		return g
	}
	return r.defaultGroup(parameterKind(db.kind), db.region, v)
}

func (r *RDS) upgradeGreen(d *deployment) {
	if d.to == nil {
		r.whileProvisioning(d, 0, r.catchUp(d), func() { r.makeAvailable(d) })
		return
	}
	d.upgradeTask = taskRunning
	var attempts []*attempt
	for _, db := range where(d.greens(), func(db *database) bool { return db.cluster == nil }) {
		a := r.newAttempt(db, d.to, d.id, r.builtInFault(db, d.to))
		a.groups.own = r.targetGroup(d, db)
		if len(db.members) > 0 {
			a.groups.members = r.targetGroup(d, db.members[0])
		}
		a.ended = func() { r.whileProvisioning(d, 0, nil, func() { r.reviewUpgrade(d, attempts) }) }
		attempts = append(attempts, a)
	}
	r.runTogether(attempts, 0)
}

func (r *RDS) reviewUpgrade(d *deployment, attempts []*attempt) {
	switch {
	case slices.ContainsFunc(attempts, func(a *attempt) bool { return a.record.Outcome == Running }):
	case slices.ContainsFunc(attempts, func(a *attempt) bool { return a.record.Outcome != Succeeded }):
		d.upgradeTask, d.status = taskFailed, pick(r.switches.ProvisioningFails, provisioningFailed, invalidConfiguration)
		d.details = "The engine version upgrade of the green environment failed."
	default:
		d.upgradeTask = taskDone
		r.whileProvisioning(d, 0, r.catchUp(d), func() { r.makeAvailable(d) })
	}
}

// makeAvailable says AVAILABLE while green's instances are still being modified.
func (r *RDS) makeAvailable(d *deployment) {
	d.status = deploymentAvailable
	d.caughtUp = r.now.Add(time.Duration(r.scenario.Timing.CatchUp))
	r.announce(d, "Blue/green deployment tasks completed. You can make more modifications to the green environment databases or switch over the deployment.")
	settle := func() {
		for _, db := range where(d.greens(), func(db *database) bool { return db.kind == KindInstance && db.ready() }) {
			r.hold(db, "modifying", r.scenario.Timing.Settle.or(9*time.Minute))
		}
	}
	r.after(time.Duration(r.switches.GreenLooksReadyFor), settle)
}
