package simulator

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A builtInParameter exists on some engines, from one major until another.
type builtInParameter struct {
	engines     []string
	from, until string
	ParameterDefinition
}

const (
	typeBoolean = "boolean"
	typeInteger = "integer"
	typeList    = "list"

	sqlModes = "ANSI_QUOTES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION,NO_ZERO_DATE,NO_ZERO_IN_DATE,ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,TRADITIONAL"
)

var (
	anyPostgres = []string{postgres, auroraPostgres}
	anyMySQL    = []string{mysql, auroraMySQL, mariadb}
	realMySQL   = []string{mysql, auroraMySQL}
)

// builtInParameters has an example of each thing that a new family does to a
// setting. Of two entries with one name, the later wins.
var builtInParameters = []builtInParameter{
	{anyPostgres, "", "", ParameterDefinition{Name: "work_mem", DataType: typeInteger, AllowedValues: "64-2147483647"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "statement_timeout", DataType: typeInteger, AllowedValues: "0-2147483647"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "log_min_duration_statement", DataType: typeInteger, AllowedValues: "-1-2147483647"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "log_statement", AllowedValues: "none,ddl,mod,all"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "default_transaction_read_only", DataType: typeBoolean, AllowedValues: "0,1"}},
	{anyPostgres, "13", "", ParameterDefinition{Name: "max_slot_wal_keep_size", DataType: typeInteger, AllowedValues: "-1-2147483647", ClusterOnly: true}},
	{anyPostgres, "", "", ParameterDefinition{Name: "random_page_cost", DataType: "float", AllowedValues: "0-2147483647"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "max_connections", DataType: typeInteger, AllowedValues: "6-8388607", Static: true, Default: "LEAST({DBInstanceClassMemory/9531392},5000)"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "shared_preload_libraries", DataType: typeList, AllowedValues: "auto_explain,pg_cron,pg_stat_statements,pgaudit,pglogical", Static: true, Default: "pg_stat_statements"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "data_directory", Static: true, Unmodifiable: true, Default: "/rdsdbdata/db"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "rds.logical_replication", DataType: typeBoolean, AllowedValues: "0,1", Static: true, ClusterOnly: true, Default: "0"}},
	{anyPostgres, "", "", ParameterDefinition{Name: "rds.force_ssl", DataType: typeBoolean, AllowedValues: "0,1", ClusterOnly: true, Default: "0"}},
	{[]string{postgres}, "15", "", ParameterDefinition{Name: "rds.force_ssl", DataType: typeBoolean, AllowedValues: "0,1", Default: "1"}},
	{[]string{auroraPostgres}, "", "", ParameterDefinition{Name: "rds.global_db_rpo", DataType: typeInteger, AllowedValues: "20-2147483647", ClusterOnly: true}},
	{anyPostgres, "10", "", ParameterDefinition{Name: "max_logical_replication_workers", DataType: typeInteger, AllowedValues: "0-262143", Static: true}},
	{anyPostgres, "", "13", ParameterDefinition{Name: "wal_keep_segments", DataType: typeInteger, AllowedValues: "0-2147483647"}},
	{anyPostgres, "", "14", ParameterDefinition{Name: "operator_precedence_warning", DataType: typeBoolean, AllowedValues: "0,1"}},
	{anyPostgres, "", "16", ParameterDefinition{Name: "vacuum_defer_cleanup_age", DataType: typeInteger, AllowedValues: "0-1000000"}},
	{anyPostgres, "", "17", ParameterDefinition{Name: "old_snapshot_threshold", DataType: typeInteger, AllowedValues: "-1-86400", Static: true}},
	{anyPostgres, "", "14", ParameterDefinition{Name: "password_encryption", AllowedValues: "md5,scram-sha-256,on,off"}},
	{anyPostgres, "14", "", ParameterDefinition{Name: "password_encryption", AllowedValues: "md5,scram-sha-256"}},

	{anyMySQL, "", "", ParameterDefinition{Name: "max_connections", DataType: typeInteger, AllowedValues: "1-100000", Default: "{DBInstanceClassMemory/12582880}"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "read_only", DataType: typeBoolean, AllowedValues: "0,1", Default: "{TrueIfReplica}"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "event_scheduler", AllowedValues: "ON,OFF", Default: "OFF"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "slow_query_log", DataType: typeBoolean, AllowedValues: "0,1"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "long_query_time", DataType: "float", AllowedValues: "0-31536000"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "performance_schema", DataType: typeBoolean, AllowedValues: "0,1", Static: true, Default: "0"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "datadir", Static: true, Unmodifiable: true, Default: "/rdsdbdata/db/"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "lower_case_table_names", DataType: typeInteger, AllowedValues: "0,1", Static: true, ClusterOnly: true}},
	{anyMySQL, "", "", ParameterDefinition{Name: "binlog_format", AllowedValues: "ROW,STATEMENT,MIXED", Default: "MIXED"}},
	{[]string{auroraMySQL}, "", "", ParameterDefinition{Name: "binlog_format", AllowedValues: "ROW,STATEMENT,MIXED,OFF", Static: true, ClusterOnly: true, Default: "OFF"}},
	{anyMySQL, "", "", ParameterDefinition{Name: "sql_mode", DataType: typeList, AllowedValues: sqlModes + ",NO_AUTO_CREATE_USER"}},
	{realMySQL, "8.0", "", ParameterDefinition{Name: "sql_mode", DataType: typeList, AllowedValues: sqlModes}},
	{realMySQL, "", "8.0", ParameterDefinition{Name: "query_cache_size", DataType: typeInteger, AllowedValues: "0-9223372036854774807"}},
	{realMySQL, "", "8.0", ParameterDefinition{Name: "tx_isolation", AllowedValues: "READ-UNCOMMITTED,READ-COMMITTED,REPEATABLE-READ,SERIALIZABLE"}},
	{realMySQL, "", "8.0", ParameterDefinition{Name: "default_authentication_plugin", AllowedValues: "mysql_native_password,sha256_password", Static: true}},
	{realMySQL, "8.0", "8.4", ParameterDefinition{Name: "default_authentication_plugin", Static: true, Unmodifiable: true, Default: "mysql_native_password"}},
}

