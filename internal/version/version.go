// Package version orders RDS engine versions and finds upgrade routes between them.
package version

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const auroraMarker = ".mysql_aurora."

var (
	// Aurora's marker outranks any number in its place: the alias 5.7.12 is older than every
	// 5.7.mysql_aurora release. So does an Oracle patch bundle, which builds on its quarter's update.
	rankedToken = regexp.MustCompile(`\d+|mysql_aurora|spb`)

	postgresShape = regexp.MustCompile(`^([1-9]\d(\.\d+)?|9(\.\d(\.\d+)?)?)(-limitless|-rds\.\d+)?$`)
	mysqlShape    = regexp.MustCompile(`^([5-9]|[1-9]\d)(\.\d+){0,2}([a-z]|-rds\.\d+)?$`)
	auroraShape   = regexp.MustCompile(`^(\d(\.\d)?|\d\.\d\.mysql_aurora(\.\d+)*|5\.7\.12|5\.6\.10a)$`)
)

// Compare orders two versions of one engine by their runs of digits, so 15.10 is above 15.9.
func Compare(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	if a == b {
		return 0
	}
	return cmp.Or(slices.Compare(numbers(a), numbers(b)), cmp.Compare(a, b))
}

func numbers(v string) []uint64 {
	tokens := rankedToken.FindAllString(v, -1)
	ranks := make([]uint64, len(tokens))
	for i, token := range tokens {
		n, err := strconv.ParseUint(token, 10, 64)
		if err != nil {
			n = math.MaxUint64
		}
		ranks[i] = n
	}
	return ranks
}

// Major returns the major version that v belongs to: 15 for PostgreSQL 15.4, 8.0 for MySQL 8.0.35.
func Major(engine, v string) string {
	parts := split(v)
	if len(parts) == 0 {
		return ""
	}
	first, _ := strconv.Atoi(parts[0])
	if len(parts) == 1 || IsPostgres(engine) && first >= 10 || strings.HasPrefix(engine, "oracle") && first >= 18 {
		return parts[0]
	}
	return parts[0] + "." + parts[1]
}

// SameMajor reports whether a and b belong to one major version.
func SameMajor(engine, a, b string) bool {
	return slices.Equal(numbers(Major(engine, a)), numbers(Major(engine, b)))
}

// IsPostgres reports whether the engine is PostgreSQL, on Aurora or not.
func IsPostgres(engine string) bool { return strings.Contains(engine, "postgres") }

// IsMySQL reports whether the engine is MySQL or MariaDB, on Aurora or not.
func IsMySQL(engine string) bool {
	return engine == "mysql" || engine == "mariadb" || isAuroraMySQL(engine)
}

// IsAurora reports whether the engine is one of Aurora's.
func IsAurora(engine string) bool { return strings.HasPrefix(engine, "aurora") }

func isAuroraMySQL(engine string) bool { return IsAurora(engine) && !IsPostgres(engine) }

func isLimitless(v string) bool { return strings.HasSuffix(v, "-limitless") }

func split(v string) []string {
	return strings.FieldsFunc(strings.ToLower(v), func(r rune) bool { return r == '.' || r == '-' })
}

// hasPrefix reports whether v begins with all the components of prefix: 15.1 does not begin 15.10.
func hasPrefix(v, prefix string) bool {
	have, want := split(v), split(prefix)
	return len(have) >= len(want) && slices.EqualFunc(have[:len(want)], want, func(a, b string) bool {
		return strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0")
	})
}

// expand turns Aurora MySQL's short spelling, such as 3.05.2, into the one that RDS uses.
func expand(engine, v string) string {
	if !isAuroraMySQL(engine) || strings.Contains(v, "mysql_aurora") {
		return v
	}
	if strings.HasPrefix(v, "8.4.") {
		return "8.4" + auroraMarker + v
	}
	release, _, _ := strings.Cut(v, ".")
	if community, ok := map[string]string{"1": "5.6", "2": "5.7", "3": "8.0"}[release]; ok {
		return community + auroraMarker + v
	}
	return v
}

// fits reports whether v is spelt as the engine spells its versions, or the start of one.
func fits(engine, v string) bool {
	switch {
	case IsPostgres(engine):
		return postgresShape.MatchString(v)
	case IsAurora(engine):
		return auroraShape.MatchString(v)
	case IsMySQL(engine):
		return mysqlShape.MatchString(v)
	default:
		return v != "" && v[0] >= '0' && v[0] <= '9' && !strings.Contains(v, "aurora")
	}
}
