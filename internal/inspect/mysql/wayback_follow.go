package mysql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
)

// What CHANGE REPLICATION SOURCE takes at most.
const (
	longestPassword = 32
	longestOldHost  = 60
)

// auroraTLS turns on TLS for Aurora's replication. The flag of rds_set_external_source needs an imported certificate there.
const auroraTLS = "rds_set_binlog_source_ssl"

// checkWayBack looks on blue for what would stop it from being a replica with this login.
func (p *pair) checkWayBack(ctx context.Context, answer *sqltask.Answer) error {
	b := p.blue
	login, errLogin := b.value(ctx, "SELECT current_user()")
	setSource, errSource := b.procedure(ctx, "rds_set_external_source")
	tls, errTLS := b.procedure(ctx, auroraTLS)
	status, errStatus := b.replicaStatus(ctx)
	const running = "SELECT concat(event_schema, '.', event_name) FROM information_schema.events WHERE " + scheduled + " AND event_schema" + ofUsers
	events, errEvents := b.lines(ctx, running)
	others, errOthers := b.lines(ctx, running+" AND definer <> current_user()")
	if err := errors.Join(errLogin, errSource, errTLS, errStatus, errEvents, errOthers); err != nil {
		return err
	}
	for _, obstacle := range []struct {
		found     bool
		what, fix string
	}{
		{setSource == "", "the login cannot call RDS's replication procedures", "Name the master user's secret in sql."},
		{!strings.HasSuffix(login, "@%"), "the login " + login + " is not allowed from every host", "Name the master user's secret in sql."},
		{len(b.server.Passwd) > longestPassword, "MySQL replicates only with a password of at most 32 characters", "Give the login a shorter password."},
		{b.release < longHostNames && len(p.Blue.Host) > longestOldHost, "before 8.0.17, a source's host name can have at most 60 characters", "Leave wayBack out."},
		{status.hasSource(), "it has a replication source of its own, " + status["Source_Host"], "Reset that replication, or leave wayBack out."},
		{version.Major(p.Engine, p.To) == "5.7", "a revert stops writes with read-only schemas, which 5.7 does not have", "Leave wayBack out."},
		{
			p.aurora() && b.release < readOnlySchemas && len(others) > 0, "these events would write to it, and disabling them would change their definer: " + strings.Join(others, ", "),
			"Disable them as their definer, or leave wayBack out.",
		},
	} {
		if obstacle.found {
			answer.Findings.Add(api.Block(api.WayBackUnsupported, "", "Old blue could not follow production: "+obstacle.what+".", obstacle.fix))
		}
	}
	if p.aurora() && tls == "" {
		answer.Findings.Add(api.Warn(api.WayBackBestEffort, "", "This version of Aurora has no mysql."+auroraTLS+", so old blue follows production without TLS.",
			"Leave wayBack out if the login or the server requires TLS, or if you do."))
	}
	if p.aurora() && len(events) > 0 {
		answer.Findings.Add(api.Warn(api.WayBackBestEffort, "",
			"Aurora opens old blue for writes shortly before stepup can stop its events. One that runs in between writes to old blue, and a revert then refuses, unless you accept lost writes.",
			"Upgrade when none of them is due, or disable them until the upgrade has ended.", events...))
	}
	answer.Findings.Add(api.Note(api.WayBackLimits, "",
		"MySQL has no way to try the network path from old blue to production before the switchover. Production keeps its binary log for old blue, so a path that is opened late loses nothing.",
		"Let the database's security group admit itself, and leave room in its storage for the binary log."))
	return nil
}

// publish sees that green writes a binary log that blue could read, and has green keep it.
// The answer has blue's retention, which is never changed and so is still true in a repeat.
func (p *pair) publish(ctx context.Context, answer *sqltask.Answer) (err error) {
	if err := p.checkSource(ctx); err != nil {
		return err
	}
	if answer.Databases, err = p.green.list(ctx); err != nil {
		return err
	}
	if answer.OwnRetention, err = p.blue.retention(ctx); err != nil {
		return err
	}
	if err = p.green.retain(ctx, max(answer.OwnRetention, p.hours())); refusedWith(err) {
		answer.Findings.Add(api.Warn(api.WayBackBestEffort, "",
			"Green does not let its binlog retention be set ("+err.Error()+"), so that is done after the switchover. If RDS purges the log first, the way back is lost.",
			"Next time, set binlog retention hours on the database before the upgrade."))
		return nil
	}
	return err
}

// checkSource fails if replication from green would stop at once, or could not be trusted.
func (p *pair) checkSource(ctx context.Context) error {
	if p.green.release < readOnlySchemas {
		return errors.New("a revert stops writes with read-only schemas, which need MySQL 8.0.22")
	}
	if _, err := p.green.position(ctx); err != nil {
		return err
	}
	if _, err := p.green.query(ctx, "SHOW REPLICAS"); err != nil { // it needs the privilege that a replica does
		return err
	}
	rows, err := p.green.query(ctx, "SELECT @@global.binlog_format, @@global.collation_server, id FROM information_schema.collations WHERE collation_name = @@global.collation_server")
	if err != nil {
		return err
	}
	format, collation := rows[0][0], rows[0][1]
	switch known, err := p.blue.value(ctx, "SELECT id FROM information_schema.collations WHERE id = ?", rows[0][2]); {
	case err != nil:
		return err
	case known == "":
		return fmt.Errorf("every transaction in green's binary log names its collation_server, %s, which the old version lacks; set it to one such as utf8mb4_general_ci", collation)
	case format == "STATEMENT":
		return errors.New("green's binlog_format is STATEMENT, with which a replica's rows can differ; set it to ROW")
	case p.blue.release >= readOnlySchemas:
		return nil
	}
	unreadable, err := p.green.value(ctx, "SELECT concat_ws(' and ', if(@@global.binlog_transaction_compression, 'binlog_transaction_compression', NULL), "+
		"if(@@global.binlog_row_value_options <> '', 'binlog_row_value_options', NULL))")
	if unreadable != "" {
		return fmt.Errorf("the old version cannot read a binary log that is written with %s; reset that in green's group", unreadable)
	}
	return err
}

