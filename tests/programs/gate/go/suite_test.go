// A Go suite. PLANT=1, 2 or 3 in the environment makes one benchmark do 3% more of what it does.
package suite

import (
	"math/rand"
	"os"
	"sort"
	"testing"
)

var sink uint64
var from, to [16384]byte

func planted(which string, amount, more int) int {
	if which == os.Getenv("PLANT") {
		return amount + more
	}
	return amount
}

//go:noinline
func mix(value uint64, rounds int) uint64 {
	for i := 0; i < rounds; i++ {
		value = (value^value>>7)*31 + uint64(i)
	}
	return value
}

func BenchmarkInstructions(b *testing.B) {
	rounds := planted("1", 1000, 30)
	for i := 0; i < b.N; i++ {
		sink = mix(sink, rounds)
	}
}

func BenchmarkCopying(b *testing.B) {
	size := planted("2", 12800, 384)
	for i := 0; i < b.N; i++ {
		copy(to[:size], from[:size])
	}
}

// The instructions stay the same. Only the number of loads that miss the first-level cache changes.
func BenchmarkMisses(b *testing.B) {
	const lines, step, loads = 2048, 16, 1100
	order := rand.New(rand.NewSource(1)).Perm(lines)
	next := make([]uint32, lines*step)
	for i := range order {
		next[order[i]*step] = uint32(order[(i+1)%lines] * step)
	}
	far, at := planted("3", 1000, 45), uint32(0)
	b.ResetTimer()
	for n := 0; n < b.N; n++ {
		for i := 0; i < far; i++ {
			at = next[at]
		}
		near := at % step
		for i := far; i < loads; i++ {
			near = next[near+1]
		}
		at += near
	}
	sink = uint64(at)
}

func BenchmarkMap(b *testing.B) {
	for n := 0; n < b.N; n++ {
		squares := map[int]int{}
		for i := 0; i < 50; i++ {
			squares[i*37%50] = i * i
		}
		sink += uint64(len(squares))
	}
}

func TestSort(t *testing.T) {
	done := make(chan bool)
	for i := 0; i < 4; i++ {
		go func() {
			numbers := rand.Perm(2000)
			sort.Ints(numbers)
			done <- sort.IntsAreSorted(numbers)
		}()
	}
	for i := 0; i < 4; i++ {
		if !<-done {
			t.Fail()
		}
	}
}
