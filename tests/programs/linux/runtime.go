// Goroutines, garbage, preemption by signal, a child process and a recovered fault.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
)

//go:noinline
func gather(seed int, results chan int) {
	lists := map[int][]int{}
	for i := 0; i < 30000; i++ {
		lists[i%999] = append(lists[i%999], i*seed)
	}
	results <- lists[5][3]
}

func main() {
	results, sum := make(chan int), 0
	for seed := 0; seed < 8; seed++ {
		go gather(seed, results)
	}
	for i := 0; i < 8; i++ {
		sum += <-results
	}
	runtime.GC()
	fmt.Println(sum)
	if len(os.Args) == 1 {
		self, _ := os.Executable()
		fmt.Println(exec.Command(self, "child").Output())
		go func() {
			for {
			}
		}()
		time.Sleep(time.Millisecond)
	}
	defer func() { fmt.Println(recover()) }()
	var nowhere *int
	*nowhere = 1
}