// parameterDefinitions lists a family's parameters by name.
func (r *RDS) parameterDefinitions(kind Kind, family, engine, major string) []ParameterDefinition {
	byName := map[string]ParameterDefinition{}
	for _, spec := range slices.Concat(r.scenario.ParameterGroups, r.scenario.ClusterParameterGroups) {
		for name := range spec.Parameters {
			byName[name] = ParameterDefinition{Name: name}
		}
	}
	for _, p := range builtInParameters {
		if slices.Contains(p.engines, engine) {
			delete(byName, p.Name)
		}
	}
	for _, p := range builtInParameters {
		if slices.Contains(p.engines, engine) && !below(major, p.from) && (p.until == "" || below(major, p.until)) {
			byName[p.Name] = p.ParameterDefinition
		}
	}
	if p, offered := byName["event_scheduler"]; offered && r.switches.EventsOnByDefault {
		p.Default = ""
		byName[p.Name] = p
	}
	if name := "cron.launch_active_jobs"; isPostgres(engine) && r.switches.CronSwitchable {
		byName[name] = ParameterDefinition{Name: name, DataType: typeBoolean, AllowedValues: "0,1"}
	}
	for _, p := range r.scenario.Catalogue.Parameters {
		if len(p.Families) == 0 || slices.Contains(p.Families, family) {
			byName[p.Name] = p
		}
	}
	maps.DeleteFunc(byName, func(_ string, p ParameterDefinition) bool {
		return p.Removed || p.ClusterOnly && isAurora(engine) && kind == KindParameterGroup
	})
	return slices.SortedFunc(maps.Values(byName), func(a, b ParameterDefinition) int { return cmp.Compare(a.Name, b.Name) })
}

var numberRange = regexp.MustCompile(`^(-?[\d.]+)-(-?[\d.]+)$`)

func (p ParameterDefinition) allows(value string) bool {
	// A formula is worked out only on the instance.
	if p.AllowedValues == "" || strings.Contains(value, "{") {
		return true
	}
	items := pick(p.DataType == typeList, strings.Split(value, ","), []string{value})
	return !slices.ContainsFunc(items, func(item string) bool {
		return !slices.ContainsFunc(strings.Split(p.AllowedValues, ","), func(allowed string) bool {
			return strings.EqualFold(allowed, strings.TrimSpace(item)) || inRange(item, allowed)
		})
	})
}

func inRange(value, bounds string) bool {
	match := numberRange.FindStringSubmatch(bounds)
	if match == nil {
		return false
	}
	n, errValue := strconv.ParseFloat(value, 64)
	low, errLow := strconv.ParseFloat(match[1], 64)
	high, errHigh := strconv.ParseFloat(match[2], 64)
	return cmp.Or(errValue, errLow, errHigh) == nil && low <= n && n <= high
}
