//go:build !linux

package worker

import "os/exec"

func startWithSlack(command *exec.Cmd) error { return command.Start() }
