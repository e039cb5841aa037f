# The published schemas, and the first run in a real account. The Makefile includes this file.

.PHONY: schemas first-flight

schemas: ## Write schemas/ from the Go types
	@$(NO_ACCOUNT) go test ./test/conformance -count 1 -run '^TestSchemasAreThoseOfTheTypes$$' -update

first-flight: ## Upgrade, rehearse or revert a throwaway Aurora cluster in your AWS account; states the cost and asks first
	go build -o bin/first-flight ./tools/first-flight
	bin/first-flight $(FLIGHT_FLAGS)
