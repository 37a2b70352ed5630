//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
)

// group is a process group, named by its leader's pid.
type group struct{ pid int }

func newGroup(leader *os.Process) group { return group{leader.Pid} }

func (g group) kill() {
	if g.pid > 0 {
		_ = syscall.Kill(-g.pid, syscall.SIGKILL) // Fails when the group is already empty.
	}
}

func interrupt(leader *os.Process) error {
	err := syscall.Kill(-leader.Pid, syscall.SIGTERM)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
