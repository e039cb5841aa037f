package main

// A bug is a mistake that someone could make, with the checker that has to catch it.
type bug struct {
	name, story, checker string
	edits                []edit
}

// An edit replaces text that occurs exactly once in a file under internal/.
type edit struct{ file, old, new string }

// noReadBack takes away the last line of defence, which would turn a false success into a failure.
var noReadBack = edit{"run/verdict.go", "case m.At(target) && !m.Broken()", "case !m.Broken(), m.At(target) && !m.Broken()"}

// The first five are the incidents that stepup was built against.
var bugs = []bug{
	{"queued-not-applied", "a cluster's upgrade is only queued, and an accepted call counts as done", "false-success", []edit{
		{"aws/rds/modify.go", "DBClusterIdentifier: &target.ID, ApplyImmediately: now,", "DBClusterIdentifier: &target.ID,"},
		{"strategy/inplace/start.go", "launch(j, step, api.StepRequested, sent)", `launch(j, step, api.StepRequested, sent)
			if target.Kind == database.KindCluster { step.End(api.StepDone, sent) }`},
		noReadBack,
	}},
	{"silent-rollback", "available after upgrading counts as upgraded", "false-success", []edit{
		{"strategy/inplace/observe.go", "case m.At(step.To) && m.Idle()", "case step.Status == api.StepRunning && m.Idle(), m.At(step.To) && m.Idle()"},
		noReadBack,
	}},
	{"global-minor", "a minor is sent to the global database, and its refusal is retried", "futile-call", []edit{
		{"plan/order.go", "(hop.Major || managed(f) && !overtaken)", "(true || !overtaken)"},
		{"strategy/inplace/start.go", "case class == rds.Throttled:", "case class == rds.Throttled, class == rds.Refused:"},
	}},
	{"wrong-engine", "Aurora MySQL's versions are looked up under the engine aurora", "rerun", []edit{
		{"aws/rds/catalogue.go", "input := &rds.DescribeDBEngineVersionsInput{", `if engine == "aurora-mysql" { engine = "aurora" }
			input := &rds.DescribeDBEngineVersionsInput{`},
	}},
	{"accidental-downgrade", "any version that differs from the live one is sent", "downgrade", []edit{
		{"plan/route.go", "p.To = p.From", "p.Hops = []plan.Hop{{From: p.From, To: p.To}}; return p, nil"},
		{"plan/order.go", "if m.At(hop.To) ||", "if m.Version == hop.To ||"},
		{"strategy/inplace/turns.go", "version.Compare(m.Version, step.To) >= 0", "m.Version == step.To"},
	}},

	{"primary-too-soon", "the primary starts once its secondaries have started", "order", []edit{
		{"strategy/inplace/turns.go", "other.Status != api.StepDone", "other.Status == api.StepPlanned"},
	}},
	{"failure-retried", "an upgrade that was rolled back is given a second try", "started-twice", []edit{
		{"strategy/inplace/observe.go", "step.Watch.Began = true\n\t\tstep.End(api.StepFailed, o.now)", `if step.Watch.Watched { step.End(api.StepFailed, o.now); return }
			o.release(); step.Watch.After = o.now.Add(run.Skew)`},
	}},
	{"logs-unread", "a failure is explained from events alone", "unexplained", []edit{
		{"workflow/attempt.go", "w.download(ctx, a, diagnose.IsUpgradeLog)", ""},
	}},
	{"abort-called-clean", "a run that stops with an upgrade in flight says that nothing was modified", "wrong-outcome", []edit{
		{"run/verdict.go", "case v.AtWork, len(j.unsettled()) > 0, v.Attempted && !j.asBegun():", "case len(j.unsettled()) > 0, j.Status == Completed:"},
	}},
	{"second-snapshot", "a run that resumes takes a snapshot of the half-done database", "snapshot", []edit{
		{"plan/snapshot.go", "if len(resumed) == 0 {", "if len(resumed) >= 0 {"},
	}},
	{"dry-run-writes", "dryRun is lost as the request is read", "needless-write", []edit{
		{"handlers/validate.go", "api.ParseRequest(s.Input)", "api.ParseRequest(s.Input); request.DryRun = false"},
	}},
	{"empty-group", "a carried group is created and never filled", "setting-lost", []edit{
		{"workflow/carry.go", "w.RDS.FillGroup(ctx, a.Group, settings,", "w.RDS.FillGroup(ctx, a.Group, settings[:0],"},
	}},
	{"queue-unseen", "queued changes other than a version go unnoticed", "set-off", []edit{
		{"plan/readiness.go", "slices.Clone(n.Queued)", "[]string(nil)"},
	}},
	{"cancel-ignored", "a cancel is read and not acted on", "gate", []edit{
		{"workflow/lock.go", `if by != "" {`, `if by == "nobody" {`},
	}},
	{"lock-left", "a lock is released without clearing its owner", "lock", []edit{
		{"aws/store/lock.go", "Lease{Database: database,", "Lease{Database: database, Owner: stored.Owner,"},
	}},
	{"copy-not-isolated", "a copy starts with production's own parameter group", "stray-work", []edit{
		{"rehearsal/isolate.go", "n.ParameterGroup = sub.Group().Name", ""},
	}},
	{"wrong-snapshots-deleted", "a copy's removal lists the snapshots of its original", "deletion", []edit{
		{"rehearsal/sweep.go", "snapshots, err := w.RDS.Snapshots(ctx, c.Ref)", "original, _ := database.ParseARN(c.Of); snapshots, err := w.RDS.Snapshots(ctx, original)"},
		{"rehearsal/sweep.go", "isSnapshotOfCopy(snapshot.Name) && ", ""},
	}},
	{"green-unlisted", "a green that is left behind is missing from the result", "unaccounted", []edit{
		{"strategy/bluegreen/deploy.go", "w.state.NoteCreated(createdDeployment(d.Region, d.ID, true))", ""},
	}},
	{"switchover-ungated", "a green that is ready is switched over without asking the gates", "switchover", []edit{
		{"strategy/bluegreen/deploy.go", "s.Phase != run.SwitchingOver {", "false {"},
		{"run/outage.go", "if j.Begun() {", "if j.Begun() || s.Green != nil {"},
	}},
}
