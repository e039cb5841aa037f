package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A recorder stands in for AWS. It notes what IAM would be asked about each call, and has the
// simulator answer for RDS and CloudWatch, and small fakes for the rest.
type recorder struct {
	rds *simulator.RDS

	mu    sync.Mutex
	uses  ledger
	items map[[2]string]json.RawMessage
	// deploymentTags are those of the last blue/green deployment.
	deploymentTags facts
}

// A ledger holds each distinct need under its description.
type ledger map[string]need

type need struct {
	role string
	use
}

// as returns an HTTP client whose calls are put down to a role.
func (r *recorder) as(role string) aws.HTTPClient { return caller{r, role} }

type caller struct {
	*recorder
	role string
}

func (c caller) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	scope := strings.Split(request.Header.Get("Authorization"), "/") // KEY/DATE/REGION/SERVICE/...
	region, service := scope[2], scope[3]
	form, _ := url.ParseQuery(string(body))

	c.mu.Lock()
	defer c.mu.Unlock()
	switch service {
	case "rds":
		c.note(c.rdsUses(region, form)...)
		return c.rds.Do(request)
	case "monitoring":
		c.note(use{action: "cloudwatch:" + path.Base(request.URL.Path), resource: "*"})
		return c.rds.Do(request)
	case "sns":
		c.note(use{action: "sns:" + form.Get("Action"), resource: form.Get("TopicArn")})
		return reply("<PublishResponse><PublishResult/></PublishResponse>"), nil
	}
	var input jsonInput
	if err := json.Unmarshal(body, &input); err != nil {
		return nil, err
	}
	_, operation, _ := strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	u, answer := c.answer(service, region, operation, input)
	c.note(u)
	return reply(answer), nil
}

func (c caller) note(uses ...use) {
	for _, u := range uses {
		c.uses[fmt.Sprintf("%s needs %s on %s with %v", c.role, u.action, u.resource, u.facts)] = need{c.role, u}
	}
}

func reply(body string) *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body))}
}

func arnOf(service, region, resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, region, simulator.Account, resource)
}

// jsonInput is what matters in a request to DynamoDB, EventBridge or Step Functions.
type jsonInput struct {
	TableName                      string
	Key, ExpressionAttributeValues map[string]attribute
	Item                           map[string]attribute
	Entries                        []struct{ Source, EventBusName string }
	ExecutionArn, StateMachineArn  string
	SecretID                       string `json:"SecretId"`
}

type attribute struct {
	S string `json:",omitempty"`
	N string `json:",omitempty"`
}

func (r *recorder) answer(service, region, operation string, input jsonInput) (use, string) {
	if name, local := strings.CutPrefix(input.ExecutionArn, "local:"); local { // the current run, which AWS would give an ARN
		input.ExecutionArn = executionARN(name)
	}
	u := use{action: service + ":" + operation, resource: cmp.Or(input.ExecutionArn, input.StateMachineArn, input.SecretID, "*")}
	switch service {
	case "dynamodb":
		kind := cmp.Or(input.Key["kind"], input.Item["kind"], input.ExpressionAttributeValues[":kind"]).S
		u.resource, u.facts = arnOf(service, region, "table/"+input.TableName), facts{leadingKeys: {kind}}
		return u, r.table(operation, kind, input)
	case "events":
		entry := input.Entries[0]
		u.resource, u.facts = arnOf(service, region, "event-bus/"+cmp.Or(entry.EventBusName, "default")), facts{"events:source": {entry.Source}}
	case "states":
		return u, `{"status": "ABORTED"}`
	}
	return u, "{}"
}

// table leaves conditions unchecked, since nothing here writes at the same time.
func (r *recorder) table(operation, kind string, input jsonInput) string {
	var output struct {
		Item  json.RawMessage   `json:",omitempty"`
		Items []json.RawMessage `json:",omitempty"`
	}
	switch operation {
	case "PutItem":
		r.items[[2]string{kind, input.Item["name"].S}], _ = json.Marshal(input.Item)
	case "GetItem":
		output.Item = r.items[[2]string{kind, input.Key["name"].S}]
	case "Query":
		for key, item := range r.items {
			if key[0] == kind {
				output.Items = append(output.Items, item)
			}
		}
	}
	encoded, _ := json.Marshal(output)
	return string(encoded)
}

