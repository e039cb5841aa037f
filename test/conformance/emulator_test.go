//go:build external

package conformance

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/deployed"
)

const emulatorVariable = "STEPUP_RIE"

// An emulator is AWS's Lambda runtime interface emulator with one function in it.
type emulator struct{ address, logPath string }

// emulate runs a bootstrap until the test ends. All its AWS calls go to endpoint, and are tried once.
func emulate(t *testing.T, bootstrap, endpoint string, env ...string) emulator {
	program := os.Getenv(emulatorVariable)
	if program == "" {
		t.Fatalf("set %s to the absolute path of aws-lambda-rie", emulatorVariable)
	}
	front, back := freeAddresses(t)
	command := exec.CommandContext(t.Context(), program, "--runtime-interface-emulator-address", front, "--runtime-api-address", back, bootstrap)
	command.Env = append([]string{
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_ENDPOINT_URL=" + endpoint, "AWS_MAX_ATTEMPTS=1",
		deployed.TableVariable + "=stepup-upgrade", deployed.TopicVariable + "=arn:aws:sns:us-east-1:123456789012:stepup", deployed.PolicyVariable + "={}",
	}, env...)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	command.Stdout, command.Stderr = log, log
	check(t, errors.Join(command.Start(), log.Close()))
	t.Cleanup(func() {
		if _ = command.Wait(); t.Failed() {
			t.Logf("%s", read(t, log.Name()))
		}
	})

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		if connection, err := new(net.Dialer).DialContext(ctx, "tcp", front); err == nil {
			check(t, connection.Close())
			return emulator{front, log.Name()}
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("the emulator did not come up")
	return emulator{}
}

func freeAddresses(t *testing.T) (first, second string) {
	for _, address := range []*string{&first, &second} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		check(t, err)
		defer func() { _ = listener.Close() }() // held until both are chosen, so that they differ
		*address = listener.Addr().String()
	}
	return first, second
}

var fatalError = regexp.MustCompile(`First fatal error stored in appctx: (\S+)`)

// invoke returns the function's output or its error document: the emulator marks neither.
// After a failed start it sends nothing, and names the error only in its log.
func (e emulator) invoke(t *testing.T, payload []byte) []byte {
	url := "http://" + e.address + "/2015-03-31/functions/function/invocations"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(payload))
	check(t, err)
	reply, err := http.DefaultClient.Do(request)
	check(t, err)
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	check(t, err)
	if fatal := fatalError.FindSubmatch(read(t, e.logPath)); len(body) == 0 && fatal != nil {
		return encode(t, verdict{ErrorType: string(fatal[1])})
	}
	return body
}
