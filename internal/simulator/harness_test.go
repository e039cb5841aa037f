package simulator_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	east = "us-east-1"
	west = "us-west-2"
)

// start is a Tuesday.
var start = time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)

// A world is a simulator, its clock, and the real SDK client for east.
type world struct {
	*rds.Client
	t       *testing.T
	sim     *simulator.RDS
	elapsed *atomic.Int64
}

func newWorld(t *testing.T, yaml string) world {
	t.Helper()
	s, err := simulator.Parse([]byte("formatVersion: 1\n" + yaml))
	if err != nil {
		t.Fatal(err)
	}
	w := world{t: t, elapsed: new(atomic.Int64)}
	if w.sim, err = simulator.New(s, func() time.Time { return start.Add(time.Duration(w.elapsed.Load())) }); err != nil {
		t.Fatal(err)
	}
	return w.in(east)
}

func (w world) in(region string) world {
	w.Client = rds.New(rds.Options{
		Region: region, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: w.sim, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	return w
}

func (w world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w world) cluster(id string) types.DBCluster {
	return must(w.DescribeDBClusters(w.t.Context(), &rds.DescribeDBClustersInput{DBClusterIdentifier: &id})).DBClusters[0]
}

func (w world) instance(id string) types.DBInstance {
	return must(w.DescribeDBInstances(w.t.Context(), &rds.DescribeDBInstancesInput{DBInstanceIdentifier: &id})).DBInstances[0]
}

func (w world) global(id string) types.GlobalCluster {
	return must(w.DescribeGlobalClusters(w.t.Context(), &rds.DescribeGlobalClustersInput{GlobalClusterIdentifier: &id})).GlobalClusters[0]
}

func (w world) upgradeCluster(id, to string) error {
	return errOf(w.ModifyDBCluster(w.t.Context(), &rds.ModifyDBClusterInput{
		DBClusterIdentifier: &id, EngineVersion: &to, ApplyImmediately: new(true), AllowMajorVersionUpgrade: new(true),
	}))
}

func (w world) upgradeInstance(id, to string) error {
	return errOf(w.ModifyDBInstance(w.t.Context(), &rds.ModifyDBInstanceInput{
		DBInstanceIdentifier: &id, EngineVersion: &to, ApplyImmediately: new(true), AllowMajorVersionUpgrade: new(true),
	}))
}

func (w world) upgradeGlobal(id, to string) error {
	return errOf(w.ModifyGlobalCluster(w.t.Context(), &rds.ModifyGlobalClusterInput{
		GlobalClusterIdentifier: &id, EngineVersion: &to, AllowMajorVersionUpgrade: new(true),
	}))
}

func (w world) truth(id string) simulator.DatabaseState {
	w.t.Helper()
	for _, db := range w.sim.Databases() {
		if db.ID == id {
			return db
		}
	}
	w.t.Fatalf("no database %s", id)
	return simulator.DatabaseState{}
}

// want checks a database against "VERSION STATUS".
func (w world) want(id, want string) {
	w.t.Helper()
	if db := w.truth(id); db.Version+" "+db.Status != want {
		w.t.Errorf("after %v, %s is %s %s, want %s", time.Duration(w.elapsed.Load()), id, db.Version, db.Status, want)
	}
}

func (w world) accepted(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w world) refused(err error, code, text string) {
	w.t.Helper()
	var api smithy.APIError
	if !errors.As(err, &api) || api.ErrorCode() != code || !strings.Contains(api.ErrorMessage(), text) {
		w.t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }
