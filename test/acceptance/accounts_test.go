package acceptance

// Accounts that many tests start from. Each has a database "app", and ends with a newline so that
// more can be appended.
const (
	aurora   = "clusters: [{id: app, engine: aurora-postgresql, version: '15.10', instances: [{}, {}]}]\n"
	postgres = "instances: [{id: app, engine: postgres, version: '15.10'}]\n"
	global   = `globalClusters:
  - id: app
    engine: aurora-postgresql
    version: "15.10"
    members: [{id: east}, {id: eu, region: eu-west-1}, {id: west, region: us-west-2}]
`
	// tunedGlobal has groups of its own in both regions, and a reader with one apart.
	tunedGlobal = `globalClusters:
  - id: app
    engine: aurora-postgresql
    version: "15.10"
    members:
      - {id: east, parameterGroup: shared, instanceParameterGroup: oltp, instances: [{}, {parameterGroup: reports}]}
      - {id: eu, region: eu-west-1, parameterGroup: shared, instanceParameterGroup: oltp}
` + tunedGroups
	tunedAurora = `clusters:
  - {id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: shared, instanceParameterGroup: oltp,
     instances: [{}, {parameterGroup: reports}]}
` + tunedGroups
	tunedGroups = `clusterParameterGroups: [{name: shared, parameters: {shared_preload_libraries: pgaudit}}]
parameterGroups: [{name: oltp, parameters: {work_mem: "4096"}}, {name: reports, parameters: {work_mem: "65536"}}]
`
)

// cluster, instance and mysql return an account whose "app" has further fields.
func cluster(fields string) string {
	return "clusters: [{id: app, engine: aurora-postgresql, version: '15.10', " + fields + "}]\n"
}

func instance(fields string) string {
	return "instances: [{id: app, engine: postgres, version: '15.10', " + fields + "}]\n"
}

func mysql(fields string) string {
	return "instances: [{id: app, engine: mysql, version: '8.0.40', " + fields + "}]\n"
}

func (a account) wantGlobalTuned() {
	a.t.Helper()
	for _, id := range list("east", "eu") {
		a.wantSettings(id, "shared_preload_libraries", "pgaudit")
		a.wantSettings(id+"-1", "work_mem", "4096")
	}
	a.wantSettings("east-2", "work_mem", "65536")
}
