package soak

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

var reverts = flag.Uint64("reverts", 20, "how many seeds of reverts to run")

const (
	logicalGroup     = `[{name: logical, parameters: {rds.logical_replication: "1"}}]`
	thereWithWayBack = `
timing: {restore: 1m, settle: 10s, major: 1m}
request: {database: db, targetVersion: "16.8", allowMajor: true, snapshot: false, strategy: blue-green, wayBack: 300h,
  sql: {secretArn: "arn:aws:secretsmanager:us-east-1:123456789012:secret:db"}}`
)

var revertAccounts = []string{
	`instances: [{id: db, engine: postgres, version: "15.10", parameterGroup: logical, replicas: [{id: db-read}]}]` + "\nparameterGroups: " + logicalGroup,
	`clusters: [{id: db, engine: aurora-postgresql, version: "15.10", parameterGroup: logical, instances: [{}, {}]}]` + "\nclusterParameterGroups: " + logicalGroup,
}

func revertFault(dice *rand.Rand) Fault {
	pick := func(among ...string) string { return among[dice.IntN(len(among))] }
	f := Fault{Kind: faultKinds[dice.IntN(len(faultKinds))], State: "WayBack", Skip: dice.IntN(6), Count: []int{1, 1, 1, 2, 12}[dice.IntN(5)]}
	if dice.IntN(5) == 0 {
		f.State, f.Skip = pick("Report", "ValidateTargetVersion", "Prepare", "BlueGreen"), dice.IntN(2)
	}
	switch f.Kind {
	case StoreDown, StoreLostReply:
		f.Call, f.After = "store", dice.IntN(9)
	case StaleRead:
		f.Call = "Describe"
	case TopicDown:
		f.Call, f.State = "topic", "Report"
	case Throttle, ServerError, LostReply:
		f.Call = pick("Modify", "Modify", "Describe", "sql", "sql stop-writes", "sql release", "sql reopen")
	default:
		f.Call = pick("Modify", "sql", "sql stop-writes", "store", "store.Swap")
		f.After = dice.IntN(2)
	}
	return f
}

// Two servers stand for the inside of blue and green, with a client that writes to whichever has the name.
// They do what sqltask says of each action. The SQL itself is tested on real servers, in test/live.
type twoServers struct {
	*world
	complain                                complaint
	blueID                                  string
	blueRows, greenRows, acknowledged       int
	published, following, fenced, greenShut bool
}

func (s *twoServers) named(id string) (db simulator.DatabaseState, found bool) {
	all := s.rds.Databases()
	if i := slices.IndexFunc(all, func(db simulator.DatabaseState) bool { return db.ID == id }); i >= 0 {
		return all[i], true
	}
	return db, false
}

func (s *twoServers) switched() bool {
	return slices.ContainsFunc(s.rds.Databases(), func(db simulator.DatabaseState) bool { return db.Promoted })
}

// write is the client's turn. It reports whether the write was acknowledged.
func (s *twoServers) write() bool {
	db, found := s.named("db")
	switch isBlue := db.ResourceID == s.blueID; {
	case !found || isBlue && s.fenced || !isBlue && s.greenShut:
		return false
	case isBlue && s.switched() && !s.greenShut:
		s.complain("two writers: old blue has the name and takes writes, and so would green, from a client that has cached its address")
	case isBlue && !s.switched():
		s.blueRows, s.greenRows = s.blueRows+1, s.greenRows+1
	case isBlue:
		s.blueRows++
	default:
		s.greenRows++
	}
	s.acknowledged++
	return true
}

func (s *twoServers) run(ctx context.Context, task sqltask.Task) (answer sqltask.Answer, err error) {
	in := invocationOf(ctx)
	in.sleep(0)
	err = in.call("sql "+string(task.Action), string(task.Action), func(kind FaultKind) (err error) {
		if s.write(); kind != ServerError && kind != Throttle {
			answer, err = s.do(task)
		}
		if s.write(); kind == ServerError || kind == Throttle || kind == LostReply {
			in.hit()
			return errConnection
		}
		return err
	})
	in.note(in.Execution, "  sql %s: %v", task.Action, err)
	return answer, err
}

