package main

import (
	"cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
)

// A contest is an upgrade that both tools are asked for.
type contest struct {
	name     string
	scenario simulator.Scenario
	database string
	target   string
	major    bool
	// strategy is stepup's. Terraform has no such choice.
	strategy api.Strategy
	// cause is what the output must mention to have explained a failure.
	cause string
}

func contests() ([]contest, error) {
	global, globalErr := builtIn("global-minor")
	rollback, rollbackErr := builtIn("silent-rollback")

	// Where RDS's behaviour is in doubt, it is the one that the provider was written for: a wording of
	// the refusal that it knows, and no objection when it sends a member the version that it is on.
	together, singly, managed := global, global, global
	together.Behaviour = simulator.Behaviour{GlobalMinor: "refused-2026", RepeatAccepted: true}
	singly.Behaviour = simulator.Behaviour{GlobalMinor: "refused-2026", RepeatAccepted: true, OneMemberAtATime: true}
	managed.Behaviour = simulator.Behaviour{GlobalMinor: "managed"}

	return []contest{
		{name: "global-together", scenario: together, database: "orders", target: "15.5"},
		{name: "global-one-at-a-time", scenario: singly, database: "orders", target: "15.5"},
		{name: "global-managed", scenario: managed, database: "orders", target: "15.5"},
		{name: "global-managed-strategy", scenario: managed, database: "orders", target: "15.5", strategy: api.Managed},
		{name: "mistyped-global", scenario: together, database: "orders", target: "15.55", cause: "15.55"},
		{name: "mistyped-cluster", scenario: rollback, database: "analytics", target: "14.77", cause: "14.77"},
		{name: "silent-rollback", scenario: rollback, database: "analytics", target: "15.3", major: true, cause: "logical replication slot"},
	}, cmp.Or(globalErr, rollbackErr)
}

func builtIn(name string) (simulator.Scenario, error) {
	data, err := scenarios.Read(name)
	if err != nil {
		return simulator.Scenario{}, err
	}
	return simulator.Parse(data)
}
