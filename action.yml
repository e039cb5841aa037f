name: stepup
description: Plan, start or watch an engine upgrade of an Amazon RDS or Aurora database. Needs AWS credentials in the job.

inputs:
  command:
    description: plan, start or watch
    required: true
  request:
    description: For plan and start, the path of the request file
    default: ""
  plan-id:
    description: For start, refuse unless the plan is still the one with this id
    default: ""
  execution:
    description: For watch, the name that start gave
    default: ""
  state-machine:
    description: ARN of the deployed workflow, if it is not in the job's account and region
    default: ""

outputs:
  execution:
    description: The name of the execution that start began; empty if it began none
    value: ${{ steps.stepup.outputs.execution }}
  plan-id:
    description: The id of the plan that plan made, for start's input of that name; empty if there is nothing to carry out
    value: ${{ steps.stepup.outputs.plan-id }}
  report:
    description: Path of the plan or result as Markdown, which is also added to the job summary
    value: ${{ steps.stepup.outputs.report }}
  exit-code:
    description: stepup's exit code. 5 is its own trouble, and says nothing about the upgrade
    value: ${{ steps.stepup.outputs.exit-code }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build stepup
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/stepup" ./cmd/stepup
    # Inputs reach the shell only as variables, so none of them can be taken for code.
    - name: Run stepup
      id: stepup
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        REQUEST: ${{ inputs.request }}
        PLAN_ID: ${{ inputs.plan-id }}
        EXECUTION: ${{ inputs.execution }}
        STATE_MACHINE: ${{ inputs.state-machine }}
      run: |
        case $COMMAND in
          plan) args=(plan --deployed) subject=$REQUEST ;;
          start) args=(run --yes --detach ${PLAN_ID:+"--plan-id=$PLAN_ID"}) subject=$REQUEST ;;
          watch) args=(watch) subject=$EXECUTION ;;
          *) echo "::error::command must be plan, start or watch"; exit 2 ;;
        esac
        if [ -z "$subject" ]; then
          echo "::error::plan and start need the input request, and watch needs execution"
          exit 2
        fi
        export STEPUP_STATE_MACHINE=${STATE_MACHINE:-${STEPUP_STATE_MACHINE:-}}

        report=$(mktemp "$RUNNER_TEMP/stepup-report.XXXXXX") code=0
        "$RUNNER_TEMP/stepup" "${args[@]}" --markdown -- "$subject" >"$report" || code=$?

        # A start prints the execution's name alone, or else the plan that it did not start.
        if [[ $COMMAND == start && $code == 0 && $(<"$report") =~ ^[A-Za-z0-9_-]+$ ]]; then
          name=$(<"$report")
          echo "execution=$name" >>"$GITHUB_OUTPUT"
          echo "Started. To follow it: \`stepup watch $name\`" >"$report"
        elif [[ $COMMAND == watch && $code == 5 ]]; then
          echo "Lost sight of the upgrade, which does not depend on this job. Run the job again to follow it." | tee "$report"
        fi
        if [[ $COMMAND == plan ]]; then
          echo "plan-id=$(sed -n 's/^planId: \([A-Za-z0-9-]*\)$/\1/p' "$report" | tail -n 1)" >>"$GITHUB_OUTPUT"
        fi
        cat "$report" >>"$GITHUB_STEP_SUMMARY"
        printf 'report=%s\nexit-code=%s\n' "$report" "$code" >>"$GITHUB_OUTPUT"
        exit "$code"
