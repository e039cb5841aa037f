package local

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// RealClock is the time of day.
type RealClock struct{}

// Now returns the time in UTC.
func (RealClock) Now() time.Time { return time.Now().UTC() }

// Sleep waits for d.
func (RealClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A ClockFinder is an HTTP client that learns a simulated RDS's time from its replies.
type ClockFinder struct {
	aws.HTTPClient

	mu   sync.Mutex
	date time.Time
	// served is the address of the simulator's clock, if it has one.
	served *url.URL
}

// Do implements aws.HTTPClient.
func (f *ClockFinder) Do(request *http.Request) (*http.Response, error) {
	response, err := f.HTTPClient.Do(request)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.date, _ = http.ParseTime(response.Header.Get("Date"))
	if path := response.Header.Get(simulator.ClockHeader); path != "" {
		f.served = request.URL.ResolveReference(&url.URL{Path: path})
	}
	return response, nil
}

// Clock returns the clock of 'stepup simulate', and stays attached to it until ctx ends. Any other
// simulator only dates its replies, so the clock runs on from the last of those, scale times faster.
func (f *ClockFinder) Clock(ctx context.Context, scale float64) asl.Clock {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.date.IsZero() {
		f.date = time.Now()
	}
	if f.served != nil {
		served := &servedClock{address: f.served.String(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}, last: f.date}
		go func() { _, _ = served.ask(ctx, "?attach") }() // its reply ends only with the connection
		return served
	}
	own := simulator.NewClock(f.date, scale)
	own.Start()
	return own
}

// A servedClock asks the simulator for every reading.
type servedClock struct {
	address string
	client  *http.Client

	mu   sync.Mutex
	last time.Time
}

func (c *servedClock) ask(ctx context.Context, query string) (time.Time, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address+query, nil)
	if err != nil {
		return time.Time{}, err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return time.Time{}, err
	}
	text, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, string(text))
}

// read never goes back. If the simulator has gone, time passes by itself, so that waits for it come to an end.
func (c *servedClock) read(ctx context.Context, sleep time.Duration) time.Time {
	now, err := c.ask(ctx, "?sleep="+url.QueryEscape(sleep.String()))
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		now = c.last.Add(sleep)
	}
	if now.After(c.last) {
		c.last = now
	}
	return c.last
}

func (c *servedClock) Now() time.Time { return c.read(context.Background(), 0) }

func (c *servedClock) Sleep(ctx context.Context, d time.Duration) error {
	c.read(ctx, d)
	return ctx.Err()
}
