// Package moto starts moto, a mock of AWS that someone else wrote, for tests with the build
// tag "external".
package moto

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// Variable is the environment variable that holds the path of moto_server.
const Variable = "STEPUP_MOTO"

// A Server is a moto that belongs to one test.
type Server struct{ URL string }

// Start runs moto on a free loopback port until the test ends. It sees none of the caller's AWS
// settings; env holds further variables, as NAME=VALUE.
func Start(tb testing.TB, env ...string) Server {
	tb.Helper()
	program := os.Getenv(Variable)
	if program == "" {
		tb.Fatalf("set %s to the absolute path of moto_server", Variable)
	}
	address := freeAddress(tb)
	host, port, _ := net.SplitHostPort(address)

	// It outlives the test's context, so that cleanups can still call it.
	ctx, stop := context.WithCancel(context.WithoutCancel(tb.Context()))
	var log bytes.Buffer
	command := exec.CommandContext(ctx, program, "-H", host, "-p", port)
	command.Stdout, command.Stderr, command.WaitDelay = &log, &log, time.Second
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + tb.TempDir(), "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}, env...)
	if err := command.Start(); err != nil {
		stop()
		tb.Fatalf("cannot start moto: %v", err)
	}
	ended := make(chan struct{})
	go func() { _ = command.Wait(); close(ended) }()
	tb.Cleanup(func() { stop(); <-ended })

	for giveUp := time.AfterFunc(2*time.Minute, stop); ; {
		if connection, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			giveUp.Stop()
			_ = connection.Close()
			return Server{URL: "http://" + address}
		}
		select {
		case <-ended:
			tb.Fatalf("moto did not come up:\n%s", &log)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func freeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// Config returns an SDK configuration whose calls all go to this server.
func (s Server) Config() aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &s.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
}

// Control posts JSON to moto's own API, such as "config" or "reset".
func (s Server) Control(tb testing.TB, action, body string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodPost, s.URL+"/moto-api/"+action, strings.NewReader(body))
	if err != nil {
		tb.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if said, _ := io.ReadAll(reply.Body); reply.StatusCode >= http.StatusMultipleChoices {
		tb.Fatalf("moto answered %s with %s: %s", action, reply.Status, said)
	}
}
