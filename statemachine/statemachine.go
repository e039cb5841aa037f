// Package statemachine embeds the workflow definitions, so that what is deployed is what is tested.
package statemachine

import _ "embed"

// Upgrade is the definition that upgrades one database. Each ${Placeholder} other than
// ${Partition} stands for a function: ${PollStatus} is functions/poll-status.
//
//go:embed upgrade.asl.json
var Upgrade string

// Fleet is the definition that upgrades many databases in waves. Its placeholders are like
// Upgrade's, but for ${UpgradeMachine}, which stands for the machine that Upgrade defines.
//
//go:embed fleet.asl.json
var Fleet string
