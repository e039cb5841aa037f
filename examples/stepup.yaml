# Copy this to stepup.yaml beside the Makefile, and keep what you need.
# docs/deploying.md describes every field.
formatVersion: 1

# Gates that every request must have.
require:
  window: false
  approval: false
  alarms: false

schedules:
  # The latest minor, every Sunday. A week without one ends as "unchanged".
  - name: orders-latest-minor
    cron: "0 3 ? * SUN *"
    timeZone: Europe/Paris
    request:
      database: orders
      targetVersion: latest-minor

subscribers:
  - email: dba@example.com
  - email: on-call@example.com
    only: [failed, unfinished, approval-requested]

# Two roles for GitHub Actions: one plans, and one runs from the environment below.
github:
  repository: example/databases
  environment: production
  createProvider: true # leave this out if the account has GitHub's OIDC provider already

# Optional functions, each with permissions of its own. docs/permissions.md lists them.
features:
  rehearsal: false
  blueGreen: false
