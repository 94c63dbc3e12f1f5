// Each function of this program makes Go's runtime leave the goroutine's stack in another way.
package main

import (
	"runtime"
	"syscall"
	"time"
)

var block []byte
var moment time.Time

//go:noinline
func allocate() {
	for i := 0; i < 300; i++ {
		block = make([]byte, 50000)
	}
}

//go:noinline
func descend(depth int) byte {
	var frame [200]byte
	frame[depth] = byte(depth)
	if depth > 0 {
		frame[0] = descend(depth - 1)
	}
	return frame[depth/2]
}

//go:noinline
func growStack(result chan byte) { result <- descend(40) }

//go:noinline
func yield() {
	for i := 0; i < 1000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func readClock() {
	for i := 0; i < 2000; i++ {
		moment = time.Now()
	}
}

// The runtime handles SIGURG on a stack of its own, and then carries on.
//
//go:noinline
func takeSignals() {
	for i := 0; i < 300; i++ {
		syscall.RawSyscall(syscall.SYS_TKILL, uintptr(syscall.Gettid()), uintptr(syscall.SIGURG), 0)
	}
}

func main() {
	result := make(chan byte)
	for i := 0; i < 60; i++ {
		go growStack(result)
		<-result
	}
	allocate()
	yield()
	readClock()
	takeSignals()
}
