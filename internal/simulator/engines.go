package simulator

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	auroraPostgres = "aurora-postgresql"
	auroraMySQL    = "aurora-mysql"
	postgres       = "postgres"
	mysql          = "mysql"
	mariadb        = "mariadb"

	serverlessClass = "db.serverless"
)

func isAurora(engine string) bool    { return strings.HasPrefix(engine, "aurora") }
func isPostgres(engine string) bool  { return engine == postgres || engine == auroraPostgres }
func isOracle(engine string) bool    { return strings.HasPrefix(engine, "oracle-") }
func isSQLServer(engine string) bool { return strings.HasPrefix(engine, "sqlserver-") }
func isDb2(engine string) bool       { return strings.HasPrefix(engine, "db2-") }

// isForeign tells the engines that RDS's calls return and its catalogue lacks.
func isForeign(engine string) bool {
	return engine == "neptune" || engine == "docdb" || strings.HasPrefix(engine, "custom-")
}

var digits = regexp.MustCompile(`\d+`)

func numbersIn(version string) []int {
	return mapped(digits.FindAllString(version, -1), func(run string) int {
		n, _ := strconv.Atoi(run) // A run too long for an int sorts last.
		return n
	})
}

func compareVersions(a, b string) int { return slices.Compare(numbersIn(a), numbersIn(b)) }

func below(a, b string) bool { return compareVersions(a, b) < 0 }

func majorOf(engine, version string) string {
	parts := strings.Split(version, ".")
	oneNumber := isPostgres(engine) && !below(version, "10") || isOracle(engine) && !below(version, "18")
	if oneNumber || len(parts) < 2 {
		return parts[0]
	}
	return parts[0] + "." + parts[1]
}

func familyOf(engine, major string) string {
	switch {
	case isSQLServer(engine):
		return engine + "-" + strings.Replace(major, ".00", ".0", 1)
	case strings.Contains(engine, "-") && !isAurora(engine):
		return engine + "-" + major
	}
	return engine + major
}

// auroraRelease is the "3.05.2" of "8.0.mysql_aurora.3.05.2", in numbers.
func auroraRelease(version string) []int {
	_, release, _ := strings.Cut(version, "mysql_aurora.")
	return numbersIn(release)
}

func licenseModel(engine string) string {
	switch {
	case isPostgres(engine):
		return "postgresql-license"
	case isSQLServer(engine):
		return "license-included"
	case isOracle(engine) || isDb2(engine):
		return "bring-your-own-license"
	}
	return "general-public-license"
}

func defaultClass(engine string) string {
	if isAurora(engine) {
		return "db.r5.large"
	}
	return "db.m5.large"
}

var (
	auroraClasses = []string{
		"db.r4.large", "db.r4.xlarge", "db.r5.large", "db.r5.xlarge", "db.r6g.large", "db.r6g.xlarge",
		"db.t2.small", "db.t3.small", "db.t3.medium", "db.t4g.medium", serverlessClass,
	}
	instanceClasses = []string{
		"db.m4.large", "db.m5.large", "db.m5.xlarge", "db.m6g.large", "db.m6gd.large", "db.r4.large", "db.r5.large",
		"db.r6g.large", "db.t2.micro", "db.t2.small", "db.t3.micro", "db.t3.small", "db.t3.medium", "db.t4g.medium",
	}
	// oldClassesEnd is the first major without the r4, m4 and t2 classes.
	oldClassesEnd = map[string]string{auroraPostgres: "13", postgres: "13", auroraMySQL: "8.0", mysql: "8.4"}
)

// runsOn applies the built-in rules on which classes a version dropped or lacks.
func (v *engineVersion) runsOn(class string) bool {
	if v.Classes != nil {
		return slices.Contains(v.Classes, class)
	}
	old := strings.HasPrefix(class, "db.r4.") || strings.HasPrefix(class, "db.m4.") || strings.HasPrefix(class, "db.t2.") ||
		isAurora(v.Engine) && class == "db.t3.small"
	switch end, ends := oldClassesEnd[v.Engine]; {
	case class == serverlessClass:
		return v.Engine == auroraPostgres && !below(v.Major, "13") || v.Engine == auroraMySQL && !below(v.Major, "8.0")
	case old && ends:
		return below(v.Major, end)
	}
	return true
}

func (v *engineVersion) supports(feature Feature) bool {
	if !isAurora(v.Engine) || slices.Contains(v.Lacks, feature) {
		return false
	}
	switch feature {
	case FeatureLimitless:
		return strings.HasSuffix(v.Version.Version, "-limitless")
	case FeatureBabelfish:
		return v.Engine == auroraPostgres
	case FeatureParallelQuery:
		return v.Engine == auroraMySQL
	default:
		return true
	}
}

// otherEngines stands in for the engines whose upgrade paths catalogue.json
// lacks. Each version is taken to reach all that follow it.
var otherEngines = []struct{ engines, versions []string }{
	{[]string{mariadb}, []string{"10.6.16", "10.6.22", "10.11.4", "10.11.13", "11.4.7", "11.8.5"}},
	{[]string{"oracle-ee", "oracle-se2"}, []string{
		"12.1.0.2.v8", "19.0.0.0.ru-2025-07.rur-2025-07.r1", "19.0.0.0.ru-2025-10.rur-2025-10.r1",
	}},
	{[]string{"sqlserver-ee", "sqlserver-se"}, []string{"15.00.4236.7.v1", "15.00.4430.1.v1", "16.00.4185.3.v1"}},
	{[]string{"db2-ae", "db2-se"}, []string{"11.5.9.0.sb00000000.r1", "11.5.9.0.sb00042449.r1"}},
}
