//go:build unix

package host

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nodefit/nodefit/nodestate"
)

func TestPipesAreNotOpened(t *testing.T) {
	root := contents{kubeadmFile: header}.write(t)
	pipe := filepath.Join(root, kubeletDir, "cpu_manager_state")
	must(t, syscall.Mkfifo(pipe, 0o600))
	equal(t, pipe+" is not a regular file", readRoot(t, root).Facts.Unreadable[nodestate.SourceCPUCheckpoint])
}
