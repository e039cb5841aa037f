# Real PostgreSQL and MySQL servers, for the tests and the data of internal/inspect.

CI_SERVERS  := postgresql-13.23 postgresql-18.6 mysql-5.7.20 mysql-8.0.33
ALL_SERVERS := $(CI_SERVERS) mysql-8.4.2 $(addprefix postgresql-,9.5.4 9.6.3 10.6 11.5 12.3 14.23 15.18 16.14 17.10)

# PostgreSQL refuses root, so root runs the servers as nobody, who must be able to reach them.
SERVERS_DIR ?= $(shell [ "$$(id -u)" != 0 ] || setpriv --reuid=65534 --regid=65534 --clear-groups test -x "$(CURDIR)" \
	&& echo "$(CURDIR)/.tools" || echo /var/tmp/stepup-servers)
SERVERS_DIR := $(SERVERS_DIR)

servers      = $(patsubst %,$(SERVERS_DIR)/%/bin,$(1))
with_servers = $(NO_ACCOUNT) STEPUP_TEST_SERVERS="$(patsubst %/bin,%,$^)"

.PHONY: dbtest dbmatrix dbbench catalogs

# A MySQL upgrade is slow, so this leaves the cases that test one plain rule each to dbmatrix.
LEFT_TO_MATRIX := TestMySQLCheckAgreesWithUpgrade/^(foreign|group|invalid|lower|non-native|partition|prepared|removed|reserved)

dbtest: $(call servers,$(CI_SERVERS)) ## Test check and finish against real upgrades, on two PostgreSQL and two MySQL versions
	@$(with_servers) go test -tags external -count=1 -timeout 20m -skip '$(LEFT_TO_MATRIX)' $(TEST_FLAGS) ./internal/inspect

dbmatrix: $(call servers,$(ALL_SERVERS)) ## The same on every version (TEST_FLAGS go to go test)
	@$(with_servers) go test -tags external -count=1 -timeout 90m $(TEST_FLAGS) ./internal/inspect

dbbench: $(call servers,postgresql-16.14) ## Time check on databases of 10,000 and 100,000 tables
	@$(with_servers) go test -tags external -run '^$$' -bench . -benchtime 3x -timeout 60m $(TEST_FLAGS) ./internal/inspect

catalogs: $(call servers,$(ALL_SERVERS)) ## Write anew what each database version removed, from real servers
	cd internal/inspect/catalog && $(with_servers) go run ./generate

$(call servers,$(ALL_SERVERS)):
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches the database servers." >&2; exit 1; }
	micromamba create -q -y -p "$(@D)" -c conda-forge $(subst -,=,$(notdir $(@D)))
