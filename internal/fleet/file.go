// Package fleet decides how many databases are upgraded in waves: which ones a file selects, what
// its loose targets mean, what starts next, and how it all ended. It is pure; package rollout acts.
package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
)

const (
	// MaxConcurrency is as many iterations as Step Functions' inline Map runs at once.
	MaxConcurrency = 40
	// MaxFileBytes leaves room, in an execution's 256 KiB of input, for what the definition wraps it in.
	MaxFileBytes = 250 << 10

	longestBake = 14 * 24 * time.Hour
)

// A File asks for many databases to be upgraded. Its Request holds the defaults, and names no database.
type File struct {
	// Name is for lists and notifications.
	Name string `json:"name,omitempty"`
	api.Request
	// ToleratedFailures is how many databases may fail before the fleet halts.
	ToleratedFailures int    `json:"toleratedFailures,omitempty"`
	Waves             []Wave `json:"waves"`
}

// A Wave is the databases that are upgraded before the next wave's.
type Wave struct {
	Name string `json:"name"`
	// Tags selects the databases that bear them all. Databases lists identifiers or ARNs instead.
	Tags      map[string]string `json:"tags,omitempty"`
	Databases []string          `json:"databases,omitempty"`
	Engine    string            `json:"engine,omitempty"`
	Regions   []string          `json:"regions,omitempty"`

	MaxConcurrency *int              `json:"maxConcurrency,omitempty"`
	Bake           datafile.Duration `json:"bake,omitempty"`
	overrides
}

// overrides are a wave's own fields of the request. Those that can switch a default off are
// repeated as pointers, to tell "off" from "not said".
type overrides struct {
	api.Request
	AllowMajor      *bool     `json:"allowMajor,omitempty"`
	Approval        *bool     `json:"approval,omitempty"`
	RoleARN         *string   `json:"roleArn,omitempty"`
	Window          *string   `json:"window,omitempty"`
	Rehearse        *string   `json:"rehearse,omitempty"`
	Alarms          *[]string `json:"alarms,omitempty"`
	DropParameters  *[]string `json:"dropParameters,omitempty"`
	AbandonReplicas *[]string `json:"abandonReplicas,omitempty"`
}

var (
	nameShape   = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._/-]{0,63}$`)
	planIDShape = regexp.MustCompile(`^f[0-9a-f]{16}$`)
)

// Parse reads a fleet file written as JSON or YAML.
func Parse(data []byte) (File, error) {
	var f File
	if err := datafile.Decode(data, &f); err != nil {
		return File{}, err
	}
	return f, f.Check()
}

// IsFile reports whether a JSON document is meant as a fleet file, and not as one database's request.
func IsFile(document []byte) bool {
	var f struct{ Waves json.RawMessage }
	return json.Unmarshal(document, &f) == nil && f.Waves != nil
}

// problems gathers what is wrong with a file, each thing once.
type problems []string

func (p *problems) require(ok bool, format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); !ok && !slices.Contains(*p, problem) {
		*p = append(*p, problem)
	}
}

// Check returns everything that is wrong with the file.
func (f File) Check() error {
	var p problems
	p.require(f.Name == "" || nameShape.MatchString(f.Name), "name %.80q will not do: use up to 64 letters, digits, spaces and hyphens", f.Name)
	p.require(f.Database == "", "a fleet has no database: list it in a wave's databases")
	p.require(f.ToleratedFailures >= 0, "toleratedFailures cannot be negative")
	p.require(f.Upgrades(), "revert and keep are for one database, and a fleet only upgrades: use stepup revert or stepup keep")
	p.require(f.PlanID == "" || planIDShape.MatchString(f.PlanID), "planId %.80q is not the id of a fleet's plan: copy it whole from the output of stepup fleet plan", f.PlanID)
	p.require(len(f.Waves) > 0, `waves is missing: give at least one, such as {"name": "staging", "tags": {"env": "staging"}}`)
	p.require(len(encode(f)) <= MaxFileBytes, "the fleet is more than the %d KiB that an execution takes: select by tags, or split it", MaxFileBytes>>10)
	inDefaults := requestProblems(f.request(Wave{}))
	for i, w := range f.Waves {
		at := fmt.Sprintf("wave %.64q", w.Name)
		if w.Name == "" {
			at = fmt.Sprintf("wave %d", i+1)
		}
		p.require(nameShape.MatchString(w.Name), "%s needs a name of up to 64 letters, digits, spaces and hyphens", at)
		p.require(w.Name == "" || !slices.ContainsFunc(f.Waves[:i], func(earlier Wave) bool { return earlier.Name == w.Name }), "%s is there twice: give each wave its own name", at)
		w.check(&p, at)
		for _, problem := range requestProblems(f.request(w)) {
			if !slices.Contains(inDefaults, problem) {
				problem = at + ": " + problem
			}
			p.require(false, "%s", problem)
		}
	}
	if len(p) > 0 {
		return errors.New(strings.Join(p, "\n"))
	}
	return nil
}

func (w Wave) check(p *problems, at string) {
	p.require((len(w.Tags) > 0) != (len(w.Databases) > 0), "%s must either select by tags or list databases", at)
	p.require(w.Database == "", "%s has a database: write databases, with a list", at)
	p.require(w.Upgrades(), "%s: revert and keep are for one database, and a fleet only upgrades", at)
	p.require(!w.DryRun && w.PlanID == "" && w.ScheduledTime.IsZero(), "%s: dryRun, planId and scheduledTime apply to the whole fleet, so move them to the top", at)
	p.require(w.Region == "" || len(w.Regions) == 0, "%s has both region and regions: keep one", at)
	p.require(w.Concurrency() >= 1 && w.Concurrency() <= MaxConcurrency,
		"%s: maxConcurrency cannot be %d: give from 1 to %d, which is as many as Step Functions' Map runs at once", at, w.Concurrency(), MaxConcurrency)
	p.require(time.Duration(w.Bake) <= longestBake, "%s: bake cannot be %s: give at most %s", at, w.Bake, datafile.Duration(longestBake))
	for _, name := range w.Databases {
		_, err := api.Request{Database: name, TargetVersion: "1"}.Checked()
		p.require(err == nil, "%s: %v", at, err)
	}
	for _, region := range w.Regions {
		p.require(IsRegion(region), `%s: %.80q is not a region's name: give one such as "us-east-1"`, at, region)
	}
}

