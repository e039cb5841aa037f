// Package rds is the only code that calls RDS. It turns the SDK's shapes into the project's
// documents, and decides nothing.
package rds

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

// A Client calls RDS in any region.
type Client struct {
	config  aws.Config
	regions sync.Map // region → *rds.Client
}

// New returns a client. Unless the configuration brings a retryer, reads are retried for some
// seconds, since all of an account's tools share one rate limit.
func New(config aws.Config) *Client {
	if config.Retryer == nil {
		config.Retryer = func() aws.Retryer { return Retryer(3 * time.Second) }
	}
	return &Client{config: config}
}

// Retryer returns the SDK's standard retryer with the given longest pause.
func Retryer(maxBackoff time.Duration) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 6
		o.Backoff = retry.NewExponentialJitterBackoff(max(maxBackoff, time.Nanosecond))
		o.RateLimiter = ratelimit.None
	})
}

// Region returns the region of the caller or the stack.
func (c *Client) Region() string { return c.config.Region }

func (c *Client) in(region string) *rds.Client {
	api, ok := c.regions.Load(region)
	if !ok {
		api, _ = c.regions.LoadOrStore(region, rds.NewFromConfig(c.config, func(o *rds.Options) { o.Region = region }))
	}
	return api.(*rds.Client) //nolint:forcetypeassert // the map holds nothing else
}

// once turns the SDK's retries off for a call that is not safe to repeat: after a lost reply, the
// retry could be refused although the upgrade has started, or start a second attempt.
func once(o *rds.Options) { o.Retryer = aws.NopRetryer{} }

// briefly shortens the retries of a call that the plan can do without.
func briefly(o *rds.Options) { o.RetryMaxAttempts = 3 }

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*rds.Options)) (Page, error)
}

// maxPages is far above any real listing. It ends a loop on markers that never run out.
const maxPages = 1000

// all gathers the items of every page. A page may be empty and still not be the last.
func all[Page, Item any](ctx context.Context, p paginator[Page], items func(Page) []Item, options ...func(*rds.Options)) ([]Item, error) {
	var gathered []Item
	for pages := 0; p.HasMorePages(); pages++ {
		if pages == maxPages {
			return nil, fmt.Errorf("RDS is still paging after %d pages", maxPages)
		}
		page, err := p.NextPage(ctx, options...)
		if err != nil {
			return nil, err
		}
		gathered = append(gathered, items(page)...)
	}
	return gathered, nil
}

func tagMap(tags []types.Tag) map[string]string {
	m := make(map[string]string, len(tags))
	for _, tag := range tags {
		m[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return m
}

// optional leaves an empty string out of a call.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// Endpoint returns the address that the caller's settings put in place of AWS's own, if any.
func (c *Client) Endpoint() string { return aws.ToString(c.in(c.Region()).Options().BaseEndpoint) }

// Config returns the configuration that the client was made with, for calling other services.
func (c *Client) Config() aws.Config { return c.config }
