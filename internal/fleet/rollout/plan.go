package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const (
	// planners is how many databases are planned at once. All of an account's tools share RDS's rate limit.
	planners = 4
	// throttledWait lets that limit refill, so that the next round is worth its nine events.
	throttledWait = time.Minute
)

// PlanFleet selects the databases and pins their targets. In a dry run, each later call plans a page
// of them; a real run plans each database when its turn has come. It changes nothing in RDS.
func (w Workflow) PlanFleet(ctx context.Context, s State) (State, error) {
	if s.Input != nil {
		return w.begin(ctx, s)
	}
	state, err := w.load(ctx, s.Execution.Name)
	if err != nil {
		return s, err
	}
	page := s.Planned / fleet.PageSize
	end := min((page+1)*fleet.PageSize, state.Size())
	entries, err := w.Store.Entries(ctx, s.Execution.Name, page*fleet.PageSize, end)
	if err != nil {
		return s, err
	}
	planned, err := w.survey(ctx, state, entries)
	if err != nil && (planned == 0 || !workflow.IsTransient(err)) {
		return s, err
	}
	if s.WaitSeconds = int(throttledWait.Seconds()); err == nil {
		s.WaitSeconds, s.Planned = 0, end
	}
	if err := w.Store.SaveEntries(ctx, s.Execution.Name, page, entries); err != nil || s.Planned < state.Size() {
		s, saveErr := w.save(ctx, state, s, run.ToWait)
		return s, cmp.Or(err, saveErr)
	}
	if entries, err = w.Store.Entries(ctx, s.Execution.Name, 0, state.Size()); err != nil {
		return s, err
	}
	state.CheckPlans(entries)
	return w.save(ctx, state, s, run.ToReport)
}

func (w Workflow) begin(ctx context.Context, s State) (State, error) {
	state := &fleet.Run{Execution: s.Execution, StartedAt: w.Now()}
	file, err := fleet.Parse(s.Input)
	if s.Input = nil; err != nil {
		state.Findings = fleet.Malformed(err)
		return w.save(ctx, state, s, run.ToReport)
	}
	// Listing takes a while, and whoever watches or cancels needs to find the run meanwhile.
	state.File.Name, state.File.TargetVersion = file.Name, file.TargetVersion
	if err := w.Store.SaveFleet(ctx, state); err != nil {
		return s, err
	}
	state.File, state.Key = file, file.Key(w.RDS.Region())
	if !file.DryRun {
		if err := w.hold(ctx, state); err != nil || state.Stopped() {
			s, saveErr := w.save(ctx, state, s, run.ToReport)
			return s, cmp.Or(err, saveErr)
		}
	}
	if file.Window == "" {
		state.Findings.Add(plan.Timing(file.Request, database.Database{Ref: database.Ref{ID: file.Title()}}, state.StartedAt)...)
	}
	if state.Memory, err = w.Store.Memory(ctx, state.Key); err != nil {
		return s, err
	}
	entries, err := w.enrol(ctx, state)
	if err == nil {
		err = w.Store.SaveEntries(ctx, s.Execution.Name, 0, entries)
	}
	if err != nil {
		return s, err
	} else if !file.DryRun {
		return w.save(ctx, state, s, toWave)
	}
	return w.save(ctx, state, s, run.ToWait)
}

// enrol selects the run's databases from a few listings, and pins their targets.
func (w Workflow) enrol(ctx context.Context, state *fleet.Run) ([]fleet.Entry, error) {
	file, seen := state.File, map[string][]database.Database{}
	reach := file.Reach(w.RDS.Region())
	var deployments []database.Deployment
	for _, role := range slices.Sorted(maps.Keys(reach)) {
		census := w.RDS.As(role).Census(ctx, reach[role])
		for region, err := range census.Unread {
			// A region that only some relative is in matters to that database alone, whose own plan will say so.
			if slices.Contains(reach[role], region) || workflow.IsTransient(err) {
				return nil, err
			}
		}
		seen[role] = census.Databases
		around, err := aroundGreens(ctx, w.RDS.As(role), census.Databases)
		if err != nil {
			return nil, err
		}
		deployments = append(deployments, around...)
	}
	selection, findings := fleet.Select(file, w.RDS.Region(), seen, deployments)
	catalogues, err := w.catalogues(ctx, file, selection)
	if err != nil {
		return nil, err
	}
	state.Findings.Add(findings.Fit(32 << 10)...)
	entries, pins := fleet.Enrol(file, selection, catalogues, state.Memory.Pins)
	state.Admit(entries, pins)
	return entries, nil
}

