// Package api defines the documents that people and their programs exchange with stepup: the request,
// and the result with its steps and findings.
package api

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/datafile"
)

// SchemaVersion is the version of the request and result formats.
const SchemaVersion = 1

// maxRequestSize is what Step Functions takes as an input, 256 KiB, less room for the cause of a crash.
const maxRequestSize = 224 << 10

// A Request asks for one database to be brought to a version.
type Request struct {
	SchemaVersion int    `json:"schemaVersion,omitempty"`
	Database      string `json:"database"`
	TargetVersion string `json:"targetVersion"`
	Region        string `json:"region,omitempty"`
	// RoleARN is assumed for every call to RDS, to reach a database in another account.
	RoleARN     string             `json:"roleArn,omitempty"`
	AllowMajor  bool               `json:"allowMajor,omitempty"`
	DryRun      bool               `json:"dryRun,omitempty"`
	Snapshot    *bool              `json:"snapshot,omitempty"`
	StartWithin *datafile.Duration `json:"startWithin,omitempty"`
	Secondaries Pace               `json:"secondaries,omitempty"`
	Strategy    Strategy           `json:"strategy,omitempty"`
	PlanID      string             `json:"planId,omitempty"`

	Gates
	RehearsalOptions
	WayBackOptions
	SQL     *SQL     `json:"sql,omitempty"`
	Queries *Queries `json:"queries,omitempty"`
	// Deadline is how long to watch an upgrade, not counting waits at the gates.
	Deadline *datafile.Duration `json:"deadline,omitempty"`
	// ScheduledTime is set by a schedule, so that a late or repeated delivery can be told.
	ScheduledTime time.Time `json:"scheduledTime,omitzero"`

	// Ready groups for the last major on the route, in place of carried ones.
	ClusterParameterGroup string `json:"clusterParameterGroup,omitempty"`
	ParameterGroup        string `json:"parameterGroup,omitempty"`
	OptionGroup           string `json:"optionGroup,omitempty"`

	// DropParameters consents, by name, to losing parameters and options that the target cannot take.
	DropParameters []string `json:"dropParameters,omitempty"`
	// AbandonReplicas consents, by name, to an upgrade that ends these replicas.
	AbandonReplicas []string `json:"abandonReplicas,omitempty"`
	// LeaveBehind consents, by name, to losing data that does not reach the green of a blue/green deployment.
	LeaveBehind []string `json:"leaveBehind,omitempty"`
}

// SQL says how to connect to the database for the checks and ANALYZE.
type SQL struct {
	// SecretARN names a secret with "username" and "password", and optionally "host" and "port".
	SecretARN string `json:"secretArn"`
	// SharedLogin takes only the login from the secret, which serves several databases.
	SharedLogin bool `json:"sharedLogin,omitempty"`
}

// Pace says how many secondaries are upgraded at once.
type Pace string

// The paces.
const (
	Together   Pace = "together"
	OneAtATime Pace = "one-at-a-time"
)

// A Strategy is a way to carry out the upgrade.
type Strategy string

// The strategies.
const (
	InPlace   Strategy = "in-place"
	Managed   Strategy = "managed"
	BlueGreen Strategy = "blue-green"
)

var (
	targetShape  = regexp.MustCompile(`^(latest-minor|\d[a-z0-9._-]{0,62}(\.\*)?)$`)
	roleShape    = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,512}$`)
	secretShape  = regexp.MustCompile(`^arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@!-]{1,520}$`)
	notLabelSafe = regexp.MustCompile(`[^a-z0-9]+`)
	planIDShape  = regexp.MustCompile(`^t[0-9a-f]{8}-r([0-9a-f]{8})+-g[0-9a-f]{8}-q[0-9a-f]{8}$`)
)

// ParseRequest reads a request written as JSON or YAML.
func ParseRequest(data []byte) (Request, error) {
	var r Request
	if err := datafile.Decode(data, &r); err != nil {
		return Request{}, err
	}
	return r.Checked()
}

// Checked returns the request with its names as RDS stores them, or everything that is wrong with it.
func (r Request) Checked() (Request, error) {
	r.DropParameters, r.AbandonReplicas = slices.Clone(r.DropParameters), slices.Clone(r.AbandonReplicas)
	for _, name := range []*string{
		&r.Database, &r.TargetVersion, &r.Region, &r.PlanID, (*string)(&r.Secondaries), (*string)(&r.Strategy),
		&r.ClusterParameterGroup, &r.ParameterGroup, &r.OptionGroup,
	} {
		*name = fold(*name)
	}
	for _, names := range [][]string{r.DropParameters, r.AbandonReplicas} {
		for i := range names {
			names[i] = fold(names[i])
		}
	}

	var gates, trial error
	r.Gates, gates = r.Gates.checked()
	r.RehearsalOptions, trial = r.RehearsalOptions.checked(r.Strategy)
	problems := []error{r.checkDatabase(), r.checkWayBack(), r.checkQueries(), gates, trial, checkWait("startWithin", r.StartWithin, 0), checkWait("deadline", r.Deadline, time.Minute)}
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	require(r.SchemaVersion == 0 || r.SchemaVersion == SchemaVersion,
		"schemaVersion %d is not one that this release reads: write %d, or update stepup", r.SchemaVersion, SchemaVersion)
	require(r.TargetVersion != "" || !r.Upgrades(), `targetVersion is missing: give one such as "15.5", "15" or "latest-minor"`)
	require(r.TargetVersion == "" || targetShape.MatchString(r.TargetVersion),
		`targetVersion %.80q is not a version: give one such as "15.5", "15" or "latest-minor"`, r.TargetVersion)
	require(r.Region == "" || database.IsRegion(r.Region),
		`region %.80q is not a region's name: give one such as "us-east-1"`, r.Region)
	require(slices.Contains([]Pace{"", Together, OneAtATime}, r.Secondaries),
		"secondaries cannot be %.80q: write %q or %q", r.Secondaries, Together, OneAtATime)
	require(slices.Contains([]Strategy{"", InPlace, Managed, BlueGreen}, r.Strategy),
		"strategy cannot be %.80q: write %q, %q or %q", r.Strategy, InPlace, Managed, BlueGreen)
	require(r.PlanID == "" || planIDShape.MatchString(r.PlanID),
		"planId %.80q is not the id of a plan: copy it whole from the output of stepup plan", r.PlanID)
	require(len(r.LeaveBehind) == 0 || r.Strategy == BlueGreen, `leaveBehind has no effect by itself: add "strategy": "blue-green", or leave it out`)
	if r.SQL != nil {
		r.SQL = &SQL{strings.TrimSpace(r.SQL.SecretARN), r.SQL.SharedLogin}
		// What was given in its place may be a password, so it is not shown.
		require(secretShape.MatchString(r.SQL.SecretARN), "sql.secretArn is not the ARN of a secret: copy it whole from Secrets Manager")
	}
	r.RoleARN = strings.TrimSpace(r.RoleARN)
	require(r.RoleARN == "" || roleShape.MatchString(r.RoleARN),
		`roleArn %.120q is not the ARN of a role: give one such as "arn:aws:iam::123456789012:role/stepup-member"`, r.RoleARN)
	for _, group := range []string{r.ClusterParameterGroup, r.ParameterGroup, r.OptionGroup} {
		require(group == "" || database.IsIdentifier(group) && !strings.HasPrefix(group, "arn:"), "%.80q is not a group's name: give the name, not the ARN", group)
	}
	require(size(r) <= maxRequestSize, "the request takes %d KiB, and an execution can start with at most %d KiB: shorten its lists", size(r)>>10, maxRequestSize>>10)
	return r, errors.Join(problems...)
}

