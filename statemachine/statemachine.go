// Package statemachine embeds the workflow definitions, so that what is deployed is what is tested.
package statemachine

import _ "embed"

// Upgrade is the definition that upgrades one database. Each ${Placeholder} other than
// ${Partition} stands for a function: ${PollStatus} is functions/poll-status.
//
//go:embed upgrade.asl.json
var Upgrade string
