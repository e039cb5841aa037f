package main

import (
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/stepup-rds/stepup/internal/api"
)

// A subscriber hears what is sent to the topic.
type subscriber struct {
	Email string `json:"email"`
	URL   string `json:"url"`
	// Only narrows the messages to these statuses. The stack's alarms have none.
	Only []string `json:"only"`
}

var statuses = []string{
	"approval-requested", "way-back-in-trouble", string(api.Upgraded), string(api.Reverted), string(api.Unchanged), string(api.Planned),
	string(api.Refused), string(api.Failed), string(api.Cancelled), string(api.Unfinished),
}

// address returns the field that is set, and its value.
func (s subscriber) address() (field, endpoint string) {
	if s.URL != "" {
		return "url", s.URL
	}
	return "email", s.Email
}

func (s subscriber) check(c checker) {
	switch {
	case (s.Email == "") == (s.URL == ""):
		c.fail("email", "give either email or url")
	case s.Email != "":
		parsed, err := mail.ParseAddress(s.Email)
		c.require(err == nil && parsed.Address == s.Email, "email", "%q is not an address: give one such as dba@example.com", s.Email)
	default:
		parsed, err := url.Parse(s.URL)
		c.require(err == nil && strings.HasPrefix(s.URL, "https://") && parsed.Host != "", "url", "give an address that begins with https://")
	}
	for _, status := range s.Only {
		c.require(slices.Contains(statuses, status), "only", "%q is not a status: choose from %s", status, strings.Join(statuses, ", "))
	}
}

func (d *deployment) addSubscribers(subscribers []subscriber) {
	scope := constructs.NewConstruct(d.stack, new("Subscribers"))
	for _, s := range subscribers {
		_, endpoint := s.address()
		props := &awssns.CfnSubscriptionProps{TopicArn: d.topic.TopicArn(), Protocol: new("email"), Endpoint: &endpoint}
		if s.URL != "" {
			props.Protocol = new("https")
		}
		if len(s.Only) > 0 {
			props.FilterPolicy = map[string][]string{"status": s.Only}
		}
		// Named by its endpoint, so that reordering the list asks nobody to confirm again.
		awssns.NewCfnSubscription(scope, &endpoint, props)
	}
}
