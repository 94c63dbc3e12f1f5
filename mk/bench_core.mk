# The pairs of programs that bench/core-*.sh judge the core model by. See bench/core/pair.h.
PAIRS := $(patsubst %.c,$(B)/%,$(wildcard bench/core/*/*.c))
PAIR_PROGRAMS := $(PAIRS:=.a) $(PAIRS:=.b)
PAIR_OBJECTS := $(B)/bench/core/main.o $(B)/bench/core/workload.o
BENCH_PACKAGES += valgrind
BENCH_PARTS += $(PAIR_PROGRAMS)

.PHONY: pairs
pairs: $(PAIR_PROGRAMS)

PAIR_FLAGS := -O2 -fno-tree-vectorize
%/real-png-O0.a: PAIR_FLAGS := -O2
%/real-png-O0.b: PAIR_FLAGS := -O0
%/real-png-Os.a: PAIR_FLAGS := -O3
%/real-png-Os.b: PAIR_FLAGS := -Os
%/vector-bytes.a: PAIR_FLAGS := -O3 -mavx2
%/vector-floats.a: PAIR_FLAGS := -O3 -mavx2

link_pair = $(call run,CC,$(CC) -I. -g -static $(PAIR_FLAGS) -DSECOND=$(1) $< $(PAIR_OBJECTS) \
	-llua5.4 -lsqlite3 -lz -llzma -lm -o $@ 2>$@.log || { cat $@.log; false; })

$(B)/bench/core/%.a: bench/core/%.c bench/core/pair.h $(PAIR_OBJECTS)
	$(call link_pair,0)

$(B)/bench/core/%.b: bench/core/%.c bench/core/pair.h $(PAIR_OBJECTS)
	$(call link_pair,1)

$(B)/bench/core/main.o: bench/core/main.c bench/core/pair.h
	$(call run,CC,$(CC) -I. -O2 -g -c $< -o $@)

# The pairs use the helper functions of the workloads, but have a main function of their own.
$(B)/bench/core/workload.o: bench/workloads/main.c
	$(call run,CC,$(CC) -I. -O2 -g -Dmain=workload_main -c $< -o $@)
