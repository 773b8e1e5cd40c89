package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/internal/release"
)

// stampedVersion is set by the linker in a release build.
var stampedVersion string

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print nodefit's version and the kubelets that it knows",
		Example: "  nodefit version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "nodefit %s %s/%s, for kubelets %s\n", version(), runtime.GOOS, runtime.GOARCH, release.Span())
			return err
		},
	}
}
