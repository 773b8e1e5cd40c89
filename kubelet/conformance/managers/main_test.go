//go:build linux

package managers

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/nodefit/nodefit/kubelet/conformance/oracle"
)

var (
	steps = flag.Int("steps", 1200, "admissions to compare with the CPU and memory managers; the other tests scale with it")
	seed  = flag.Uint64("seed", 1, "seed of the generated sequences")
)

const (
	// kubeletDir is fixed in the device manager, which deletes the sockets that it finds there.
	kubeletDir = "/var/lib/kubelet"
	// outerMounts tells the re-executed test binary which mount namespace it must have left.
	outerMounts = "NODEFIT_TEST_OUTER_MOUNTS"
)

// errShared is nil only once kubeletDir is an empty file system that no other process sees.
var errShared = errors.New("not in a private mount namespace")

func TestMain(m *testing.M) {
	mounts, err := os.Readlink("/proc/self/ns/mnt")
	switch outer := os.Getenv(outerMounts); {
	case err != nil:
		errShared = err
	case outer == "":
		errShared = rerunInNamespaces(mounts)
	case strings.HasPrefix(outer, "mnt:") && outer != mounts:
		errShared = hideKubeletDir()
	}
	os.Exit(m.Run())
}

// rerunInNamespaces returns only if the namespaces cannot be had.
func rerunInNamespaces(mounts string) error {
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), outerMounts+"="+mounts)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot enter a user and mount namespace: %w", err)
	}
	if cmd.Wait() != nil {
		os.Exit(1)
	}
	os.Exit(0)
	return nil
}

func hideKubeletDir() error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("cannot make mounts private: %w", err)
	}
	target := kubeletDir
	if _, err := os.Stat(target); err != nil {
		target = "/var/lib"
	}
	if err := syscall.Mount("tmpfs", target, "tmpfs", 0, ""); err != nil {
		return fmt.Errorf("cannot mount over %s: %w", target, err)
	}
	return errors.Join(os.MkdirAll(kubeletDir, 0o700), os.Setenv(oracle.PrivateRoot, kubeletDir))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
