package rds

import (
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

type roleKey struct {
	caller *Client
	arn    string
}

// assumed keeps each role's client, and with it the credentials, from one invocation to the next.
var assumed sync.Map // roleKey → *Client

// RenewEarly has temporary credentials renewed before they expire. The SDK would sign with them
// to the last moment, and the call would arrive too late.
func RenewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute }

// As returns a client that acts in a role, which it assumes on first use; c itself for no role.
func (c *Client) As(roleARN string) *Client {
	if roleARN == "" {
		return c
	}
	config := c.config.Copy()
	config.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(c.config), roleARN,
		func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "stepup" }), RenewEarly)
	client, _ := assumed.LoadOrStore(roleKey{c, roleARN}, New(config))
	return client.(*Client)
}
