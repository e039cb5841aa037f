# The comparison with Terraform's AWS provider. The Makefile includes this file.

TERRAFORM_VERSION    := 1.15.5
AWS_PROVIDER_VERSION := 6.46.0

TERRAFORM := .tools/terraform-$(TERRAFORM_VERSION)-aws-$(AWS_PROVIDER_VERSION)/bin/terraform
# A filesystem mirror that holds the provider.
TERRAFORM_PLUGINS := $(dir $(TERRAFORM))../plugins

.PHONY: bench-peer

# The run is long, so it has a binary of its own that `make build` does not replace.
bench-peer: $(TERRAFORM) ## Compare with Terraform on the simulated RDS; takes 35 minutes (PEER_FLAGS=-h)
	go build -o build/peer/stepup ./cmd/stepup
	@$(NO_ACCOUNT) go run ./test/speed/peer -stepup build/peer/stepup -logs build/peer \
		-terraform "$(TERRAFORM)" -plugins "$(TERRAFORM_PLUGINS)" $(PEER_FLAGS)

$(TERRAFORM):
	$(call conda_install,TERRAFORM,terraform=$(TERRAFORM_VERSION) terraform-provider-aws=$(AWS_PROVIDER_VERSION))
