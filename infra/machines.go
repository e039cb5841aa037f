package main

import (
	"fmt"
	"regexp"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/stepup-rds/stepup/statemachine"
)

// A machine is one state machine of the stack.
type machine struct {
	id, name, definition string
	// grants is what its role may do besides invoking the functions that the definition names.
	grants []grant
}

var upgradeMachine = machine{id: "Upgrade", name: machineName, definition: statemachine.Upgrade}

var placeholders = regexp.MustCompile(`\$\{(\w+)\}`)

// addMachine pins each function's version in the definition. An execution keeps its definition
// through a redeploy, and so its code and settings, and the role may invoke the older versions too.
func (d *deployment) addMachine(w machine) (sfn.StateMachine, error) {
	substitutions := map[string]*string{"Partition": d.stack.Partition()}
	if d.upgrade != nil {
		substitutions["UpgradeMachine"] = d.upgrade.StateMachineArn()
	}
	invoke := grant{actions: actions("lambda", "InvokeFunction")}
	for _, match := range placeholders.FindAllStringSubmatch(w.definition, -1) {
		name := match[1]
		if substitutions[name] != nil {
			continue
		}
		f, exists := d.functions[name]
		if !exists && isOptional(name) { // never invoked, but the definition needs an ARN
			substitutions[name] = d.resolve(own("lambda", "function:stepup-feature-off")[0])
			continue
		} else if !exists {
			return nil, fmt.Errorf("the definition of %s invokes ${%s}, which is not among the functions", w.name, name)
		}
		substitutions[name] = f.CurrentVersion().FunctionArn()
		invoke.on = append(invoke.on, *f.FunctionArn()+":*")
	}

	scope := constructs.NewConstruct(d.stack, &w.id)
	role := awsiam.NewRole(scope, new("Role"), &awsiam.RoleProps{
		Description: new("stepup: " + w.name),
		AssumedBy:   awsiam.NewServicePrincipal(new("states.amazonaws.com"), nil),
	})
	d.allow(role, append([]grant{invoke}, w.grants...)...)
	machine := sfn.NewStateMachine(scope, new("Machine"), &sfn.StateMachineProps{
		StateMachineName:        &w.name,
		DefinitionBody:          sfn.DefinitionBody_FromString(&w.definition),
		DefinitionSubstitutions: &substitutions,
		Role:                    role,
		Logs: &sfn.LogOptions{
			// Under this prefix, log delivery does not use up the account's small log resource policy.
			Destination:          newLogGroup(scope, new("/aws/vendedlogs/states/"+w.name)),
			Level:                sfn.LogLevel_ALL,
			IncludeExecutionData: new(false), // it holds the approval's token
		},
	})
	d.alarm(scope, "An execution of "+w.name+" has failed. Its error and cause say why, and 'stepup history' lists it.", machine.MetricFailed(nil))
	return machine, nil
}
