// Package notify tells of endings and requests for approval: people through SNS, systems through
// EventBridge, and dashboards through metrics in the log.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	events "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	topics "github.com/aws/aws-sdk-go-v2/service/sns/types"

	"github.com/stepup-rds/stepup/internal/api"
)

// The source and detail types of stepup's events. Rules rely on them.
const (
	Source       = "stepup"
	EndedType    = "Upgrade Ended"
	ApprovalType = "Approval Requested"
	WayBackType  = "Way Back In Trouble"
)

// A Notifier sends to one topic, and to the account's default event bus.
type Notifier struct {
	Config aws.Config
	Topic  string
	// Metrics is the function's log, from which CloudWatch extracts them.
	Metrics io.Writer
}

// Ended tells of a run's ending.
func (n Notifier) Ended(ctx context.Context, result api.Result) error {
	return errors.Join(
		json.NewEncoder(n.Metrics).Encode(metricsOf(result)),
		n.send(ctx, string(result.Outcome), result, endingText(result), EndedType, result.Brief()))
}

// ApprovalWanted sends a plan to those who decide on it. The task token stays in the store.
func (n Notifier) ApprovalWanted(ctx context.Context, plan api.Result, until time.Time) error {
	detail := struct {
		api.Brief
		ExpiresAt time.Time `json:"expiresAt"`
	}{plan.Brief(), until}
	return n.send(ctx, "approval-requested", plan, approvalText(plan, until), ApprovalType, detail)
}

// WayBackInTrouble tells that old blue has stopped following a database.
func (n Notifier) WayBackInTrouble(ctx context.Context, about api.Result) error {
	detail := struct {
		Database string `json:"database"`
		ARN      string `json:"arn"`
		Summary  string `json:"summary"`
	}{about.Database, about.ARN, about.Summary}
	return n.send(ctx, "way-back-in-trouble", about, about.Summary+"\n", WayBackType, detail)
}

// send publishes and puts side by side, so that neither's trouble holds up the other.
func (n Notifier) send(ctx context.Context, status string, r api.Result, text, detailType string, detail any) error {
	published := make(chan error, 1)
	go func() {
		_, err := sns.NewFromConfig(n.Config).Publish(ctx, &sns.PublishInput{
			TopicArn: &n.Topic, Subject: aws.String(subject(status, r)), Message: &text,
			MessageAttributes: map[string]topics.MessageAttributeValue{"status": {DataType: aws.String("String"), StringValue: &status}},
		})
		published <- err
	}()
	return errors.Join(n.put(ctx, r, detailType, detail), <-published)
}

func (n Notifier) put(ctx context.Context, r api.Result, detailType string, detail any) error {
	encoded, err := json.Marshal(detail)
	if err != nil {
		return err
	}
	entry := events.PutEventsRequestEntry{Source: aws.String(Source), DetailType: &detailType, Detail: aws.String(string(encoded))}
	if r.ARN != "" {
		entry.Resources = []string{r.ARN}
	}
	out, err := eventbridge.NewFromConfig(n.Config).PutEvents(ctx, &eventbridge.PutEventsInput{Entries: []events.PutEventsRequestEntry{entry}})
	if err == nil && out.FailedEntryCount > 0 && len(out.Entries) > 0 {
		return fmt.Errorf("EventBridge dropped the event: %s", aws.ToString(out.Entries[0].ErrorMessage))
	}
	return err
}
