CDK_VERSION           := 2.1149.0
GOLANGCI_LINT_VERSION := 2.12.2
ASL_VALIDATOR_VERSION := 4.0.0
ACTIONLINT_VERSION    := 1.7.12
MOTO_VERSION          := 5.1.22
RIE_VERSION           := v0.0.0-20261030222936-bef5c4ba774d

# Each tool's folder is named after its version, so that changing a pin installs it anew.
# To use a copy of your own: make lint GOLANGCI_LINT=$(command -v golangci-lint)
CDK           := .tools/aws-cdk-$(CDK_VERSION)/node_modules/.bin/cdk
ASL_VALIDATOR := .tools/asl-validator-$(ASL_VALIDATOR_VERSION)/node_modules/.bin/asl-validator
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
ACTIONLINT    := .tools/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint
MOTO          := .tools/moto-$(MOTO_VERSION)/bin/moto_server
RIE           := .tools/rie-$(RIE_VERSION)/aws-lambda-rie
NPM_INSTALL   := npm install --no-audit --no-fund --no-update-notifier --ignore-scripts

export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := true
export CHECKPOINT_DISABLE := 1

# Only bootstrap, deploy, destroy and first-flight see the caller's AWS account. The rest runs with made-up keys.
NO_ACCOUNT := env -u AWS_PROFILE -u AWS_DEFAULT_PROFILE -u AWS_SESSION_TOKEN -u AWS_ENDPOINT_URL \
	AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true \
	AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null

