package rds

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/plan"
)

// parametersPerCall is the most that RDS takes at once.
const parametersPerCall = 20

// companions are parameters whose values RDS checks against each other, and so takes only in one call.
var companions = [][]string{
	{"character_set_server", "collation_server"},
	{"gtid-mode", "gtid_mode", "enforce_gtid_consistency"},
	{"password_encryption", "rds.accepted_password_auth_method"},
	{"ssl_min_protocol_version", "ssl_max_protocol_version"},
	{"binlog_format", "rds.change_data_capture_streaming"},
	{"aurora_enhanced_binlog", "binlog_backup", "binlog_replication_globaldb"},
}

// batches divides settings into calls, and keeps companions together.
func batches(settings plan.Settings) (calls []plan.Settings) {
	callOf := map[string]int{}
	var sizes []int
	for _, s := range settings {
		if _, placed := callOf[s.Name]; !placed {
			names := companionsAmong(settings, s.Name)
			if len(calls) == 0 || sizes[len(calls)-1]+len(names) > parametersPerCall {
				calls, sizes = append(calls, nil), append(sizes, 0)
			}
			for _, name := range names {
				callOf[name] = len(calls) - 1
			}
			sizes[len(calls)-1] += len(names)
		}
		calls[callOf[s.Name]] = append(calls[callOf[s.Name]], s)
	}
	return calls
}

// companionsAmong returns a name with those of its companions that are set.
func companionsAmong(settings plan.Settings, name string) []string {
	for _, names := range companions {
		if slices.Contains(names, name) {
			return slices.DeleteFunc(slices.Clone(names), func(other string) bool { _, set := settings.Find(other); return !set })
		}
	}
	return []string{name}
}