func (r Request) checkDatabase() error {
	if r.Database == "" {
		return errors.New("database is missing: give the identifier or ARN of a global database, a cluster or an instance")
	}
	if !strings.HasPrefix(r.Database, "arn:") {
		if strings.HasSuffix(r.Database, ".amazonaws.com") {
			return fmt.Errorf("database %.120q is an endpoint: give the identifier, which is the part before the first dot", r.Database)
		}
		if !database.IsIdentifier(r.Database) {
			return fmt.Errorf("database %.80q is not an RDS identifier: those begin with a letter and hold letters, digits and hyphens", r.Database)
		}
		return nil
	}
	ref, ok := database.ParseARN(r.Database)
	switch {
	case !ok:
		return fmt.Errorf("database %.160q is not the ARN of a global database, a cluster or an instance: copy it from the database's Configuration tab", r.Database)
	case r.Region != "" && ref.Region != "" && ref.Region != r.Region:
		return fmt.Errorf("the database's ARN is in %s and region is %s: leave region out", ref.Region, r.Region)
	}
	return nil
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// PlansOnly reports whether the request leaves the database itself alone, whatever its plan says.
func (r Request) PlansOnly() bool { return r.DryRun || r.Rehearse == Only }

// WantsSnapshot reports whether to take a snapshot before the first change.
func (r Request) WantsSnapshot() bool { return r.Snapshot == nil || *r.Snapshot }

// Patience is how long to wait for a busy database before refusing.
func (r Request) Patience() time.Duration { return orDefault(r.StartWithin, time.Hour) }

// DefaultDeadline is how long a run watches from its first change, unless the request says otherwise.
const DefaultDeadline = 36 * time.Hour

// WatchFor is how long to watch from the first change.
func (r Request) WatchFor() time.Duration { return orDefault(r.Deadline, DefaultDeadline) }

// Abandons reports whether the request consents to losing the replica.
func (r Request) Abandons(m database.Member) bool {
	return slices.Contains(r.AbandonReplicas, m.ID) || slices.Contains(r.AbandonReplicas, m.ARN)
}

// Subject returns what the request names. Its Kind is empty unless the request gives an ARN.
func (r Request) Subject(defaultRegion string) database.Ref {
	ref, ok := database.ParseARN(r.Database)
	if !ok {
		ref = database.Ref{ID: r.Database}
	}
	ref.Region = cmp.Or(ref.Region, r.Region, defaultRegion)
	return ref
}

// Label names the request in the letters that an execution's name may hold.
func (r Request) Label() string {
	what := r.TargetVersion
	if r.Revert {
		what = "revert"
	} else if r.Keep {
		what = "keep"
	}
	label := fmt.Sprintf("%.32s-%.22s", r.Subject("").ID, what)
	return strings.Trim(notLabelSafe.ReplaceAllString(label, "-"), "-")
}

// Malformed reports an error of ParseRequest as findings, one for each problem.
func Malformed(err error) Findings {
	var findings Findings
	for problem := range strings.Lines(err.Error()) {
		findings.Add(Block(InvalidRequest, "request", strings.TrimSpace(problem),
			`Correct the request. The smallest is {"database": "orders", "targetVersion": "15.5"}.`))
	}
	return findings
}
