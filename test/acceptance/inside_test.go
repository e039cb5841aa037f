package acceptance

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

const sql = "sql: {secretArn: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:app-AbCdEf'}"

// An inspector stands in for a database's inside. Real servers are tested in package inspect.
type inspector struct {
	findings   api.Findings
	checkErr   error
	analyzeErr error
	slices     int
	// slow makes a check last until it is cut short.
	slow bool

	// visits records each call, with the version that the primary was on.
	visits []string
}

func (i *inspector) Check(ctx context.Context, _ api.SQL, primary database.Member, to string) (api.Findings, error) {
	if i.slow {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	i.visits = append(i.visits, "check "+primary.Version+" for "+to)
	return i.findings, i.checkErr
}

func (i *inspector) Analyze(_ context.Context, _ api.SQL, primary database.Member, cursor json.RawMessage) (json.RawMessage, api.Findings, error) {
	done, _ := strconv.Atoi(string(cursor))
	i.visits = append(i.visits, "analyze "+primary.Version+" from "+strconv.Itoa(done))
	if i.analyzeErr != nil || done+1 >= i.slices {
		return nil, nil, i.analyzeErr
	}
	return json.RawMessage(strconv.Itoa(done + 1)), nil, nil
}

func inspected(t *testing.T, inside *inspector) account {
	t.Parallel()
	a := open(t, parse(t, postgres))
	a.Workflow.Inspector = inside
	return a
}

func TestABlockerInsideRefusesBeforeAnyWrite(t *testing.T) {
	inside := &inspector{findings: api.Findings{api.Block("reg-type-columns", "", "A column has a reg* type.", "Change it.", "public.t.c")}}
	r := inspected(t, inside).run(to("16.8", major, sql)).want(api.Refused, "blocker reg-type-columns app public.t.c")
	for _, call := range r.calls {
		equal(t, call.Write, false)
	}
}

func TestAnalyzeFollowsTheLastHopInSlices(t *testing.T) {
	inside := &inspector{slices: 3}
	r := inspected(t, inside).run(to("16.8", major, sql)).want(api.Upgraded)
	equal(t, inside.visits, list("check 15.10 for 16.8", "analyze 16.8 from 0", "analyze 16.8 from 1", "analyze 16.8 from 2"))
	equal(t, r.Findings, nil)
	equal(t, len(r.HandBack.ToDo), 1) // the extensions alone
}

func TestAnInsideThatCannotBeReachedOnlyWarns(t *testing.T) {
	down := errors.New("connection refused")
	r := inspected(t, &inspector{checkErr: down, analyzeErr: down}).run(to("16.8", major, sql))
	r.want(api.Upgraded, "warning check-skipped refused", "warning analyze-incomplete refused finish")
	contains(t, r.HandBack.ToDo[0], "ANALYZE")
}

func TestACheckThatRunsOutOfTimeOnlyWarns(t *testing.T) {
	a := inspected(t, &inspector{slow: true})
	inspect := a.Handlers["InspectDatabase"]
	a.Handlers["InspectDatabase"] = func(ctx context.Context, payload []byte) ([]byte, error) {
		return inspect(mereDeadline{ctx, time.Now().Add(time.Second)}, payload)
	}
	a.run(to("16.8", major, sql)).want(api.Upgraded, "warning check-skipped deadline")
}

// A mereDeadline does not end when its time has come, so only a handler that stops by itself returns.
type mereDeadline struct {
	context.Context
	at time.Time
}

func (c mereDeadline) Deadline() (time.Time, bool) { return c.at, true }

func TestStoppingAnalyzeLeavesTheUpgradeStanding(t *testing.T) {
	r := inspected(t, &inspector{slices: 9}).runUntil(to("16.8", major, sql), entering("WaitToAnalyze"))
	r.want(api.Upgraded, "warning analyze-incomplete")
}

func TestAMinorDoesNotLookInside(t *testing.T) {
	inside := &inspector{}
	inspected(t, inside).run(to("15.12", sql)).want(api.Upgraded)
	equal(t, inside.visits, nil)
}

func TestAStackWithoutSQLRefusesIt(t *testing.T) {
	inside := &inspector{}
	a := inspected(t, inside)
	a.Workflow.Policy.Off = list(api.FeatureSQL)
	a.run(to("16.8", major, sql)).want(api.Refused, "blocker feature-off features.sql")
	equal(t, inside.visits, nil)
}
