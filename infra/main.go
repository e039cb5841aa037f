// Command infra is the CDK app that deploys stepup. Run it from the repository's root, after
// `make functions`; `make synth` and `make deploy` do both. With the argument member-role, it prints
// the template of the role that lets the stack into another account.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

// builtFunctions holds NAME/bootstrap for each function.
const builtFunctions = "build/functions"

func main() {
	if err := synth(); err != nil {
		fmt.Fprintln(os.Stderr, "infra:", err)
		os.Exit(1)
	}
}

func synth() error {
	c, err := loadConfig(os.Getenv(configVariable))
	if err != nil {
		return err
	}
	defer jsii.Close()
	if slices.Equal(os.Args[1:], []string{"member-role"}) {
		return printMemberRole(os.Stdout, c)
	}
	app := awscdk.NewApp(nil)
	if _, err := newStack(app, c, builtFunctions); err != nil {
		return err
	}
	app.Synth(nil)
	return nil
}
