// The regions of bareprof.h, from Go. Try: go build marks.go && bareprof stat -- ./marks
package main

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"
)

// Linux has no such system calls, so there the marks do nothing.
const (
	begin = 0x0ba7e000
	end   = begin + 1
)

// A region belongs to a thread, so the goroutine must stay on one.
func region(name string, iterations int, work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	text := append([]byte(name), 0)
	syscall.RawSyscall(begin, uintptr(unsafe.Pointer(&text[0])), 0, 0)
	for i := 0; i < iterations; i++ {
		work()
	}
	syscall.RawSyscall(end, uintptr(iterations), 0, 0)
}

func main() {
	var texts []string
	region("format", 100, func() { texts = append(texts, fmt.Sprint(len(texts))) })
	fmt.Println(len(texts))
}
