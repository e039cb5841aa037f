package datafile

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a length of time that documents spell as a string: "45s", "10m", "1h30m".
type Duration time.Duration

// String spells the duration as a person would, without the zero units of "1h0m0s".
func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. It refuses a negative duration.
func (d *Duration) UnmarshalText(written []byte) error {
	parsed, err := time.ParseDuration(strings.TrimSpace(string(written)))
	if err != nil {
		return fmt.Errorf(`%s is not a duration; write it in hours, minutes or seconds, such as "10m" or "1h30m"`, quote(string(written)))
	}
	if parsed < 0 {
		return fmt.Errorf("%s is a negative duration; remove the minus sign", quote(string(written)))
	}
	*d = Duration(parsed)
	return nil
}
