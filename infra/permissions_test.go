package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/scenarios"
)

type excuse struct{ role, permission, reason string }

// uncalled lists the permissions that are needed though no handler makes the call.
var uncalled = []excuse{
	{"*", "logs:CreateLogStream <*Logs*>", "Lambda writes the function's log with the function's role"},
	{"*", "logs:PutLogEvents <*Logs*>", "likewise"},
	{abortReporter, "sqs:SendMessage <DeadLetters*>", "Lambda dead-letters an event with the function's role"},
	{"schedules", "sqs:* <DeadLetters*>", "Scheduler dead-letters a start with the schedule's role"},
	{fleetAbortReporter, "sqs:SendMessage <DeadLetters*>", "likewise"},
	{fleetMachineName, "states:* *:stepup-upgrade*", "Step Functions starts, follows and stops the child executions"},
	{fleetMachineName, "events:* *:rule/StepFunctionsGetEvents*", "Step Functions learns of a child's ending by a rule of its own"},
	{"stepup-*", "lambda:InvokeFunction <*>:*", "Step Functions invokes the definition's functions, which TestStateMachine holds it to"},
	{"stepup-*", "logs:* *", "Step Functions sets up log delivery, whose actions take no resource"},
	{"*", "rds:AddTagsToResource *:db:*", "a dependent action of ModifyDBInstance in IAM's reference; it cannot write the opt-in tag"},
	{"*", "rds:CreateTenantDatabase *:db:*", "a dependent action of ModifyDBInstance in IAM's reference"},
	{"upgrade-*", "rds:ModifyDBInstance *:db:application-autoscaling-*", "a dependent action of ModifyDBCluster in IAM's reference"},
	{"upgrade-primary", "rds:ModifyGlobalCluster *:cluster:*", "AWS does not say whether the call is also authorized against the members"},
}

// uncalledByDefault lists what only a request that needs a feature calls.
var uncalledByDefault = []excuse{
	{"validate-target-version", "rds:DescribeDB*Snapshots *", "to plan a revert in place, which a stack without features then refuses"},
	{"run", "rds:DescribeDB*Snapshots *", "likewise"},
}

// The reference lists these as dependent actions of the Modify calls too. They matter only to a call
// that sets a monitoring role, a key or a managed password, so the default stack withholds them.
var withheld = regexp.MustCompile(`^(iam|kms|secretsmanager):`)

var recorded ledger

// record returns what each role's code asks of AWS, over the built-in scenarios and those of testdata.
func record(t *testing.T) ledger {
	if recorded != nil {
		return recorded
	}
	documents := map[string][]byte{}
	for _, name := range scenarios.Names() {
		documents[name], _ = scenarios.Read(name)
	}
	files, _ := filepath.Glob("testdata/*.yaml")
	for _, file := range files {
		document, err := os.ReadFile(file)
		must(t, err)
		documents[strings.TrimSuffix(filepath.Base(file), ".yaml")] = document
	}

	maps.DeleteFunc(documents, func(_ string, document []byte) bool { return needsFeatures(document) })

	uses := ledger{}
	for name, document := range documents {
		t.Run(name, func(t *testing.T) {
			e := newExercise(t, document, uses)
			if fleet.IsFile(e.scenario.Request) {
				e.rollOut()
				return
			}
			e.optIn()
			e.planInFleet()
			switch name {
			case "gated": // every step meets a lock that another execution has left behind
				e.before = func(_ string, s run.State) {
					if s.Pace.Next != run.ToReport {
						e.leaveLock(arnOf("rds", homeRegion, "db:app"))
					}
				}
			case "rollback", "replica-rollback":
				e.repeat = true
			case "options":
				e.before = func(function string, s run.State) {
					if function == "restore-settings" {
						e.resetGroup(s.Production.Database.Primary().Ref, database.Options, "default:mysql-8-4")
						e.before = nil
					}
				}
			}
			e.run("first")
			if e.last.Production.Changed() {
				e.crash()
			}
			e.steer()
			if name == "rollback" { // a later plan reads the tags of the groups that were left
				e.optIn()
				e.planInFleet()
				e.run("second")
			}
		})
	}
	maps.DeleteFunc(uses, func(_ string, n need) bool { return n.role == bystander })
	recorded = uses
	return uses
}

