package worker

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late an executor's timers may fire. With the usual 50 µs, Go's monitor thread
// interrupts tasks thousands of times a second while they read files and sockets.
const timerSlack = 500 * time.Microsecond

// startWithSlack starts a process with timerSlack. A program cannot set it for the threads
// that its runtime has already begun, but it inherits that of the thread that starts it.
func startWithSlack(command *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setSlack(timerSlack)
	defer setSlack(0) // The thread's default.
	return command.Start()
}

func setSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) // Without it the executor is only slower.
}
