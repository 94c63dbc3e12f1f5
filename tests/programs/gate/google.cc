// A Google Benchmark suite. -DPLANT=1, 2 or 3 makes one benchmark do 3% more of what it does.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#ifndef PLANT
#define PLANT 0
#endif

static constexpr size_t planted(int plant, size_t amount)
{
	return plant == PLANT ? amount + amount * 3 / 100 : amount;
}

__attribute__((noinline)) static uint64_t mix(uint64_t value, size_t rounds)
{
	for (size_t i = 0; i < rounds; i++)
		value = (value ^ value >> 7) * 31 + i;
	return value;
}

static void BM_instructions(benchmark::State &state)
{
	uint64_t value = 1;

	while (state.KeepRunning())
		benchmark::DoNotOptimize(value = mix(value, planted(1, 1000)));
}

static void BM_copying(benchmark::State &state)
{
	static char from[16384], to[16384];
	size_t size = planted(2, 12800);

	while (state.KeepRunning()) {
		benchmark::DoNotOptimize(size);
		benchmark::DoNotOptimize(memcpy(to, from, size));
		benchmark::DoNotOptimize(&from[0]);
	}
}

// The instructions stay the same. Only the number of loads that miss the first-level cache changes.
static void BM_misses(benchmark::State &state)
{
	constexpr size_t lines = 2048, step = 16, loads = 1100;
	std::vector<uint32_t> order(lines), next(lines * step);
	size_t far = planted(3, 1000) + (PLANT == 3 ? 15 : 0);
	uint32_t at = 0, near = 0, self = 0;

	std::iota(order.begin(), order.end(), 0);
	// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): every run must have the same order.
	std::shuffle(order.begin(), order.end(), std::mt19937(lines));
	for (size_t i = 0; i < lines; i++)
		next[order[i] * step] = order[(i + 1) % lines] * step;
	while (state.KeepRunning()) {
		for (size_t i = 0; i < far; i++)
			at = next[at];
		near = at & self;
		for (size_t i = far; i < loads; i++)
			near = next[near + 1];
		benchmark::DoNotOptimize(at += near);
		benchmark::DoNotOptimize(self);
	}
}

static void BM_map(benchmark::State &state)
{
	while (state.KeepRunning()) {
		std::map<int, int> squares;

		for (int i = 0; i < 50; i++)
			squares[i * 37 % 50] = i * i;
		benchmark::DoNotOptimize(squares);
	}
}

BENCHMARK(BM_instructions);
BENCHMARK(BM_copying);
BENCHMARK(BM_misses);
BENCHMARK(BM_map);
BENCHMARK_MAIN();
