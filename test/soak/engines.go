package soak

import "github.com/stepup-rds/stepup/internal/simulator"

// An engine has a catalogue small enough to be cheap, with every shape of route in it.
type engine struct {
	name string
	// ladder holds three minors of one major, two of the next, and perhaps one of a third.
	ladder []string
	// parameter is a number that every major takes, and retired one that the first major is the last to.
	parameter, retired string
}

// classes are those that the simulator gives instances by default.
var classes = []string{"db.r5.large", "db.m5.large", "db.m6gd.large", "db.serverless"}

// edges lists, by rung, the rungs that one upgrade reaches.
var edges = [][]int{{1, 2}, {2, 3, 4}, {3, 4}, {4, 5}, {5}, {}}

var (
	postgresLadder = []string{"15.4", "15.9", "15.10", "16.8", "16.11", "17.5"}

	auroraPostgres = engine{"aurora-postgresql", postgresLadder, "work_mem", "vacuum_defer_cleanup_age"}
	postgres       = engine{"postgres", postgresLadder, "work_mem", "vacuum_defer_cleanup_age"}
	mysql          = engine{"mysql", []string{"5.7.10", "5.7.17", "5.7.44", "8.0.36", "8.0.40", "8.4.3"}, "max_connections", "query_cache_size"}
	mariadb        = engine{"mariadb", []string{"10.5.9", "10.5.20", "10.5.27", "10.6.14", "10.6.20", "10.11.10"}, "max_connections", ""}
	auroraMySQL    = engine{"aurora-mysql", []string{
		"5.7.mysql_aurora.2.11.2", "5.7.mysql_aurora.2.11.4", "5.7.mysql_aurora.2.11.6", "8.0.mysql_aurora.3.04.0", "8.0.mysql_aurora.3.04.4",
	}, "max_connections", "query_cache_size"}
	oracle = engine{name: "oracle-ee", ladder: []string{
		"19.0.0.0.ru-2024-01.rur-2024-01.r1", "19.0.0.0.ru-2024-10.rur-2024-10.r1", "19.0.0.0.ru-2025-01.rur-2025-01.r1",
		"21.0.0.0.ru-2025-01.rur-2025-01.r1", "21.0.0.0.ru-2025-04.rur-2025-04.r1",
	}}
	sqlServer = engine{name: "sqlserver-ee", ladder: []string{"15.00.4345.5.v1", "15.00.4385.2.v1", "15.00.4420.2.v1", "16.00.4150.1.v1", "16.00.4175.1.v1"}}
)

func (e engine) major(rung int) string { return majorOf(e.name, e.ladder[rung]) }

func (e engine) catalogue() simulator.Catalogue {
	c := simulator.Catalogue{Exclusive: true}
	for rung, version := range e.ladder {
		v := simulator.Version{Engine: e.name, Version: version, Classes: classes}
		for _, target := range edges[rung] {
			if target < len(e.ladder) {
				v.Targets = append(v.Targets, e.ladder[target])
			}
		}
		c.Versions = append(c.Versions, v)
	}
	return c
}
