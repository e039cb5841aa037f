package main

import (
	"slices"

	"github.com/stepup-rds/stepup/statemachine"
)

const (
	fleetMachineName   = "stepup-fleet"
	fleetAbortReporter = "report-fleet-abort"
)

var (
	startFleets    = grant{actions: actions("states", "StartExecution"), on: own("states", "stateMachine:"+fleetMachineName)}
	describeFleets = grant{actions: actions("states", "DescribeExecution"), on: own("states", "execution:"+fleetMachineName+":*")}

	keepFleet = []grant{getItems("fleet"), putItems("fleet")}
	// A fleet has a lock of its own, whose rival holder is asked after.
	holdFleet     = []grant{getItems("lock"), putItems("lock"), describeFleets}
	concludeFleet = slices.Concat(keepFleet, announce, []grant{getItems("lock", "run"), putItems("lock", "history")})
)

// fleetFunctions change nothing in RDS: that is left to each database's own execution.
var fleetFunctions = []function{
	{name: "plan-fleet", grants: slices.Concat(keepFleet, holdFleet, planner, []grant{heedCancel, readWayBacks})},
	{name: "start-wave", grants: slices.Concat(keepFleet, holdFleet, []grant{heedCancel})},
	{name: "next-database", grants: slices.Concat(keepFleet, []grant{heedCancel, getItems("run"), putItems("cancel")})},
	{name: "check-wave", grants: slices.Concat(keepFleet, []grant{heedCancel, readAlarms})},
	{name: "report-fleet", grants: concludeFleet},
	{name: fleetAbortReporter, grants: concludeFleet, async: true},
}

var fleetMachine = machine{id: "Fleet", name: fleetMachineName, definition: statemachine.Fleet, grants: []grant{
	startUpgrades,
	{actions: actions("states", "DescribeExecution", "StopExecution"), on: describeExecutions.on},
	{actions: actions("events", "PutRule", "PutTargets", "DescribeRule"), on: own("events", "rule/StepFunctionsGetEventsForStepFunctionsExecutionRule")},
}}

func (d *deployment) addFleets() (err error) {
	if d.fleet, err = d.addMachine(fleetMachine); err != nil {
		return err
	}
	d.output("FleetStateMachineArn", "Start an execution of this state machine to upgrade a fleet in waves", d.fleet.StateMachineArn())
	d.addAbortRule("FleetAborts", d.fleet, fleetAbortReporter)
	return nil
}
