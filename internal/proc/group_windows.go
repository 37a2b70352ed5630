package proc

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object that kills its members when its handle is closed,
// which Windows also does if we die. It is zero when the child could not be
// put in a job; then only the child itself is stopped.
type group struct{ job windows.Handle }

func groupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

func newGroup(leader *os.Process) group {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		_ = leader.WithHandle(func(h uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(h)) })
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return group{}
	}
	return group{job}
}

func (g group) kill() {
	if g.job != 0 {
		_ = windows.CloseHandle(g.job)
	}
}

// interrupt kills at once: Windows has no signal that every child can handle.
func interrupt(leader *os.Process) error { return leader.Kill() }