// aroundGreens reads the deployments of each region in which a database is named like a green.
func aroundGreens(ctx context.Context, client *rds.Client, databases []database.Database) (all []database.Deployment, err error) {
	read := map[string]bool{}
	for _, db := range databases {
		if database.NamedGreen(db.Ref) && !read[db.Region] {
			deployments, err := client.Deployments(ctx, db)
			if err != nil {
				return nil, err
			}
			read[db.Region], all = true, append(all, deployments...)
		}
	}
	return all, nil
}

// catalogues reads each engine's versions once for each region.
func (w Workflow) catalogues(ctx context.Context, file fleet.File, selection fleet.Selection) (fleet.Catalogues, error) {
	catalogues := fleet.Catalogues{}
	for i, databases := range selection {
		client := w.RDS.As(file.RequestOf(i).RoleARN)
		for _, db := range databases {
			if catalogues[db.Engine] == nil {
				catalogues[db.Engine] = map[string]version.Catalogue{}
			}
			for _, region := range db.Regions() {
				if catalogues[db.Engine][region] != nil || plan.Unsupported(db).Blocked() {
					continue
				}
				var err error
				if catalogues[db.Engine][region], err = client.Catalogue(ctx, region, db.Engine); err != nil {
					return nil, err
				}
			}
		}
	}
	return catalogues, nil
}

// survey plans the entries that have no plan yet, until one cannot be read, and counts those that it has planned.
func (w Workflow) survey(ctx context.Context, state *fleet.Run, entries []fleet.Entry) (planned int, err error) {
	var left []*fleet.Entry
	for i := range entries {
		if entries[i].Outcome == fleet.NotStarted {
			left = append(left, &entries[i])
		}
	}
	planOne := func(e *fleet.Entry) error {
		result, err := handlers.Plan(ctx, w.Workflow, state.Request(*e))
		if err == nil {
			e.Record(result)
		}
		return err
	}
	// The first goes alone: several could use up a tight rate limit with none of them finished.
	if len(left) == 0 {
		return 0, nil
	} else if err := planOne(left[0]); err != nil {
		return 0, err
	}
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(planners)
	for _, e := range left[1:] {
		group.Go(func() error {
			if failed.Err() != nil {
				return failed.Err()
			}
			return planOne(e)
		})
	}
	err = group.Wait()
	return len(left) - fleet.Count(entries)[fleet.NotStarted], err
}

// Plan plans a fleet outside any execution, and writes nothing. After an error it calls pause with
// the number of failures since it last got further, and tries again unless that returns an error.
func (w Workflow) Plan(ctx context.Context, file fleet.File, memory fleet.Memory, pause func(err error, failures int) error) (fleet.Result, error) {
	state := &fleet.Run{StartedAt: w.Now(), File: file, Key: file.Key(w.RDS.Region()), Memory: memory}
	entries, err := w.enrol(ctx, state)
	for failures := 1; err != nil; failures++ {
		if err := pause(err, failures); err != nil {
			return fleet.Result{}, err
		}
		entries, err = w.enrol(ctx, state)
	}
	for failures := 1; !state.Stopped(); failures++ {
		planned, err := w.survey(ctx, state, entries)
		if err == nil {
			state.CheckPlans(entries)
			break
		} else if planned > 0 {
			failures = 1
		}
		if err := pause(err, failures); err != nil {
			return fleet.Result{}, err
		}
	}
	state.FinishedAt = w.Now()
	return state.Result(entries), nil
}
