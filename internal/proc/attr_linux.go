package proc

import "syscall"

// groupAttr also has the kernel kill the child if we die with no time to do so.
func groupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
