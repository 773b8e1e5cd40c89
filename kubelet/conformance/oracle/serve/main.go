// Command serve answers admission questions on its standard streams.
package main

import (
	"io"
	"log"
	"os"

	"github.com/nodefit/nodefit/kubelet/conformance/oracle"
)

func main() {
	if err := oracle.Serve(struct {
		io.ReadCloser
		io.Writer
	}{os.Stdin, os.Stdout}); err != nil {
		log.Fatal(err)
	}
}