func (s *twoServers) do(task sqltask.Task) (answer sqltask.Answer, _ error) {
	for _, server := range []sqltask.Server{task.Blue, task.Green} {
		if _, found := s.named(server.ID); server.ID != "" && !found {
			return answer, errors.New("no such host")
		}
	}
	switch task.Action {
	case sqltask.Publish:
		if s.switched() && !s.published {
			s.complain("a slot was made after the switchover")
		}
		s.published = true
	case sqltask.Follow:
		s.fenced, s.following, answer.Lost = true, s.published, !s.published
	case sqltask.Unpublish:
		s.published, s.following = false, false
	case sqltask.StopWrites:
		if s.greenShut = true; s.following {
			s.blueRows = s.greenRows
		} else {
			answer.Findings.Add(api.Block(api.WritesLost, "", "Old blue is behind.", "Accept that."))
		}
	case sqltask.Reopen:
		s.greenShut = false
	case sqltask.Release:
		s.following, s.fenced = false, false
	case sqltask.CheckOpen:
		if s.fenced {
			return answer, errors.New("it is still read-only")
		}
	default:
	}
	return answer, nil
}

func (*twoServers) Check(context.Context, api.SQL, database.Member, string) (api.Findings, error) {
	return nil, nil
}

func (*twoServers) Analyze(context.Context, api.SQL, database.Member, json.RawMessage) (json.RawMessage, api.Findings, error) {
	return nil, nil, nil
}

// judge holds an execution's claim to the truth at its end.
func (s *twoServers) judge(e *Execution) {
	db, _ := s.named("db")
	switch outcome := e.Outcome(); {
	case len(e.Crashes) > 0:
		s.complain("%s crashed: %s", e.Name, e.Crashes[0])
	case len(e.Struck) == 0 && !outcome.Succeeded():
		s.complain("%s met no fault, and ended %s", e.Name, outcome)
	case outcome == api.Reverted && (db.Version != "15.10" || !s.write()):
		s.complain("%s ended reverted, and db is %+v", e.Name, db)
	case e.Request.Revert && (outcome == api.Refused || outcome == api.Cancelled) && len(e.Result.Steps) > 0 && !e.Result.Findings.Has(api.Locked) && !s.write():
		s.complain("%s ended %s, and db takes no writes", e.Name, outcome)
	}
}

// until runs a request under the faults, and then without them, until it succeeds.
func (s *twoServers) until(request api.Request, faulty bool) {
	for try := range 6 {
		s.calmed = !faulty || try >= 2
		e := s.execute(request)
		if s.judge(e); e.Outcome().Succeeded() {
			return
		}
		for range 10 {
			s.sleep(calm / 10)
			s.write()
		}
	}
	s.complain("no rerun of %+v succeeded", request.WayBackOptions)
}

func TestRevertSeeds(t *testing.T) {
	// These seeds have found faults: an abort under the function that stops writes, and a lost write of the record.
	seeds := []uint64{91, 165, 206, 219, 328, 387}
	for n := range *reverts {
		seeds = append(seeds, *first+n)
	}
	for _, n := range seeds {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			dice := rand.New(rand.NewPCG(n, 2))
			c := handWritten(t, "\n"+revertAccounts[dice.IntN(len(revertAccounts))]+thereWithWayBack)
			c.Seed, c.Deployed, c.Punctual = n, dice.IntN(2) == 0, false
			for range 1 + dice.IntN(3) {
				c.Faults = append(c.Faults, revertFault(dice))
			}
			w, err := newWorld(c)
			if err != nil {
				t.Fatal(err)
			}
			s := &twoServers{world: w, complain: t.Errorf}
			blue, _ := s.named("db")
			before := s.truth().nodes()
			s.blueID, w.workflow.SQL, w.workflow.Inspector = blue.ResourceID, s.run, s

			s.until(c.Request, dice.IntN(4) == 0)
			s.write()
			s.until(api.Request{Database: "db", WayBackOptions: api.WayBackOptions{Revert: true}}, true)

			for _, was := range before {
				if is, _ := s.named(was.ID); is.ResourceID != was.ResourceID {
					t.Errorf("a lost name: %s is %+v", was.ID, is)
				}
			}
			if !s.write() || s.blueRows != s.acknowledged || slices.ContainsFunc(s.rds.Deletions(), func(d simulator.Deletion) bool { return d.Promoted || d.CreatedBy == "" }) {
				t.Errorf("db has %d of %d acknowledged rows, after the deletions %v", s.blueRows, s.acknowledged, s.rds.Deletions())
			}
			if t.Failed() {
				lines := where(w.Trace, func(l Line) bool {
					return !l.Read && (strings.HasPrefix(l.Text, " ") || strings.HasPrefix(l.Text, "ends"))
				})
				t.Logf("faults %+v", c.Faults)
				for _, l := range lines {
					t.Log(l.At, l.Execution, l.Text)
				}
			}
		})
	}
}
