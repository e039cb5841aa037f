package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// This file reads the template's policies, and evaluates the little of IAM's language that they use.

const homeRegion = "us-east-1"

type statement struct {
	Effect           string
	Action, Resource values
	Condition        condition
}

// A condition holds values by operator and then by key.
type condition map[string]map[string]values

// facts are a request's values, by condition key.
type facts map[string][]string

func (c condition) holds(known facts) bool {
	for operator, keys := range c {
		for key, wanted := range keys {
			got := known[key]
			unwanted := func(value string) bool { return !slices.Contains(wanted, value) }
			var ok bool
			switch operator {
			case "StringEquals", "Bool":
				ok = len(got) == 1 && !unwanted(got[0])
			case "StringLike":
				ok = len(got) == 1 && slices.ContainsFunc(wanted, func(pattern string) bool { return like(pattern, got[0]) })
			case "Null":
				ok = (len(got) == 0) == (wanted[0] == "true")
			case "ForAllValues:StringEquals":
				ok = !slices.ContainsFunc(got, unwanted)
			default:
				panic("the tests cannot evaluate " + operator)
			}
			if !ok {
				return false
			}
		}
	}
	return true
}

func like(pattern, text string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	text, fits := strings.CutPrefix(text, prefix)
	if !fits || !wild {
		return fits && text == ""
	}
	for i := range len(text) + 1 {
		if like(rest, text[i:]) {
			return true
		}
	}
	return false
}

// A use is one action on one resource. A call that names several resources is several uses.
type use struct {
	action, resource string
	facts            facts
}

// A permission is the least part of a statement that could be taken away.
type permission struct {
	action, resource string
	condition        condition
}

func (p permission) allows(u use) bool {
	return p.action == u.action && like(p.resource, u.resource) && p.condition.holds(u.facts)
}

func (p permission) String() string {
	words := append([]string{p.action, p.resource}, p.condition[forAll][leadingKeys]...)
	if p.condition["StringEquals"]["aws:ResourceTag/"+api.GreenTag] != nil {
		words = append(words, "if green")
	}
	return strings.Join(words, " ")
}

type policy []permission

func (p policy) allow(u use) bool {
	return slices.ContainsFunc(p, func(each permission) bool { return each.allows(u) })
}

const forAll, leadingKeys = "ForAllValues:StringEquals", "dynamodb:LeadingKeys"

// permissions returns what each role and managed policy allows, by the name in its description,
// as if the stack were in the simulator's account.
func permissions(t *testing.T, template assertions.Template) map[string]policy {
	type holder struct {
		Description    string
		Roles          values
		PolicyDocument struct{ Statement []statement }
	}
	roles, all := resources[holder](t, template, "AWS::IAM::Role"), map[string]policy{}
	policies := resources[holder](t, template, "AWS::IAM::Policy")
	maps.Copy(policies, resources[holder](t, template, "AWS::IAM::ManagedPolicy"))
	for _, p := range policies {
		if len(p.Roles) > 0 {
			p.Description = roles[strings.Trim(p.Roles[0], "<>")].Description
		}
		name := strings.TrimPrefix(p.Description, "stepup: ")
		for _, s := range p.PolicyDocument.Statement {
			if s.Effect != "Allow" {
				t.Fatalf("the tests cannot evaluate %s's %s", name, s.Effect)
			}
			all[name] = append(all[name], s.split()...)
		}
	}
	return all
}

func (s statement) split() policy {
	place := strings.NewReplacer("<AWS::Partition>", "aws", "<AWS::Region>", homeRegion, "<AWS::AccountId>", simulator.Account)
	conditions := []condition{s.Condition}
	if kinds := s.Condition[forAll][leadingKeys]; kinds != nil {
		conditions = nil
		for _, kind := range kinds {
			conditions = append(conditions, condition{forAll: {leadingKeys: {kind}}})
		}
	}
	var parts policy
	for _, action := range s.Action {
		for _, resource := range s.Resource {
			for _, c := range conditions {
				parts = append(parts, permission{action, place.Replace(resource), c})
			}
		}
	}
	return parts
}
