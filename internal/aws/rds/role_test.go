package rds

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

func TestARoleIsAssumedAgainBeforeItExpires(t *testing.T) {
	for left, want := range map[time.Duration]int32{15 * time.Minute: 1, time.Minute: 2} {
		var calls atomic.Int32
		sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>made-up</AccessKeyId><SecretAccessKey>test</SecretAccessKey>
				<SessionToken>test</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
				time.Now().Add(left).UTC().Format(time.RFC3339))
		}))
		t.Cleanup(sts.Close)
		client := New(aws.Config{Region: "us-east-1", BaseEndpoint: &sts.URL, Credentials: credentials.NewStaticCredentialsProvider("made-up", "test", "")})
		for range 2 {
			if _, err := client.As("arn:aws:iam::210987654321:role/stepup-member").Config().Credentials.Retrieve(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if got := calls.Load(); got != want {
			t.Errorf("with %s left, the role was assumed %d times, want %d", left, got, want)
		}
	}
}
