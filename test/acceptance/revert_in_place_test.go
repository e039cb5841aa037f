package acceptance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	sturdyInstance = `instances:
  - {id: app, engine: postgres, version: "15.10", class: db.r6g.large, multiAZ: true, storageType: io1, storage: 500, maxStorage: 900,
     backupRetention: 14, deletionProtection: true, parameterGroup: own, tags: {CostCenter: "42"},
     access: {subnetGroup: prod db subnets, securityGroups: [sg-1, sg-2]},
     replicas: [{id: read, parameterGroup: reports, backupRetention: 3, tags: {use: reports}, access: {subnetGroup: prod db subnets}}]}
parameterGroups: [{name: own, parameters: {work_mem: "8192"}}, {name: reports, parameters: {work_mem: "65536"}}]
`
	tunedCluster = `clusters:
  - {id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, instanceParameterGroup: oltp, backupRetention: 14,
     deletionProtection: true, tags: {CostCenter: "42"}, instances: [{}, {parameterGroup: reports}, {}]}
`
)

// settings is a database's state without what says which database it is.
func (a account) settings(ids ...string) (states []simulator.DatabaseState) {
	for _, id := range ids {
		db := a.truth(id)
		db.ResourceID, db.CreatedBy, db.CopyOf = "", "", ""
		states = append(states, db)
	}
	return states
}

func TestARevertInPlaceRestoresTheSameDatabase(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		account, target, call string
		members               []string
	}{
		"an instance":       {sturdyInstance, "16.8", "RestoreDBInstanceFromDBSnapshot", list("app", "read")},
		"a cluster's major": {tunedCluster, "16.8", "RestoreDBClusterFromSnapshot", list("app", "app-1", "app-2", "app-3")},
		"a cluster's minor": {tunedCluster, "15.12", "RestoreDBClusterToPointInTime", list("app", "app-1", "app-2", "app-3")},
	} {
		t.Run(name, func(t *testing.T) {
			a := open(t, parse(t, tc.account))
			before := a.settings(tc.members...)
			since := a.run(to(tc.target, major)).want(api.Upgraded).WayBack.LosesWritesSince
			wroteNothing(t, a.run(about(revert)).want(api.Refused, "blocker writes-lost "+since.Format("2006-01-02T15:")))
			planned := a.run(about(revert, acceptLoss, dryRun)).want(api.Planned)
			wroteNothing(t, planned)
			r := a.run(about(revert, acceptLoss, "planId: "+planned.PlanID)).want(api.Reverted, "warning set-aside-kept subscriptions")
			equal(t, a.settings(tc.members...), before)
			for _, id := range tc.members {
				equal(t, a.versions()[id+" set aside"], tc.target)
			}
			restores := a.accepted(tc.call)
			equal(t, len(restores), 1)
			isolating := restores[0].Params.Get("DBParameterGroupName") + restores[0].Params.Get("DBClusterParameterGroupName")
			equal(t, a.group(restores[0].Region, isolating).Parameters["max_logical_replication_workers"], "0")
			restore := restores[0].Params.Get("DBInstanceIdentifier") + restores[0].Params.Get("DBClusterIdentifier")
			contains(t, plan.NotProduction(database.Database{Ref: database.Ref{ID: restore}}, nil), "restore")
			equal(t, a.RDS.Deletions(), nil)
			r.wantFree()
			a.run(about(revert)).want(api.Unchanged)
		})
	}
}

func TestARevertInPlaceThatIsAbortedAfterAnyWriteAdoptsItsRestore(t *testing.T) {
	t.Parallel()
	for account, members := range map[string][]string{sturdyInstance: list("app", "read"), tunedCluster: list("app", "app-1", "app-2", "app-3")} {
		a := open(t, parse(t, account))
		before := a.settings(members...)
		a.run(to("16.8", major)).want(api.Upgraded)
		writes := func() int {
			return len(where(a.RDS.Calls(), func(c simulator.Call) bool {
				return c.Write && c.ErrorCode == "" && !strings.Contains(c.Action, "Group") && !strings.Contains(c.Action, "Tags")
			}))
		}
		var outcomes []api.Outcome
		for !slices.Contains(outcomes, api.Reverted) && len(outcomes) < 30 {
			made := writes()
			outcomes = append(outcomes, a.runUntil(about(revert, acceptLoss), func(execution) bool { return writes() > made }).Outcome)
			a.wait(10 * time.Minute)
		}
		equal(t, outcomes[len(outcomes)-1], api.Reverted)
		equal(t, a.settings(members...), before)
		equal(t, len(a.RDS.Databases()), 2*len(members))
	}
}

func TestARevertInPlaceSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, "instances: [{id: app, engine: postgres, version: '15.10', backupRetention: 0}]"))
	a.run(to("15.12", "snapshot: false")).want(api.Upgraded)
	wroteNothing(t, a.run(about(revert, acceptLoss)).want(api.Refused, "blocker nothing-to-revert snapshot Rename"))

	a = open(t, parse(t, "instances: [{id: app, engine: postgres, version: '15.10', replicas: [{id: far, region: eu-west-1}]}]"))
	a.run(to("15.12")).want(api.Upgraded)
	a.Workflow.Policy.Off = list(api.FeatureRehearsal)
	wroteNothing(t, a.run(about(revert, acceptLoss)).want(api.Refused, "blocker feature-off features.rehearsal"))
	a.Workflow.Policy.Off = list(api.FeatureBlueGreen)
	a.run(about(revert, acceptLoss)).want(api.Reverted, "warning way-back-best-effort far")
	equal(t, a.versions(), map[string]string{"app": "15.10", "app set aside": "15.12", "far": "15.12"})
}

func TestARefusedPointInTimeLeadsToTheSnapshotAndItsMoment(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, tunedCluster+"faults: {calls: [{kind: refuse, code: InvalidRestoreFault, action: RestoreDBClusterToPointInTime}]}"))
	a.run(to("15.12")).want(api.Upgraded)
	a.run(about(revert, acceptLoss)).want(api.Refused, "blocker revert-failed InvalidRestoreFault snapshot")
	taken := a.accepted("CreateDBClusterSnapshot")[0].Time.Format(time.RFC3339)
	a.run(about(revert, acceptLoss)).want(api.Reverted, "warning writes-lost "+taken)
}

func TestThePrintedRestoreIsNoWeakerDatabase(t *testing.T) {
	t.Parallel()
	commands := open(t, parse(t, sturdyInstance)).run(to("15.12")).want(api.Upgraded).Restore.Commands
	contains(t, commands[0], "--db-subnet-group-name 'prod db subnets'", "--vpc-security-group-ids sg-1 sg-2", " --multi-az", "--storage-type io1",
		"--allocated-storage 500", " --deletion-protection", "--backup-retention-period 14", "--port 5432", `--tags '[{"Key":"CostCenter","Value":"42"}]'`)
	contains(t, strings.Join(commands[1:], "\n"), "--max-allocated-storage 900", "create-db-instance-read-replica", "--db-parameter-group-name reports")
}