// resourceTypes gives the type of the resource that each parameter of an RDS call names.
var resourceTypes = map[string]string{
	"GlobalClusterIdentifier": "global-cluster", "DBClusterIdentifier": "cluster", "DBInstanceIdentifier": "db",
	"DBClusterSnapshotIdentifier": "cluster-snapshot", "DBSnapshotIdentifier": "snapshot", "SnapshotIdentifier": "cluster-snapshot",
	"DBClusterParameterGroupName": "cluster-pg", "DBParameterGroupName": "pg", "DBInstanceParameterGroupName": "pg", "OptionGroupName": "og",
	"SourceDBClusterIdentifier": "cluster", "SourceDBInstanceIdentifier": "db", "TargetDBInstanceIdentifier": "db", "DBSubnetGroupName": "subgrp",
	"BlueGreenDeploymentName": "deployment", "BlueGreenDeploymentIdentifier": "deployment",
	"TargetDBClusterParameterGroupName": "cluster-pg", "TargetDBParameterGroupName": "pg",
}

// creates gives the parameter that names what a call creates. Tagging that is authorized on its own.
var creates = map[string]string{
	"CreateDBSnapshot": "DBSnapshotIdentifier", "CreateDBClusterSnapshot": "DBClusterSnapshotIdentifier",
	"CreateDBParameterGroup": "DBParameterGroupName", "CreateDBClusterParameterGroup": "DBClusterParameterGroupName", "CreateOptionGroup": "OptionGroupName",
	"RestoreDBClusterToPointInTime": "DBClusterIdentifier", "RestoreDBInstanceToPointInTime": "TargetDBInstanceIdentifier",
	"RestoreDBClusterFromSnapshot": "DBClusterIdentifier", "CreateDBInstanceReadReplica": "DBInstanceIdentifier",
	"RestoreDBInstanceFromDBSnapshot": "DBInstanceIdentifier", "CreateDBInstance": "DBInstanceIdentifier", "CreateBlueGreenDeployment": "BlueGreenDeploymentName",
}

func (r *recorder) rdsUses(region string, form url.Values) []use {
	action, arns := "rds:"+form.Get("Action"), slices.Concat(form["ResourceName"], form["Source"])
	var tagKeys []string
	for _, parameter := range slices.Sorted(maps.Keys(form)) {
		switch kind := resourceTypes[parameter]; {
		case kind == "global-cluster":
			arns = append(arns, arnOf("rds", "", kind+":"+form.Get(parameter)))
		case kind != "":
			arns = append(arns, arnOf("rds", region, kind+":"+form.Get(parameter)))
		case like("Tags.*.Key", parameter):
			tagKeys = append(tagKeys, form.Get(parameter))
			if action == "rds:CreateBlueGreenDeployment" && form.Get(parameter) == api.GreenTag {
				r.deploymentTags = facts{"aws:ResourceTag/" + api.GreenTag: {form.Get(strings.TrimSuffix(parameter, "Key") + "Value")}}
			}
		}
	}
	if len(arns) == 0 {
		arns = []string{"*"}
	}
	var uses []use
	for _, arn := range arns {
		known := facts{"aws:TagKeys": tagKeys}
		if strings.Contains(arn, ":deployment:") {
			maps.Copy(known, r.deploymentTags)
		}
		for _, db := range r.rds.Databases() {
			if db.ARN == arn {
				for key, value := range db.Tags {
					known["aws:ResourceTag/"+key] = []string{value}
				}
			}
		}
		uses = append(uses, use{action, arn, known})
	}
	if parameter := creates[form.Get("Action")]; parameter != "" && len(tagKeys) > 0 {
		uses = append(uses, use{"rds:AddTagsToResource", arnOf("rds", region, resourceTypes[parameter]+":"+form.Get(parameter)), facts{"aws:TagKeys": tagKeys}})
	}
	return uses
}
