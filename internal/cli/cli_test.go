package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stepup-rds/stepup/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"stepup": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the command as a person would. Each script has a folder and an AWS of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			account := newFakeAWS()
			env.Defer(account.close)
			env.Vars = append(env.Vars,
				"AWS_ENDPOINT_URL="+account.server.URL, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
				"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
				"STEPUP_STATE_DIR="+filepath.Join(env.WorkDir, "state"), "FAST=--time-scale="+strconv.Itoa(timeScale))
			env.Values[accountKey], env.Values[jobsKey] = account, &jobs{env: env.Vars, started: map[string]*job{}}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": positive(exits), "json": positive(checkJSON), "capture": positive(capture), "windows": positive(saveOnWindows),
			"start": positive(start), "await": positive(await), "signal": positive(sendSignal), "finish": positive(finish),
			"aws": positive(steerAWS),
		},
	})
}

const (
	accountKey = "account"
	jobsKey    = "jobs"
)

func positive(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// exits CODE PROGRAM ARG... runs a program, and checks its exit code.
func exits(ts *testscript.TestScript, args []string) {
	checkExit(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("the exit code is %d, want %s", code, want)
	}
}

// json PATH=VALUE... checks that standard output is one JSON document, with those values. A path
// is names and indexes between dots, and may end in len for a length.
func checkJSON(ts *testscript.TestScript, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	for _, arg := range args {
		path, want, _ := strings.Cut(arg, "=")
		value := document
		for name := range strings.SplitSeq(path, ".") {
			object, _ := value.(map[string]any)
			list, isList := value.([]any)
			if i, err := strconv.Atoi(name); err == nil && i < len(list) {
				value = list[i]
			} else if name == "len" && isList {
				value = len(list)
			} else {
				value = object[name]
			}
		}
		if got := fmt.Sprint(value); got != want {
			ts.Fatalf("%s is %s, want %s", path, got, want)
		}
	}
}

// capture VARIABLE FILE PATTERN sets a variable to the pattern's group.
func capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("nothing in %s fits %s", args[1], args[2])
	}
	ts.Setenv(args[0], match[1])
}

// windows FILE writes FILE.utf8 and FILE.utf16 as Notepad would: with a byte order mark and CRLF.
func saveOnWindows(ts *testscript.TestScript, args []string) {
	text := "\ufeff" + strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")
	var wide bytes.Buffer
	for _, unit := range utf16.Encode([]rune(text)) {
		wide.Write([]byte{byte(unit), byte(unit >> 8)})
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".utf8"), []byte(text), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".utf16"), wide.Bytes(), 0o600))
}
