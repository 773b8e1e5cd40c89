// Command serve answers admission questions on its standard streams.
package main

import (
	"log"
	"os"

	"github.com/nodefit/nodefit/kubelet/conformance/chain/oracle"
)

func main() {
	if err := oracle.Serve(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
