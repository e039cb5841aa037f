package cli

import (
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/cli/display"
)

// An output shows one command's plan and result in the format that its flags ask for.
type output struct {
	*app
	json, markdown bool
	// detached keeps standard output for the name of an execution.
	detached bool
	// shown holds the findings that came with the plan, which the ending does not repeat.
	shown api.Findings
}

func (a *app) addOutputFlags(command *cobra.Command) *output {
	o := &output{app: a}
	command.Flags().BoolVar(&o.json, "json", false, "print the result alone on standard output, as JSON")
	command.Flags().BoolVar(&o.markdown, "markdown", false, "print the result alone on standard output, as Markdown")
	command.MarkFlagsMutuallyExclusive("json", "markdown")
	return o
}

// prose is where text for people goes, which must stay out of a document on standard output.
func (o *output) prose() *display.Screen {
	if o.json || o.markdown || o.detached {
		return o.err
	}
	return o.out
}

func (o *output) showPlan(plan api.Result) {
	o.prose().Plan(plan)
	o.shown = plan.Findings
}

// finish shows a result and returns the command's ending.
func (o *output) finish(result api.Result) error {
	o.prose().Ending(result, o.shown)
	if o.markdown {
		o.out.Markdown(result)
	} else if o.json {
		if err := o.out.JSON(result); err != nil {
			return trouble("cannot write the result: %w", err)
		}
	}
	return exitFor(result.Outcome)
}

// started shows the name of an execution that has been left to run.
func (o *output) started(name string) error {
	if o.json {
		return o.out.JSON(struct {
			SchemaVersion int    `json:"schemaVersion"`
			Execution     string `json:"execution"`
		}{api.SchemaVersion, name})
	}
	o.out.Line(name)
	return nil
}

// finishFindings shows findings that belong to no run, and ends with code if one is a blocker.
func (o *output) finishFindings(findings api.Findings, allClear string, code int) error {
	switch {
	case o.json:
		document := struct {
			SchemaVersion int          `json:"schemaVersion"`
			Findings      api.Findings `json:"findings"`
		}{api.SchemaVersion, append(api.Findings{}, findings...)}
		if err := o.out.JSON(document); err != nil {
			return trouble("cannot write the findings: %w", err)
		}
	case o.markdown:
		o.out.MarkdownFindings(findings)
	default:
		o.out.Findings(findings)
	}
	if findings.Blocked() {
		return exitError{code: code}
	}
	if !o.json {
		o.out.Line(allClear)
	}
	return nil
}
