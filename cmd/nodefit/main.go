// Command nodefit says whether a node's kubelet will admit a pod, and why.
package main

import (
	"os"

	"github.com/nodefit/nodefit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
