package sfn

import (
	"context"
	"strings"
)

// The stack's two machines have names that differ only in these.
const (
	upgradeSuffix = "-upgrade"
	fleetSuffix   = "-fleet"
)

// Fleets returns a client for the machine that runs the same stack's fleets. They are recorded in c's store.
func (c *Client) Fleets() *Client {
	fleets := *c
	fleets.machine.Resource = strings.TrimSuffix(c.machine.Resource, upgradeSuffix) + fleetSuffix
	return &fleets
}

// FleetRunning reports whether the fleet's execution with a name is still running.
func (c *Client) FleetRunning(ctx context.Context, name string) (bool, error) {
	return c.Fleets().Running(ctx, name)
}

// upgradeMachine returns the machine that upgrades one database, given either of a stack's two.
func upgradeMachine(machine string) string {
	if stack, ok := strings.CutSuffix(machine, fleetSuffix); ok {
		return stack + upgradeSuffix
	}
	return machine
}