func TestPoliciesFitTheCallsBothWays(t *testing.T) {
	fitBothWays(t, permissions(t, example(t)), record(t), slices.Concat(uncalled, uncalledByDefault))
}

func fitBothWays(t *testing.T, granted map[string]policy, needs ledger, uncalled []excuse) {
	used := map[string][]use{}
	for _, description := range slices.Sorted(maps.Keys(needs)) {
		n := needs[description]
		used[n.role] = append(used[n.role], n.use)
		if !granted[n.role].allow(n.use) {
			t.Error(description)
		}
	}
	excused := map[excuse]bool{}
	for _, role := range slices.Sorted(maps.Keys(granted)) {
		for _, p := range granted[role] {
			if slices.ContainsFunc(used[role], p.allows) {
				continue
			}
			if i := slices.IndexFunc(uncalled, func(e excuse) bool { return like(e.role, role) && like(e.permission, p.String()) }); i >= 0 {
				excused[uncalled[i]] = true
			} else {
				t.Errorf("%s never uses %s", role, p)
			}
		}
	}
	for _, e := range uncalled {
		if !excused[e] {
			t.Errorf("nothing needs the excuse for %s (%s)", e.permission, e.reason)
		}
	}
}

func TestWhoMayChangeWhat(t *testing.T) {
	reads := regexp.MustCompile(`^rds:(Describe|List|Download)`)
	writers := map[string]bool{}
	for role, policy := range permissions(t, example(t)) {
		for _, p := range policy {
			if withheld.MatchString(p.action) || strings.Contains(p.action, "*") || strings.Contains(p.action, "Delete") && role != machineName && role != fleetMachineName {
				t.Errorf("%s may %s", role, p)
			}
			if strings.HasPrefix(p.action, "rds:") && !reads.MatchString(p.action) {
				checkWrite(t, role, p)
				writers[role] = writers[role] || strings.HasPrefix(p.action, "rds:ModifyDBInstance")
			}
		}
	}
	want := map[string]bool{"prepare": false, "report": false, "restore-settings": true, "upgrade-primary": true, "upgrade-secondary": true}
	if diff := cmp.Diff(want, writers); diff != "" {
		t.Errorf("roles that write to RDS, and whether they may modify a database (-want +got):\n%s", diff)
	}
}

func checkWrite(t *testing.T, role string, p permission) {
	const optIn = "aws:ResourceTag/" + api.ManagedTag
	// A database's name is no opt-in, even if it looks like one of ours.
	for _, database := range []string{arnOf("rds", "", "global-cluster:stepup-x"), arnOf("rds", "eu-west-1", "cluster:stepup-x"), arnOf("rds", homeRegion, "db:stepup-x")} {
		if p.allows(use{p.action, database, nil}) || p.allows(use{p.action, database, facts{optIn: {"false"}}}) {
			t.Errorf("%s may %s on %s, which has not opted in", role, p.action, database)
		}
		if p.allows(use{"rds:AddTagsToResource", database, facts{optIn: {"true"}, "aws:TagKeys": {api.ManagedTag}}}) {
			t.Errorf("%s may write the opt-in tag of %s", role, database)
		}
	}
	if (strings.Contains(p.action, "Tags") || strings.HasSuffix(p.action, "Group")) && p.condition == nil && !strings.HasSuffix(p.resource, ":stepup-*") {
		t.Errorf("%s may %s, which stepup did not create", role, p)
	}
}

// The run role reads a token to withdraw it, which cannot approve.
func TestOnlyApproversApprove(t *testing.T) {
	readToken := use{"dynamodb:GetItem", arnOf("dynamodb", homeRegion, "table/"+tableName), facts{leadingKeys: {"approval"}}}
	granted := permissions(t, example(t))
	for role := range granted {
		wantAllowed(t, granted, role, role == "approve", []use{{action: "states:SendTaskSuccess", resource: "*"}})
		wantAllowed(t, granted, role, role == "run", []use{{action: "states:SendTaskFailure", resource: "*"}})
		wantAllowed(t, granted, role, role == "approve" || role == "run", []use{readToken})
	}
}
