package cli

import (
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
)

const requestHelp = `REQUEST is a JSON or YAML file, or - for standard input. The smallest is

  {"database": "orders", "targetVersion": "15.5"}

Flags can stand in for the file, and override it.`

// addRequestFlags declares the flags that request reads.
func addRequestFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.String("database", "", "identifier or ARN of a global database, a cluster or an instance")
	flags.String("to", "", "target `version`: 15.5, 15 or latest-minor")
	flags.String("region", "", "the database's region (default: yours)")
	flags.Bool("allow-major", false, "consent to a major upgrade")
	flags.String("plan-id", "", "refuse if the plan is no longer the one with this `id`")
}

// request builds the request from the file, if there is one, and the flags that were given.
func (a *app) request(command *cobra.Command, args []string) (api.Request, error) {
	return a.requestFrom(api.Request{}, command, args)
}

// requestFrom is request for a command that implies some fields.
func (a *app) requestFrom(request api.Request, command *cobra.Command, args []string) (api.Request, error) {
	flags := command.Flags()
	if len(args) == 0 && !flags.Changed("database") && !flags.Changed("to") {
		example := command.CommandPath() + " --database orders"
		if request.Upgrades() {
			example += " --to 15.5"
		}
		return request, usage("no request: give a file, or flags as in '%s'", example)
	}
	if len(args) > 0 {
		data, err := a.readFile(args[0])
		if err != nil {
			return request, usage("%w", err)
		}
		if err := datafile.Decode(data, &request); err != nil {
			return request, usage("%s: %w", nameOf(args[0]), err)
		}
	}
	applyRequestFlags(command, &request)
	request, err := request.Checked()
	if err != nil {
		return request, usage("%w", err)
	}
	return request, nil
}

// applyRequestFlags overrides a request with the flags that were given.
func applyRequestFlags(command *cobra.Command, request *api.Request) {
	flags := command.Flags()
	for flag, field := range map[string]*string{
		"database": &request.Database, "to": &request.TargetVersion, "region": &request.Region, "plan-id": &request.PlanID, "role-arn": &request.RoleARN,
	} {
		if flags.Changed(flag) {
			*field = flags.Lookup(flag).Value.String()
		}
	}
	for flag, field := range map[string]*bool{"allow-major": &request.AllowMajor, "dry-run": &request.DryRun, "accept-lost-writes": &request.AcceptLostWrites} {
		if flags.Changed(flag) {
			*field = flags.Lookup(flag).Value.String() == "true"
		}
	}
}
