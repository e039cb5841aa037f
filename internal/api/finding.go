package api

import (
	"cmp"
	"slices"
)

// Severity says whether a finding stops an upgrade.
type Severity string

// The severities, gravest first.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// A Code names a kind of finding. Codes are kebab-case and never change.
type Code string

// A Finding is one thing that the database's owner should know, with what to do about it.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Resource string   `json:"resource"`
	Summary  string   `json:"summary"`
	Fix      string   `json:"fix"`
	// Objects names what is at fault: parameters, replicas, tables, columns.
	Objects []string `json:"objects"`
	// ObjectsOmitted counts the objects left out to keep the result small.
	ObjectsOmitted int `json:"objectsOmitted,omitempty"`
	// Source is the log file that Evidence quotes, or "events".
	Source   string   `json:"source,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
}

// Findings is a list of findings.
type Findings []Finding

// Blocked reports whether any finding is a blocker.
func (fs Findings) Blocked() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == Blocker })
}

// Blockers returns the findings that block.
func (fs Findings) Blockers() Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Severity != Blocker })
}

// Without returns the findings that are not among others.
func (fs Findings) Without(others Findings) Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return slices.ContainsFunc(others, f.same) })
}

// Has reports whether any finding has the code.
func (fs Findings) Has(code Code) bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Code == code })
}

// Add appends the findings that the list does not hold yet, so a repeated step reports nothing twice.
func (fs *Findings) Add(more ...Finding) {
	for _, f := range more {
		if f.Objects == nil {
			f.Objects = []string{}
		}
		if !slices.ContainsFunc(*fs, f.same) {
			*fs = append(*fs, f)
		}
	}
}

// Replace is Add, but a finding that the list holds already gives way: a warning may have become a blocker.
func (fs *Findings) Replace(more ...Finding) {
	*fs = fs.Without(more)
	fs.Add(more...)
}

// About returns the findings with a resource as their subject.
func (fs Findings) About(resource string) Findings {
	fs = slices.Clone(fs)
	for i := range fs {
		fs[i].Resource = resource
	}
	return fs
}

// Sort puts the gravest findings first and otherwise keeps their order.
func (fs Findings) Sort() {
	order := []Severity{Blocker, Warning, Info}
	slices.SortStableFunc(fs, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
}

func (f Finding) same(other Finding) bool {
	return f.Code == other.Code && f.Resource == other.Resource && f.Summary == other.Summary
}

// Block returns a blocker.
func Block(code Code, resource, summary, fix string, objects ...string) Finding {
	return Finding{Code: code, Severity: Blocker, Resource: resource, Summary: summary, Fix: fix, Objects: objects}
}

// Warn returns a warning.
func Warn(code Code, resource, summary, fix string, objects ...string) Finding {
	return Finding{Code: code, Severity: Warning, Resource: resource, Summary: summary, Fix: fix, Objects: objects}
}

// Note returns a finding that only informs.
func Note(code Code, resource, summary, fix string, objects ...string) Finding {
	return Finding{Code: code, Severity: Info, Resource: resource, Summary: summary, Fix: fix, Objects: objects}
}
