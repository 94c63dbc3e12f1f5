// Go calls C, which calls Go again.
package main

/*
void countInGo(void);

static __attribute__((noinline)) void count_in_c(void)
{
	for (volatile int i = 0; i < 200; i++)
		;
	countInGo();
}
*/
import "C"

var total int

//export countInGo
func countInGo() {
	for i := 0; i < 300; i++ {
		total += i
	}
}

//go:noinline
func callC() { C.count_in_c() }

func main() {
	for i := 0; i < 500; i++ {
		callC()
	}
}
