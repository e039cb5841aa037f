package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/inventory"
)

func (a *app) inventory() *cobra.Command {
	var regions, roles []string
	var format string
	var asJSON, onlyRoles bool
	var rate float64
	command := &cobra.Command{
		Use:   "inventory",
		Short: "List every database with its upgrades and its end of support",
		Long: "Lists each database once, the most urgent first: its newest minor and next major, queued\n" +
			"changes, the end of standard support, and an estimate of the Extended Support charge.\n" +
			"It only reads, and needs no deployment. What cannot be read is reported, and the rest still comes.",
		Example: "  stepup inventory --regions us-east-1,eu-west-1\n" +
			"  stepup inventory --roles arn:aws:iam::210987654321:role/stepup-member --format html > inventory.html",
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringSliceVar(&regions, "regions", nil, "the `regions` to list, with commas between (default: yours)")
	flags.StringSliceVar(&roles, "roles", nil, "the `ARNs` of roles to assume, one for each further account")
	flags.BoolVar(&onlyRoles, "only-roles", false, "leave out your own account")
	flags.StringVar(&format, "format", "table", "table, json, csv or html")
	flags.BoolVar(&asJSON, "json", false, "short for --format json")
	flags.Float64Var(&rate, "rate", float64(inventory.DefaultRate), "Extended Support's price in `dollars` a vCPU-hour; it doubles in the third year")
	command.MarkFlagsMutuallyExclusive("json", "format")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if asJSON {
			format = "json"
		}
		write, known := map[string]func(inventory.Report) error{
			"table": func(r inventory.Report) error { a.out.Inventory(r); return nil }, //nolint:unparam // the other formats can fail
			"json":  func(r inventory.Report) error { return a.out.JSON(r) },
			"csv":   func(r inventory.Report) error { return r.WriteCSV(os.Stdout) },
			"html":  func(r inventory.Report) error { return r.WriteHTML(os.Stdout) },
		}[strings.ToLower(format)]
		if !known {
			return usage("--format cannot be %q: give table, json, csv or html", format)
		} else if !(rate >= 0 && rate <= 100) { // NaN too
			return usage("--rate is in dollars a vCPU-hour, such as 0.10")
		}
		scope, err := inventoryScope(regions, roles, onlyRoles)
		if err != nil {
			return err
		}
		ctx := command.Context()
		account, err := connect(ctx, cmp.Or(scope.Regions...), 1)
		if err != nil {
			return err
		}
		if len(scope.Regions) == 0 {
			scope.Regions = []string{account.config.Region}
		}
		report := inventory.Take(ctx, account.workflow.RDS, scope, inventory.Rate(rate), time.Now())
		if ctx.Err() != nil {
			return trouble("%w", errInterrupted)
		}
		return a.showInventory(report, scope, write)
	}
	return command
}

func inventoryScope(regions, roles []string, onlyRoles bool) (inventory.Scope, error) {
	var scope inventory.Scope
	if !onlyRoles {
		scope.Roles = []string{""}
	} else if len(roles) == 0 {
		return scope, usage("--only-roles needs --roles")
	}
	for _, role := range roles {
		request, err := api.Request{Database: "any", TargetVersion: "1", RoleARN: role}.Checked()
		if err != nil {
			return scope, usage("--roles: %w", err)
		} else if !slices.Contains(scope.Roles, request.RoleARN) {
			scope.Roles = append(scope.Roles, request.RoleARN)
		}
	}
	for _, region := range regions {
		if region = strings.ToLower(strings.TrimSpace(region)); !fleet.IsRegion(region) {
			return scope, usage("--regions: %q is not a region's name: give one such as us-east-1", region)
		} else if !slices.Contains(scope.Regions, region) {
			scope.Regions = append(scope.Regions, region)
		}
	}
	return scope, nil
}

// showInventory writes a report, and then what it lacks. One that lacks every region is no report.
func (a *app) showInventory(report inventory.Report, scope inventory.Scope, write func(inventory.Report) error) error {
	unlisted := 0
	for _, unread := range report.Unread {
		if unread.What == inventory.Databases && slices.Contains(scope.Regions, unread.Region) {
			unlisted++
		}
	}
	var err error
	if unlisted == len(scope.Roles)*len(scope.Regions) {
		err = trouble("no region could be read: check your credentials, your permissions and your connection")
	} else if err = write(report); err != nil {
		err = trouble("cannot write the inventory: %w", err)
	}
	for _, unread := range report.Unread {
		a.err.Error(errors.New(unread.String()))
	}
	return err
}
