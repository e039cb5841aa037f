package soak

import (
	"math/rand/v2"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// databaseID is what every request names.
const databaseID = "db"

// epoch is a Tuesday morning.
var epoch = time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)

// generators each decide one side of a case, and may build on those before them.
var generators = []func(*draft){
	(*draft).topology,
	(*draft).route,
	(*draft).options,
	(*draft).settings,
	(*draft).behaviour,
	(*draft).timing,
	(*draft).past,
	(*draft).trials,
	(*draft).gates,
	(*draft).upgradeFaults,
	(*draft).happenings,
	(*draft).faults,
	(*draft).executions,
	(*draft).obstacles,
}

// A draft is a case in the making.
type draft struct {
	Case
	*rand.Rand
	engine engine
	// from and to are rungs of the engine's ladder.
	from, to int
	// clusters and instances point into the scenario, at its members; the primary is first.
	clusters  []*simulator.Cluster
	instances []*simulator.Instance
}

// Generate returns the case of a seed.
func Generate(seed uint64) Case {
	d := &draft{Rand: rand.New(rand.NewPCG(seed, 0)), Case: Case{
		Seed:     seed,
		Scenario: simulator.Scenario{FormatVersion: simulator.FormatVersion, Date: epoch},
		Request:  api.Request{Database: databaseID},
	}}
	for _, generate := range generators {
		generate(d)
	}
	return d.Case
}

func (d *draft) chance(percent int) bool { return d.IntN(100) < percent }

// sometimes is chance for what the tally should show.
func (d *draft) sometimes(percent int, trait string) bool {
	chosen := d.chance(percent)
	if chosen {
		d.trait(trait)
	}
	return chosen
}

func (d *draft) trait(name string) { d.Traits = append(d.Traits, name) }

func oneOf[T any](d *draft, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *draft) seconds(choices ...int) simulator.Duration {
	return simulator.Duration(time.Duration(oneOf(d, choices...)) * time.Second)
}

// members returns the identifiers of the clusters and of the instances outside them, the primary first.
func (d *draft) members() []string {
	var ids []string
	for _, c := range d.clusters {
		ids = append(ids, c.ID)
	}
	for _, i := range d.instances {
		ids = append(ids, i.ID)
	}
	return ids
}

func (d *draft) global() bool { return len(d.Scenario.GlobalClusters) > 0 }

func (d *draft) major() bool { return d.engine.major(d.from) != d.engine.major(d.to) }