// IsRegion reports whether a request would take the name as a region's.
func IsRegion(name string) bool {
	r, err := api.Request{Database: "any", TargetVersion: "1", Region: name}.Checked()
	return err == nil && r.Region != ""
}

func requestProblems(r api.Request) []string {
	r.Database = "any"
	if _, err := r.Checked(); err != nil {
		return strings.Split(err.Error(), "\n")
	}
	return nil
}

// request lays a wave's fields over the defaults. Going through JSON copies deeply, and covers every
// field that a request has or gains.
func (f File) request(w Wave) api.Request {
	var r api.Request
	_ = json.Unmarshal(encode(f.Request), &r)
	_ = json.Unmarshal(encode(w.overrides), &r)
	r.TargetVersion = cmp.Or(w.TargetVersion, f.TargetVersion)
	if w.Approval != nil && !r.Approval {
		r.ApprovalTimeout = w.ApprovalTimeout
	}
	r.DryRun, r.PlanID, r.ScheduledTime = false, "", time.Time{}
	return r
}

// RequestOf returns what a wave of a sound file asks for each of its databases.
func (f File) RequestOf(wave int) api.Request {
	r, _ := f.request(f.Waves[wave]).Checked() // it lacks only the database
	return r
}

// RegionsOf returns where a wave looks for its databases. home is the caller's region, or the stack's.
func (f File) RegionsOf(wave int, home string) []string {
	w := f.Waves[wave]
	regions := []string{cmp.Or(f.RequestOf(wave).Region, home)}
	if len(w.Regions) > 0 {
		regions = nil
	}
	for _, region := range w.Regions {
		regions = append(regions, fold(region))
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// Concurrency is how many of the wave's databases are upgraded at once.
func (w Wave) Concurrency() int {
	if w.MaxConcurrency == nil {
		return 1
	}
	return *w.MaxConcurrency
}

// Title names the fleet for people.
func (f File) Title() string { return strings.TrimSpace("fleet " + f.Name) }

// Key identifies the fleet from one run to the next, by what it selects and aims at. Its pace, its
// gates and its tolerance can be edited between runs.
func (f File) Key(home string) string {
	var parts []any
	for i, w := range f.Waves {
		r := f.RequestOf(i)
		parts = append(parts, w.Tags, w.Databases, w.Engine, f.RegionsOf(i, home), r.RoleARN, r.TargetVersion)
	}
	return digest(parts)
}

func digest(v any) string { return fmt.Sprintf("f%.8x", sha256.Sum256(encode(v))) }

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // the documents hold only strings, numbers and times
	}
	return data
}

// Malformed reports an error of Parse as findings, one for each problem.
func Malformed(err error) api.Findings {
	findings := api.Malformed(err)
	for i := range findings {
		findings[i].Fix = `Correct the file. The smallest is {"targetVersion": "15.5", "waves": [{"name": "all", "databases": ["orders"]}]}.`
	}
	return findings.Fit(32 << 10)
}
