package simulator

import (
	"encoding/json"
	"fmt"
	"time"
)

// FormatVersion is the version of the scenario format that Parse reads.
const FormatVersion = 1

// A Scenario is one AWS account: its databases, what RDS offers it, and what
// goes wrong. Every zero value is a working default.
type Scenario struct {
	FormatVersion int    `json:"formatVersion"`
	Name          string `json:"name,omitempty"`
	Description   string `json:"description,omitempty"`
	// Date is where the caller should start its virtual clock. The simulator
	// counts every duration from the clock's reading at New, whatever that is.
	Date time.Time `json:"date,omitzero"`
	// Region is home to whatever names no region. Default us-east-1.
	Region string `json:"region,omitempty"`

	Catalogue Catalogue `json:"catalogue,omitzero"`

	GlobalClusters []GlobalCluster `json:"globalClusters,omitempty"`
	Clusters       []Cluster       `json:"clusters,omitempty"`
	Instances      []Instance      `json:"instances,omitempty"`

	ParameterGroups        []Group `json:"parameterGroups,omitempty"`
	ClusterParameterGroups []Group `json:"clusterParameterGroups,omitempty"`
	OptionGroups           []Group `json:"optionGroups,omitempty"`

	// Work is what the databases do by themselves, and ClosedSecurityGroups are those without outbound rules.
	Work                 []Work   `json:"work,omitempty"`
	ClosedSecurityGroups []string `json:"closedSecurityGroups,omitempty"`

	Alarms []Alarm `json:"alarms,omitempty"`

	// Quotas is keyed by RDS's quota name, such as ManualSnapshots.
	Quotas map[string]Quota `json:"quotas,omitempty"`

	Timing     Timing      `json:"timing,omitzero"`
	Behaviour  Behaviour   `json:"behaviour,omitzero"`
	Faults     Faults      `json:"faults,omitzero"`
	Happenings []Happening `json:"happenings,omitempty"`

	// Request and Expect are for whoever runs the scenario; RDS ignores them.
	Request json.RawMessage `json:"request,omitempty"`
	Expect  Expect          `json:"expect,omitzero"`
}

// Expect is how the scenario's request should end.
type Expect struct {
	Outcome string `json:"outcome,omitempty"`
	// Findings are codes that the result must contain, among any others.
	Findings []string `json:"findings,omitempty"`
}

// A Quota is a regional limit.
type Quota struct {
	// Max replaces AWS's default limit.
	Max int `json:"max,omitempty"`
	// Used is taken up by resources that the scenario does not list.
	Used int `json:"used,omitempty"`
	// Region confines the entry to one region.
	Region string `json:"region,omitempty"`
}

// A Group is a custom parameter, cluster parameter or option group.
type Group struct {
	Name string `json:"name"`
	// Region defaults to every region where a database names the group, or
	// else to the scenario's.
	Region string `json:"region,omitempty"`
	// Family (for parameters) and Engine and Major (for options) default to
	// those of the database that names the group.
	Family     string            `json:"family,omitempty"`
	Engine     string            `json:"engine,omitempty"`
	Major      string            `json:"major,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Options    []Option          `json:"options,omitempty"`
	Tags       map[string]string `json:"tags,omitempty"`
}

// An Option is an entry of an option group.
type Option struct {
	Name           string            `json:"name"`
	Version        string            `json:"version,omitempty"`
	Port           int               `json:"port,omitempty"`
	SecurityGroups []string          `json:"securityGroups,omitempty"`
	Settings       map[string]string `json:"settings,omitempty"`
}

// Timing is how long RDS takes. The two lags are pointers because zero is a
// useful value for them.
type Timing struct {
	// StartLag passes between an accepted call and "upgrading". Default 45s.
	StartLag *Duration `json:"startLag,omitempty"`
	// InstanceLag is how long each instance outlasts the one before it, the
	// writer outlasting its cluster. Default 20s.
	InstanceLag *Duration `json:"instanceLag,omitempty"`
	Minor       Duration  `json:"minor,omitempty"`    // default 5m
	Major       Duration  `json:"major,omitempty"`    // default 15m
	Snapshot    Duration  `json:"snapshot,omitempty"` // default 2m
	Reboot      Duration  `json:"reboot,omitempty"`   // default 1m
	Modify      Duration  `json:"modify,omitempty"`   // default 30s
	// Create is for a new database or a clone (default 5m), and Restore for a
	// full copy or a green (default 20m).
	Create  Duration `json:"create,omitempty"`
	Restore Duration `json:"restore,omitempty"`
	Delete  Duration `json:"delete,omitempty"` // default 3m
	// Initialize (default none) is how long a restored or green instance outside
	// Aurora still loads its storage after it has been created.
	Initialize Duration `json:"initialize,omitempty"`
	// Settle (default 9m) and CatchUp (default none) are how long green is still
	// modifying, and behind, once its deployment is AVAILABLE.
	Settle  Duration `json:"settle,omitempty"`
	CatchUp Duration `json:"catchUp,omitempty"`
}

func (t Timing) startLag() time.Duration {
	if t.StartLag == nil {
		return 45 * time.Second
	}
	return time.Duration(*t.StartLag)
}

func (t Timing) instanceLag() time.Duration {
	if t.InstanceLag == nil {
		return 20 * time.Second
	}
	return time.Duration(*t.InstanceLag)
}

// A Duration is a time.Duration that files spell as "90s" or "1h30m".
type Duration time.Duration

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) {
	return json.Marshal(time.Duration(d).String())
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		if parsed, err := time.ParseDuration(text); err == nil {
			*d = Duration(parsed)
			return nil
		}
	}
	return fmt.Errorf("%s is not a duration: write a number with a unit, such as 90s, 5m or 1h30m", data)
}

func (d Duration) or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}
