package main

import (
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// A grant is one Allow statement. Its resources may hold ${Partition}, ${Region} and ${Account}.
type grant struct {
	actions []string
	on      []string
	when    conditions
}

// has reports whether the grant allows any of the actions.
func (g grant) has(actions ...string) bool {
	return slices.ContainsFunc(g.actions, func(action string) bool { return slices.Contains(actions, action) })
}

// conditions are a statement's values, by operator and then by key.
type conditions map[string]map[string][]string

func (c conditions) forCDK() *map[string]any {
	if c == nil {
		return nil
	}
	converted := map[string]any{}
	for operator, values := range c {
		converted[operator] = values
	}
	return &converted
}

var anything = []string{"*"}

// own returns the ARN of something in the stack's account and region. Going by name, and not by
// reference, lets a function's role mention the machine that invokes the function.
func own(service, resource string) []string {
	return []string{"arn:${Partition}:" + service + ":${Region}:${Account}:" + resource}
}

// inRDS returns the ARNs of RDS resources, each written as its end ("cluster:*").
func inRDS(resources ...string) []string {
	var arns []string
	for _, resource := range resources {
		region := "*" // A database's members may be in any region.
		if strings.HasPrefix(resource, "global-cluster:") {
			region = "" // A global database is in none.
		}
		arns = append(arns, "arn:${Partition}:rds:"+region+":${Account}:"+resource)
	}
	return arns
}

// actions qualifies the names of a service's actions.
func actions(service string, names ...string) []string {
	var qualified []string
	for _, name := range names {
		qualified = append(qualified, service+":"+name)
	}
	return qualified
}

func (d *deployment) allow(role awsiam.IRole, grants ...grant) {
	for _, g := range grants {
		role.AddToPrincipalPolicy(d.statement(g))
	}
}

func (d *deployment) statement(g grant) awsiam.PolicyStatement {
	var resources []*string
	for _, resource := range g.on {
		resources = append(resources, d.resolve(resource))
	}
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: jsii.Strings(g.actions...), Resources: &resources, Conditions: g.when.forCDK()})
}

// resolve fills in an ARN's placeholders.
func (d *deployment) resolve(arn string) *string {
	return new(strings.NewReplacer("${Partition}", *d.stack.Partition(), "${Region}", *d.stack.Region(), "${Account}", *d.stack.Account()).Replace(arn))
}
