package live

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

const (
	postgresReadOnly = "default_transaction_read_only"
	preloaded        = "shared_preload_libraries"
)

var (
	// postgresBase has what a snapshot needs, which RDS takes from the storage. Every version reads hot_standby as its own name for that level.
	postgresBase = []string{"autovacuum = on", "wal_level = hot_standby", "max_wal_senders = 10", "hot_standby = on"}
	// postgresLogical has room for blue/green to give each database a slot and a worker, and has a stopped worker start again soon.
	postgresLogical = Parameters{
		"wal_level": "logical", "max_wal_senders": "35", "max_replication_slots": "35",
		"max_logical_replication_workers": "35", "max_worker_processes": "40", "wal_retrieve_retry_interval": "500",
	}
	// postgresReserved would move the server's files or sockets, or need files that are not there.
	postgresReserved = regexp.MustCompile(`^(data_directory|port|listen_addresses|ssl|(config|hba|ident|external_pid)_file|unix_socket_.*|archive_.*|logging_collector)$`)
	// extensionParameter is the form of name that any version accepts, for a library that may be loaded later.
	extensionParameter = regexp.MustCompile(`^[a-z_]\w*\.[a-z_]\w*$`)
)

// postgresSettings turns a group's values into lines of postgresql.conf.
func postgresSettings(parameters Parameters, lacking []string, known func(name string) bool) []string {
	values := Parameters{}
	if parameters["rds.logical_replication"] == "1" {
		maps.Copy(values, postgresLogical)
	}
	maps.Copy(values, parameters)
	if list, set := values[preloaded]; set {
		values[preloaded] = strings.Join(slices.DeleteFunc(libraries(list), func(name string) bool { return slices.Contains(lacking, name) }), ",")
	}
	if senders, err := strconv.Atoi(values["max_wal_senders"]); err == nil && senders < 2 {
		values["max_wal_senders"] = "2" // a snapshot takes two
	}
	settings := slices.Clone(postgresBase)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if usable(name, values[name]) && !postgresReserved.MatchString(name) && (extensionParameter.MatchString(name) || known(name)) {
			settings = append(settings, name+" = "+server.Quote(values[name]))
		}
	}
	return settings
}

var parameterName = regexp.MustCompile(`^[a-z_][a-z0-9_.-]*$`)

// usable reports whether a parameter can be given to an engine. A formula is in terms of the instance's class, and there is none.
func usable(name, value string) bool {
	return parameterName.MatchString(name) && !strings.Contains(value, "{")
}

func libraries(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// lackingLibraries returns those of the preloaded libraries that an installation does not have.
func lackingLibraries(i server.Installation, parameters Parameters) []string {
	return slices.DeleteFunc(append(libraries(parameters[preloaded]), "pg_stat_statements"), func(name string) bool {
		beside, _ := filepath.Glob(filepath.Join(i.Dir, "lib", name+".*"))
		below, _ := filepath.Glob(filepath.Join(i.Dir, "lib", "postgresql", name+".*"))
		return len(beside)+len(below) > 0
	})
}

// writable returns the parameters without the one that would keep pg_upgrade from writing.
func writable(parameters Parameters) Parameters {
	parameters = maps.Clone(parameters)
	delete(parameters, postgresReadOnly)
	return parameters
}
