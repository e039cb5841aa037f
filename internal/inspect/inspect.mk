# Tests and data of internal/inspect that need real servers.

.PHONY: dbtest dbmatrix dbbench catalogs

# A MySQL upgrade is slow, so this leaves the cases that test one plain rule each to dbmatrix, and the timed workloads too.
LEFT_TO_MATRIX := TestWorkloads|TestMySQLCheckAgreesWithUpgrade/^(foreign|group|invalid|lower|non-native|partition|prepared|removed|reserved)

dbtest: $(call engines,postgresql-13 postgresql-18 mysql-5.7 mysql-8.0) ## Test check and finish against real upgrades, on two PostgreSQL and two MySQL versions
	@$(with_engines) go test -tags external -count=1 -timeout 20m -skip '$(LEFT_TO_MATRIX)' $(TEST_FLAGS) ./internal/inspect

dbmatrix: $(call engines,$(ALL_ENGINES)) ## The same on every version (TEST_FLAGS go to go test)
	@$(with_engines) go test -tags external -count=1 -timeout 90m $(TEST_FLAGS) ./internal/inspect

dbbench: $(call engines,postgresql-13 postgresql-16 postgresql-18) ## Time check on 10,000 and 100,000 tables, and compare on 1,000 and 10,000 statements
	@$(with_engines) go test -tags external -run '^$$' -bench . -benchtime 3x -timeout 60m $(TEST_FLAGS) ./internal/inspect

catalogs: $(call engines,$(ALL_ENGINES)) ## Write anew what each database version removed, from real servers
	cd internal/inspect/catalog && $(with_engines) go run ./generate
