package database

import "time"

// An Event is one line of RDS's event history.
type Event struct {
	// Source is the identifier of the cluster or instance.
	Source  string
	Time    time.Time
	Message string
}
