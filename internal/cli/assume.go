package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/note"
)

// assumeFlag is the value of --assume.
type assumeFlag struct{ accepted *note.Accepted }

func (a assumeFlag) Type() string { return "code" }

func (a assumeFlag) String() string {
	return strings.Trim(fmt.Sprint(a.accepted.Codes()), "[]")
}

func (a assumeFlag) Set(list string) error {
	for code := range strings.SplitSeq(list, ",") {
		if err := note.Code(code).Validate(); err != nil {
			return err
		}
		*a.accepted = a.accepted.With(note.Code(code))
	}
	return nil
}

func completeCodes(*cobra.Command, []string, string) (codes []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, code := range note.Codes() {
		codes = append(codes, string(code))
	}
	return codes, cobra.ShellCompDirectiveNoFileComp
}
