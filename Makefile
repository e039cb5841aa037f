CDK_VERSION           := 2.1149.0
GOLANGCI_LINT_VERSION := 2.12.2
ASL_VALIDATOR_VERSION := 4.0.0

# Each tool's folder is named after its version, so that changing a pin installs it anew.
# To use a copy of your own: make lint GOLANGCI_LINT=$(command -v golangci-lint)
CDK           := .tools/aws-cdk-$(CDK_VERSION)/node_modules/.bin/cdk
ASL_VALIDATOR := .tools/asl-validator-$(ASL_VALIDATOR_VERSION)/node_modules/.bin/asl-validator
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
NPM_INSTALL   := npm install --no-audit --no-fund --no-update-notifier --ignore-scripts

export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := true
export CHECKPOINT_DISABLE := 1

# Only `deploy` sees the caller's AWS account. Everything else runs with made-up keys.
NO_ACCOUNT := env -u AWS_PROFILE -u AWS_DEFAULT_PROFILE -u AWS_SESSION_TOKEN -u AWS_ENDPOINT_URL \
	AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true \
	AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null

PACKAGES  := ./...
FUNCTIONS := $(patsubst functions/%/main.go,%,$(wildcard functions/*/main.go))

.PHONY: help build demo test bench lint functions synth bootstrap deploy

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build the command line as bin/stepup
	go build -o bin/stepup ./cmd/stepup

demo: build ## Upgrade a simulated global database; needs no account
	@$(NO_ACCOUNT) bin/stepup demo

test: ## Run the tests; needs Go and Node (PACKAGES=./internal/asl runs fewer)
	@$(NO_ACCOUNT) go test $(PACKAGES)

bench: ## Run the benchmarks
	@$(NO_ACCOUNT) go test -run '^$$' -bench . -benchmem $(PACKAGES)

# asl-validator accepts a placeholder for a whole ARN, but not for the partition inside one.
lint: $(GOLANGCI_LINT) $(ASL_VALIDATOR) ## Run golangci-lint, go vet and asl-validator
	$(GOLANGCI_LINT) run $(PACKAGES)
	go vet $(PACKAGES)
	for file in statemachine/*.json; do \
		$(ASL_VALIDATOR) --json-definition "$$(sed 's/$${Partition}/aws/g' "$$file")" || exit; \
	done

# Without a VCS stamp, a function whose code is unchanged is not deployed again.
functions: ## Build the Lambda functions into build/functions/
	for name in $(FUNCTIONS); do \
		CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -tags lambda.norpc -trimpath -buildvcs=false \
			-ldflags='-s -w' -o build/functions/$$name/bootstrap ./functions/$$name || exit; \
	done

synth: functions ## Write the CloudFormation template to cdk.out/; needs no account
	rm -rf cdk.out
	@$(NO_ACCOUNT) CDK_OUTDIR=cdk.out go run ./infra
	@echo "Wrote cdk.out/stepup.template.json"

bootstrap: functions $(CDK) ## Prepare your AWS account and region for CDK, once
	$(CDK) bootstrap --no-notices $(CDK_FLAGS)

deploy: functions $(CDK) ## Deploy the stack with your AWS credentials (CDK_FLAGS go to cdk)
	$(CDK) deploy --no-notices $(CDK_FLAGS)

$(CDK):
	$(NPM_INSTALL) --prefix .tools/aws-cdk-$(CDK_VERSION) aws-cdk@$(CDK_VERSION)

$(ASL_VALIDATOR):
	$(NPM_INSTALL) --prefix .tools/asl-validator-$(ASL_VALIDATOR_VERSION) asl-validator@$(ASL_VALIDATOR_VERSION)

$(GOLANGCI_LINT):
	@command -v micromamba >/dev/null || { \
		echo "Install micromamba, or set GOLANGCI_LINT to the path of golangci-lint $(GOLANGCI_LINT_VERSION)." >&2; exit 1; }
	micromamba create -q -y -p "$(CURDIR)/.tools/golangci-lint-$(GOLANGCI_LINT_VERSION)" \
		-c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)
