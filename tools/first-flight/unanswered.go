package main

// An unanswered is an open question that a flight cannot settle.
type unanswered struct {
	Question string `json:"question"`
	Reason   string `json:"reason"`
}

var beyondInPlace = []unanswered{
	{"What does RDS do with other engines, global databases, replicas, or an upgrade that fails?", "The flight has one empty Aurora PostgreSQL cluster."},
}

var beyondRehearsal = []unanswered{
	{"Do logical slots survive into a clone, and does RDS disable its subscriptions?", "The cluster has neither, and a subscription needs a second server."},
	{"Does a pg_cron job on a copy write to a remote server?", "The cluster has no job and no remote server."},
	{"Does a copy of a MySQL replica get a new server UUID, and can its events call Lambda or S3?", "The flight has no MySQL."},
	{"Does a recent snapshot shorten an upgrade?", "That needs an RDS instance with data, upgraded twice."},
}

var beyondBlueGreen = []unanswered{
	{"Which status follows a switchover that timed out?", "An idle cluster switches over in time."},
	{"Does a green that fails show PROVISIONING_FAILED?", "Nothing makes it fail. If it does, the deployment's statuses tell."},
	{"Does the deployment's status change when replication is degraded?", "The flight runs no DDL while green follows."},
	{"May the stack delete a green through aws:ViaAWSService?", "The stack deletes only a green that it gives up, and the flight cleans up with your credentials."},
}

var beyondWayBack = []unanswered{
	{"Does RDS mark the changes that it forwards to green with an origin?", "Nothing writes to blue while the slot exists."},
	{"Can a session override read-only on old blue before the deployment is deleted?", "stepup deletes the deployment first."},
	{"Does CONNECTION LIMIT 0 lock the master user out?", "The flight sets no limit."},
	{"Does a security group that admits only the application stop old blue?", "A flight tries only the group that it is given."},
	{"Does MySQL's green inherit binlog retention hours or let it be set, and which replication procedures does Aurora MySQL 3 have?", "The flight has no MySQL."},
	{"How long does a new name take to resolve, and must an RDS Proxy target be registered again?", "The flight has no client and no proxy."},
}
