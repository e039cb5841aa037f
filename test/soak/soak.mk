# The seeded fault simulation. The Makefile includes this file.

SOAK_FOR := 30m
FIRST    := 1
FLEETS   := 200
REVERTS  := 400

.PHONY: soak planted-bugs

# The fleets run without -v, which would list each seed, and in their folder, where go test shows their tally.
soak: ## Run the fault simulation for 30 minutes (or SEEDS=n; FIRST=n is the first seed)
	@cd test/soak && $(NO_ACCOUNT) go test -count 1 -timeout 0 -run '^Test(Fleet|Revert)Seeds$$' -first $(FIRST) -fleets $(FLEETS) -reverts $(REVERTS)
	@$(NO_ACCOUNT) go test ./test/soak -count 1 -timeout 0 -v -run '^TestSeeds$$' -first $(FIRST) \
		$(if $(SEEDS),-seeds $(SEEDS),-duration $(SOAK_FOR))

planted-bugs: ## Plant known bugs in a scratch copy, and have the simulation catch each (BUGS=name plants fewer)
	@$(NO_ACCOUNT) go run ./test/soak/planted $(BUGS)
