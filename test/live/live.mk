# The workflow on real servers behind the simulator.

.PHONY: livetest livetest-short

livetest: $(call engines,$(ALL_ENGINES)) ## Run the workflow on real servers, with every strategy and every case (TEST_FLAGS go to go test)
	@$(with_engines) go test -tags external -count=1 -timeout 90m $(TEST_FLAGS) ./test/live

livetest-short: $(call engines,postgresql-13 postgresql-17 mysql-8.0 mysql-8.4) ## A few of those for each engine
	@$(with_engines) go test -tags external -count=1 -timeout 20m -short $(TEST_FLAGS) ./test/live