PACKAGES  := ./...
FUNCTIONS := $(patsubst functions/%/main.go,%,$(wildcard functions/*/main.go))
# A count, since go test can report the end of a timed run as a failure.
FUZZTIME  := 3000x
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
RELEASE   := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
HOST       = $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)

.PHONY: help build demo demo-live engines test test-external fuzz bench docs lint lint-action dist check-install \
	functions synth bootstrap deploy destroy deploy-moto

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the command line as bin/stepup
	go build -o bin/stepup ./cmd/stepup

demo: build ## Upgrade a simulated global database; needs no account
	@$(NO_ACCOUNT) bin/stepup demo

test: ## Run the tests; needs Go and Node (PACKAGES=./internal/local/asl runs fewer)
	@$(NO_ACCOUNT) go test $(PACKAGES)

# Only the packages that have such tests, since `make test` has run the others.
test-external: $(MOTO) $(RIE) ## Run the tests that need moto or the Lambda emulator
	@packages=$$(go list -tags external -f '{{.Dir}}' $(PACKAGES) | while read -r dir; do \
		if grep -qs '^//go:build.*external' "$$dir"/*_test.go; then echo ".$${dir#"$(CURDIR)"}"; fi; done); \
	[ -z "$$packages" ] || $(NO_ACCOUNT) STEPUP_MOTO="$(abspath $(MOTO))" STEPUP_RIE="$(abspath $(RIE))" \
		go test -tags external $$packages

fuzz: ## Run every fuzz target from its seeds, for FUZZTIME each
	@go list -f '{{.Dir}}' $(PACKAGES) | while read -r dir; do \
		for target in $$(sed -n 's/^func \(Fuzz[[:alnum:]_]*\)(.*/\1/p' "$$dir"/*_test.go 2>/dev/null); do \
			output=$$($(NO_ACCOUNT) go test "$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x 2>&1) || \
				{ echo "$$output"; exit 1; }; \
			echo "ok  $${dir#"$(CURDIR)/"} $$target"; \
		done; \
	done

bench: ## Run the benchmarks
	@$(NO_ACCOUNT) go test -run '^$$' -bench . -benchmem $(PACKAGES)

docs: ## Write the tables of docs/findings.md and docs/causes.md from the Go source
	@$(NO_ACCOUNT) go test ./internal/api ./internal/diagnose -count 1 -run '^Test(Findings|Causes)Page' -update

# asl-validator accepts a placeholder for a whole ARN, but not for the partition inside one.
lint: $(GOLANGCI_LINT) $(ASL_VALIDATOR) lint-action ## Run golangci-lint, go vet, asl-validator and actionlint
	$(GOLANGCI_LINT) run $(PACKAGES)
	go vet -tags external $(PACKAGES)
	for file in statemachine/*.json; do \
		$(ASL_VALIDATOR) --json-definition "$$(sed 's/$${Partition}/aws/g' "$$file")" || exit; \
	done

# actionlint reads an action only through a workflow that uses it by path, so this lays the two out as a repository.
lint-action: $(ACTIONLINT)
	rm -rf build/action && mkdir -p build/action/.git build/action/.github/workflows
	cp action.yml build/action/
	sed 's|uses: stepup-rds/stepup@.*|uses: ./|' examples/upgrade.yml >build/action/.github/workflows/upgrade.yml
	cd build/action && "$(abspath $(ACTIONLINT))" .github/workflows/upgrade.yml

dist: ## Write the command line's archives to dist/ (PLATFORMS=linux/arm64 makes fewer)
	rm -rf dist build/dist && mkdir -p dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=stepup-$(RELEASE)-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -o build/dist/$$name/ \
			-ldflags="-s -w -X $$(go list -m)/internal/cli.release=$(RELEASE)" ./cmd/stepup; \
		cp LICENSE README.md build/dist/$$name/; \
		if [ $$os = windows ]; then (cd build/dist && zip -qr ../../dist/$$name.zip $$name); \
		else tar -czf dist/$$name.tar.gz -C build/dist $$name; fi; \
	done
	cd dist && shasum -a 256 stepup-* >SHA256SUMS

check-install: ## Check that the archive and go install each run the demo outside the checkout
	$(MAKE) dist PLATFORMS=$(HOST) RELEASE=$(RELEASE)
	@$(NO_ACCOUNT) .ci/check-install dist/stepup-$(RELEASE)-$(subst /,-,$(HOST)).tar.gz $(RELEASE)

# Without a VCS stamp, a function whose code is unchanged is not deployed again.
functions: ## Build the Lambda functions into build/functions/
	rm -rf build/functions
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -tags lambda.norpc -trimpath -buildvcs=false \
		-ldflags='-s -w' -o build/functions/.built/ ./functions/...
	cd build/functions && for name in $(FUNCTIONS); do mkdir $$name && mv .built/$$name $$name/bootstrap || exit; done

synth: functions ## Write the CloudFormation template to cdk.out/; needs no account
	rm -rf cdk.out
	@$(NO_ACCOUNT) CDK_OUTDIR=cdk.out go run ./infra
	@echo "Wrote cdk.out/stepup.template.json"

bootstrap: functions $(CDK) ## Prepare your AWS account and region for CDK, once
	$(CDK) bootstrap --no-notices $(CDK_FLAGS)

deploy: functions $(CDK) ## Deploy the stack with your AWS credentials (CDK_FLAGS go to cdk)
	$(CDK) deploy --no-notices $(CDK_FLAGS)

destroy: functions $(CDK) ## Remove the stack, with its history and logs
	$(CDK) destroy --no-notices $(CDK_FLAGS)

deploy-moto: functions $(CDK) $(MOTO) ## Bootstrap and deploy against moto; needs no account
	.ci/deploy-moto $(MOTO) $(CDK)

$(CDK):
	$(NPM_INSTALL) --prefix .tools/aws-cdk-$(CDK_VERSION) aws-cdk@$(CDK_VERSION)

$(ASL_VALIDATOR):
	$(NPM_INSTALL) --prefix .tools/asl-validator-$(ASL_VALIDATOR_VERSION) asl-validator@$(ASL_VALIDATOR_VERSION)

$(RIE):
	GOBIN="$(abspath $(@D))" go install github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$(RIE_VERSION)

# $(call conda_install,VARIABLE,PACKAGES) installs the program that VARIABLE names from conda-forge.
define conda_install
	@command -v micromamba >/dev/null || { \
		echo "Install micromamba, or set $(1) to the path of $(@F) $($(1)_VERSION)." >&2; exit 1; }
	micromamba create -q -y -p "$(abspath $(@D)/..)" -c conda-forge $(2)
endef

$(GOLANGCI_LINT):
	$(call conda_install,GOLANGCI_LINT,golangci-lint=$(GOLANGCI_LINT_VERSION))

$(ACTIONLINT):
	$(call conda_install,ACTIONLINT,actionlint=$(ACTIONLINT_VERSION))

$(MOTO):
	$(call conda_install,MOTO,moto=$(MOTO_VERSION) python=3.12 flask flask-cors \
		antlr4-python3-runtime jsonpath-ng docker-py graphql-core aws-xray-sdk)

# Real database servers, one release for each major version.
ENGINE_RELEASES := $(addprefix postgresql=,9.5.4 9.6.3 10.6 11.5 12.3 13.23 14.23 15.18 16.14 17.10 18.6) $(addprefix mysql=,5.7.20 8.0.33 8.4.2)
ALL_ENGINES     := $(addprefix postgresql-,9.5 9.6 10 11 12 13 14 15 16 17 18) $(addprefix mysql-,5.7 8.0 8.4)

# PostgreSQL refuses root, so root runs the servers as nobody, who must be able to reach them.
ENGINES_DIR ?= $(shell [ "$$(id -u)" != 0 ] || setpriv --reuid=65534 --regid=65534 --clear-groups test -x "$(CURDIR)" \
	&& echo "$(CURDIR)/.tools/engines" || echo /var/tmp/stepup-engines)
ENGINES_DIR := $(ENGINES_DIR)
ENGINES     ?= $(ALL_ENGINES)

engines      = $(patsubst %,$(ENGINES_DIR)/%/bin,$(1))
with_engines = $(NO_ACCOUNT) STEPUP_TEST_SERVERS="$(patsubst %/bin,%,$(filter %/bin,$^))"

engines: $(call engines,$(ENGINES)) ## Install PostgreSQL and MySQL servers from conda-forge (ENGINES="postgresql-13 mysql-8.0" installs fewer)
	@echo "Give stepup simulate and stepup demo: --engines $(ENGINES_DIR)"

$(call engines,$(ALL_ENGINES)):
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches the database servers." >&2; exit 1; }
	micromamba create -q -y -p "$(@D)" -c conda-forge $(filter $(subst -,=,$(notdir $(@D))).%,$(ENGINE_RELEASES))

demo-live: build $(call engines,postgresql-13 postgresql-17) ## Upgrade a real PostgreSQL server and revert it, under a writing client; needs no account
	@$(NO_ACCOUNT) go run ./tools/demo-live -stepup bin/stepup -engines "$(ENGINES_DIR)"

include $(wildcard internal/*/*.mk test/*/*.mk)