const retentionSetting = "binlog retention hours"

// hours is the retention that the way back needs.
func (p *pair) hours() int { return int(math.Ceil(p.Retain.Hours())) }

// retention returns for how many hours RDS keeps the binary log. NULL, which keeps nothing, is 0.
func (s *side) retention(ctx context.Context) (int, error) {
	rows, err := s.query(ctx, "CALL mysql.rds_show_configuration")
	for _, row := range rows {
		if row[0] == retentionSetting {
			return int(number(row[1])), err
		}
	}
	return 0, err
}

// retain sets the retention, and reads it back.
func (s *side) retain(ctx context.Context, hours int) error {
	if now, err := s.retention(ctx); err != nil || now == hours {
		return err
	}
	var value any
	if hours > 0 {
		value = hours
	}
	if err := s.call(ctx, "rds_set_configuration", retentionSetting, value); err != nil {
		return err
	}
	now, err := s.retention(ctx)
	if err == nil && now != hours {
		return fmt.Errorf("%s reads %d after it was set to %d", retentionSetting, now, hours)
	}
	return err
}

// shortRetention is what a binary log that has grown too large is cut down to.
const shortRetention = 1

// restoreRetention puts back the database's own retention, unless its owner has set another since.
func (p *pair) restoreRetention(ctx context.Context) error {
	now, err := p.green.retention(ctx)
	if err != nil || p.hours() <= p.OwnRetention || now != p.hours() && now != shortRetention {
		return err
	}
	return p.green.retain(ctx, p.OwnRetention)
}

// follow makes old blue a replica of production, from where production stood at the switchover.
func (p *pair) follow(ctx context.Context, answer *sqltask.Answer) error {
	if err := p.green.retain(ctx, max(p.OwnRetention, p.hours())); err != nil {
		return err
	}
	if readOnly, err := p.blue.readOnly(ctx); err != nil {
		return err
	} else if readOnly && p.aurora() {
		answer.Again, answer.Trouble = true, "Aurora has yet to lift read_only, after which stepup can protect it"
		return nil
	}
	if err := p.fenceOldBlue(ctx); err != nil {
		return err
	}
	status, err := p.blue.replicaStatus(ctx)
	if err == nil && (!status.receiving() || !status.applying()) {
		err = p.startReplication(ctx, status)
	}
	if err == nil {
		err = p.catchUp(ctx, answer)
	}
	answer.Again = answer.Trouble != "" && !answer.Lost
	return err
}

// startReplication gives the coordinates only once. A second time would apply the same changes again.
func (p *pair) startReplication(ctx context.Context, status replicaStatus) error {
	_, err := p.blue.stopReplication(ctx)
	source := p.green.server
	if err == nil && (status["Source_Host"] != p.Green.Host || status["Source_Port"] != strconv.Itoa(p.Green.Port)) {
		// On loopback, a 5.7 that was built with yaSSL shares no version of TLS with 8.0.
		tls := !p.aurora() && (!source.AllowFallbackToPlaintext || p.blue.release >= readOnlySchemas)
		err = p.blue.call(ctx, "rds_set_external_source", p.Green.Host, p.Green.Port, source.User, source.Passwd, p.Binlog.File, p.Binlog.Position, tls)
	}
	var turnOnTLS string
	if err == nil && p.aurora() {
		turnOnTLS, err = p.blue.procedure(ctx, auroraTLS)
	}
	if turnOnTLS != "" {
		err = p.blue.call(ctx, turnOnTLS, 1)
	}
	if err != nil {
		return err
	}
	return p.blue.call(ctx, "rds_start_replication")
}

func (p *pair) watch(ctx context.Context, answer *sqltask.Answer) error {
	err := p.catchUp(ctx, answer)
	if err == nil && !answer.Lost {
		err = p.capBinlog(ctx, answer)
	}
	if err != nil || answer.Lost {
		return err
	}
	return p.fenceOldBlue(ctx) // production may have new schemas
}

// capBinlog keeps the way back from filling production's storage. RDS keeps a log for its hours
// whether or not old blue has read it, so one that keeps up only needs fewer hours.
func (p *pair) capBinlog(ctx context.Context, answer *sqltask.Answer) error {
	logs, err := p.green.query(ctx, "SHOW BINARY LOGS")
	var size int64
	for _, log := range logs {
		size += number(log[1])
	}
	if err != nil || p.CapMB == 0 || size <= int64(p.CapMB)<<20 || p.hours() <= p.OwnRetention {
		return err
	}
	if answer.Trouble != "" {
		answer.Lost, answer.Trouble = true, fmt.Sprintf("production keeps more than %d MB of binary log, and %s", p.CapMB, answer.Trouble)
		return nil
	}
	if now, err := p.green.retention(ctx); err != nil || now != p.hours() {
		return err
	}
	return p.green.retain(ctx, max(p.OwnRetention, shortRetention))
}

// unpublish sees to production whatever becomes of old blue, since only production can be hurt.
func (p *pair) unpublish(ctx context.Context, _ *sqltask.Answer) error {
	err := p.restoreRetention(ctx)
	if old, unreachable := openSide(ctx, p.oldBlue); unreachable == nil {
		defer old.close()
		return errors.Join(err, old.forgetSource(ctx))
	}
	return err
}
