package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// github says whose workflows may plan and run upgrades.
type github struct {
	Repository string `json:"repository"`
	// The IDs pin the repository, so that whoever takes over its name does not inherit the roles.
	OwnerID      uint64 `json:"ownerId"`
	RepositoryID uint64 `json:"repositoryId"`
	// Runs are bound to one of Branch and Environment.
	Branch      string `json:"branch"`
	Environment string `json:"environment"`
	// CreateProvider is for an account without GitHub's OIDC provider, of which it can have only one.
	CreateProvider bool   `json:"createProvider"`
	Audience       string `json:"audience"`
}

const githubIssuer = "token.actions.githubusercontent.com"

var repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

func (g github) check(c checker) {
	c.require(repositoryName.MatchString(g.Repository), "repository", "%q is not a repository: write OWNER/NAME in GitHub's letter case, and any IDs as ownerId and repositoryId", g.Repository)
	c.require((g.OwnerID == 0) == (g.RepositoryID == 0), "ownerId", "give both ownerId and repositoryId, or neither: gh api repos/%s --jq '.owner.id, .id' prints them", g.Repository)
	c.require((g.Branch == "") != (g.Environment == ""), "branch", "bind runs to either a branch or an environment")
	c.require(!strings.ContainsAny(g.Branch, "*?$: ") && !strings.HasPrefix(g.Branch, "refs/"), "branch", "%q is not one branch: give a plain name, such as main", g.Branch)
	c.require(!strings.ContainsAny(g.Environment, "*?$"), "environment", "%q is not one environment: give a plain name, such as production", g.Environment)
}

// subjects returns the sub claims of the repository's jobs in some contexts. Repositories created
// from 15 July 2026 have numeric IDs in theirs, and older ones do not.
func (g github) subjects(contexts ...string) []string {
	owner, name, _ := strings.Cut(g.Repository, "/")
	spellings := []string{g.Repository, owner + "@*/" + name + "@*"}
	if g.OwnerID != 0 {
		spellings = []string{fmt.Sprintf("%s@%d/%s@%d", owner, g.OwnerID, name, g.RepositoryID)}
	}
	var subjects []string
	for _, context := range contexts {
		for _, repository := range spellings {
			subjects = append(subjects, "repo:"+repository+":"+context)
		}
	}
	return subjects
}

// runContext is the end of the sub claim of a job that may start upgrades.
func (g github) runContext() string {
	if g.Environment != "" {
		return "environment:" + strings.ReplaceAll(g.Environment, ":", "%3A")
	}
	return "ref:refs/heads/" + g.Branch
}

func (d *deployment) addGitHubRoles(g github) {
	audience := cmp.Or(g.Audience, "sts.amazonaws.com")
	provider := d.resolve("arn:${Partition}:iam::${Account}:oidc-provider/" + githubIssuer)
	if g.CreateProvider {
		provider = awsiam.NewCfnOIDCProvider(d.stack, new("GitHub"), &awsiam.CfnOIDCProviderProps{
			Url: new("https://" + githubIssuer), ClientIdList: jsii.Strings(audience),
		}).Ref()
	}
	add := func(id, name string, subjects []string, grants []grant) {
		role := awsiam.NewRole(d.stack, &id, &awsiam.RoleProps{
			Description: new("stepup: " + name),
			AssumedBy: awsiam.NewWebIdentityPrincipal(provider, conditions{
				"StringEquals": {githubIssuer + ":aud": {audience}},
				"StringLike":   {githubIssuer + ":sub": subjects},
			}.forCDK()),
			MaxSessionDuration: awscdk.Duration_Hours(jsii.Number(6)), // the longest that a hosted job lives
		})
		d.allow(role, grants...)
		d.output(id+"Arn", "The role for GitHub's "+name+" jobs", role.RoleArn())
	}
	add("PlanRole", "plan", g.subjects("pull_request", g.runContext()), planner)
	add("RunRole", "run", g.subjects(g.runContext()), runner)
}
