//go:build unix

package cli

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

const exampleState, examplePods = "../../fixtures/example/state.yaml", "../../fixtures/example/pods.yaml"

func TestInterruptEndsAReadThatWouldNeverFinish(t *testing.T) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "nodefit", "node", "--state", "-")
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the command is reading when this returns.
	if _, err := stdin.Write(bytes.Repeat([]byte("# more to come\n"), 20_000)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(exitInterrupted) || stderr.Len() > 0 {
		t.Errorf("got %v and %q, want exit status %d and silence", err, &stderr, exitInterrupted)
	}
}

func TestClosedPipeEndsSilently(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "nodefit", "check", "--state", exampleState, "-f", examplePods)
	cmd.Stdout, cmd.Stderr = writer, &stderr
	err = cmd.Run()
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGPIPE || stderr.Len() > 0 {
		t.Errorf("got %v and %q, want SIGPIPE and silence", err, &stderr)
	}
}
