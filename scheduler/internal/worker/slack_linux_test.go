package worker

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAChildInheritsTheTimerSlack(t *testing.T) {
	var out strings.Builder
	command := exec.CommandContext(t.Context(), "cat", "/proc/self/timerslack_ns")
	command.Stdout = &out
	if err := startWithSlack(command); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); err != nil {
		t.Skip("this kernel does not show the slack:", err)
	}
	if got := out.String(); got != "500000\n" {
		t.Errorf("the child's slack is %q ns", got)
	}
}
