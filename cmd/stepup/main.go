// Command stepup upgrades the engine version of Amazon RDS and Aurora databases.
package main

import (
	"os"

	"github.com/stepup-rds/stepup/internal/cli"
)

func main() { os.Exit(cli.Main()) }
