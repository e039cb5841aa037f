package plan

import "testing"

func TestRuleAllows(t *testing.T) {
	for _, c := range []struct {
		allowed, value string
		want           bool
	}{
		{"-1-86400", "-1", true},
		{"-1-86400", "-2", false},
		{"0-18446744073709551615", "18446744073709551616", false},
		{"0-1.79769e+308", "1.1", true},
		{"0,1", "ON", true},
		{"md5,scram-sha-256", "on", false},
		{"pg_cron,pgaudit", "pgaudit, pg_cron", true},
		{"pg_cron,pgaudit", "pgaudit,plrust", false},
		{"6-8388607", "LEAST({DBInstanceClassMemory/9531392},5000)", true},
		{`^[a-z]+$`, "left to RDS", true},
		{"", "anything", true},
	} {
		if got := (Rule{Allowed: c.allowed}).allows(c.value); got != c.want {
			t.Errorf("%q allows %q: %v, want %v", c.allowed, c.value, got, c.want)
		}
	}
}
