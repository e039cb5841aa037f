# Copy this to .github/workflows/. It plans on a pull request and upgrades on merge.
# Set the repository variables AWS_REGION, and STEPUP_PLAN_ROLE and STEPUP_RUN_ROLE from the
# stack's outputs PlanRoleArn and RunRoleArn. Pin each action to a commit that you have reviewed.
name: Upgrade the orders database

on:
  pull_request:
    paths: [databases/orders.yaml]
  push:
    branches: [main]
    paths: [databases/orders.yaml]

permissions:
  contents: read
  id-token: write

jobs:
  plan:
    # A pull request from a fork gets no OIDC token.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.STEPUP_PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: plan
        uses: stepup-rds/stepup@main
        with:
          command: plan
          request: databases/orders.yaml
      - name: Show the plan on the pull request
        if: ${{ !cancelled() && steps.plan.outputs.report != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ steps.plan.outputs.report }}
        run: if [ -s "$REPORT" ]; then gh pr comment "$NUMBER" --body-file "$REPORT"; fi

  start:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production # leave this out, here and below, if the run role is bound to a branch
    outputs:
      execution: ${{ steps.start.outputs.execution }}
    steps:
      - uses: actions/checkout@v5
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.STEPUP_RUN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: start
        uses: stepup-rds/stepup@main
        with:
          command: start
          request: databases/orders.yaml

  # A job of its own, so that running it again follows the same execution and starts nothing.
  watch:
    needs: start
    if: needs.start.outputs.execution != ''
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.STEPUP_RUN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
          role-duration-seconds: 21600
      - uses: stepup-rds/stepup@main
        with:
          command: watch
          execution: ${{ needs.start.outputs.execution }}
