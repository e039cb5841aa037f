package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/stepup-rds/stepup/statemachine"
)

// Scripts and the CLI find the deployment by these names.
const (
	stackName   = "stepup"
	machineName = "stepup-upgrade"
)

// newStack defines the deployment, from the functions built in codeDir. It names no account,
// region or partition, so one template serves them all and synthesis looks nothing up.
func newStack(app awscdk.App, codeDir string) (awscdk.Stack, error) {
	timeouts, err := functionTimeouts(statemachine.Upgrade)
	if err != nil {
		return nil, err
	}
	stack := awscdk.NewStack(app, new(stackName), &awscdk.StackProps{
		Description: new("stepup: upgrades the engine version of RDS and Aurora databases"),
	})

	substitutions := map[string]*string{"Partition": stack.Partition()}
	var arns []*string
	for _, f := range functions {
		timeout, used := timeouts[f.placeholder()]
		if !used {
			return nil, fmt.Errorf("no Task of the definition invokes ${%s}", f.placeholder())
		}
		code := filepath.Join(codeDir, f.name)
		if _, err := os.Stat(filepath.Join(code, "bootstrap")); err != nil {
			return nil, fmt.Errorf("the function %s is not built (run `make functions`): %w", f.name, err)
		}
		arn := newFunction(stack, f, code, timeout).FunctionArn()
		substitutions[f.placeholder()] = arn
		arns = append(arns, arn)
	}

	machine := newMachine(stack, substitutions)
	machine.AddToRolePolicy(allow(jsii.Strings("lambda:InvokeFunction"), &arns))
	awscdk.NewCfnOutput(stack, new("StateMachineArn"), &awscdk.CfnOutputProps{
		Description: new("Start an execution of this state machine to upgrade a database"),
		Value:       machine.StateMachineArn(),
	})
	return stack, nil
}

func newMachine(stack awscdk.Stack, substitutions map[string]*string) sfn.StateMachine {
	// Under this prefix, log delivery does not use up the account's small log resource policy.
	logs := newLogGroup(stack, new("/aws/vendedlogs/states/"+machineName))
	return sfn.NewStateMachine(stack, new("Upgrade"), &sfn.StateMachineProps{
		StateMachineName:        new(machineName),
		DefinitionBody:          sfn.DefinitionBody_FromString(new(statemachine.Upgrade)),
		DefinitionSubstitutions: &substitutions,
		Logs:                    &sfn.LogOptions{Destination: logs, Level: sfn.LogLevel_ALL},
	})
}

func newFunction(stack awscdk.Stack, f function, code string, timeoutSeconds int) awslambda.Function {
	scope := constructs.NewConstruct(stack, new(f.placeholder()))
	logs := newLogGroup(scope, nil)

	// CDK's own role would come with a managed policy that may write to every log group.
	role := awsiam.NewRole(scope, new("Role"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
	})
	logs.GrantWrite(role)
	for _, g := range f.grants {
		role.AddToPolicy(g.statement(stack))
	}

	return awslambda.NewFunction(scope, new("Function"), &awslambda.FunctionProps{
		Description:  new("stepup: " + f.name),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: awslambda.Architecture_ARM_64(),
		Handler:      new("bootstrap"),
		Code:         awslambda.Code_FromAsset(&code, nil),
		MemorySize:   jsii.Number(256),
		Timeout:      awscdk.Duration_Seconds(jsii.Number(timeoutSeconds)),
		Role:         role,
		LogGroup:     logs,
	})
}

// newLogGroup leaves the name to CloudFormation if it is nil. The group goes with the stack, since
// one left behind under a fixed name would stop the next deployment.
func newLogGroup(scope constructs.Construct, name *string) awslogs.LogGroup {
	return awslogs.NewLogGroup(scope, new("Logs"), &awslogs.LogGroupProps{
		LogGroupName:  name,
		Retention:     awslogs.RetentionDays_ONE_YEAR,
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
}

func (g grant) statement(stack awscdk.Stack) awsiam.PolicyStatement {
	var actions, resources []*string
	for _, action := range g.actions {
		actions = append(actions, new("rds:"+action))
	}
	for _, resource := range g.on {
		resources = append(resources, new(rdsARN(stack, resource)))
	}
	return allow(&actions, &resources)
}

func rdsARN(stack awscdk.Stack, resource string) string {
	if resource == "*" {
		return resource
	}
	region := "*" // A database's members may be in any region.
	if strings.HasPrefix(resource, "global-cluster:") {
		region = "" // A global database is in none.
	}
	return fmt.Sprintf("arn:%s:rds:%s:%s:%s", *stack.Partition(), region, *stack.Account(), resource)
}

func allow(actions, resources *[]*string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: actions, Resources: resources})
}
