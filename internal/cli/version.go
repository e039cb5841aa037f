package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is set by the linker in the archives of make dist.
var release string

func versionText() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", strings.Trim(name, "()"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print stepup's version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { a.out.Line("stepup version " + versionText()) },
	}
}
