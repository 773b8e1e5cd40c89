package cli

import (
	"io"
	"log"

	"k8s.io/klog/v2"
)

// client-go and net/http log what they also return as errors, in raw lines that
// can quote a server. Only nodefit's own words are to reach the terminal.
func init() {
	klog.SetLogger(klog.Logger{})
	log.SetOutput(io.Discard)
}
