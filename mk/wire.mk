# Tools for the tests and benchmarks of the serial stream.
WIRE_SOURCES := common/note.c $(call sources,common/wire)
TEST_PARTS += $(B)/wire/send
TEST_PACKAGES += socat bsdutils
BENCH_PARTS += $(B)/wire/send
BENCH_PACKAGES += valgrind xz-utils zstd

# The encoder is the kernel's own object code, so that its instructions can be counted.
$(B)/wire/send: $(B)/obj/host/tests/wire/send.o $(call objects,kernel,$(WIRE_SOURCES))
	$(call run,LD,$(CC) -no-pie $^ -o $@)

# libFuzzer harnesses, for tests/long/fuzz.sh.
FUZZ_FLAGS := $(HOST_FLAGS) $(SANITIZE)
FUZZED := $(call sources,common tools/bareprof/receive tools/serial-decode tools/report/log \
	tools/report/profile tools/report/symbols tools/unwind tools/lib)

$(B)/obj/fuzz/%.o: %.c
	$(call run,CC,clang $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@)

$(B)/obj/fuzz/fuzzed.a: $(call objects,fuzz,$(FUZZED))
	$(call run,AR,rm -f $@ && $(AR) qcs $@ $^)

$(B)/fuzz/%: $(B)/obj/fuzz/tests/fuzz/%.o $(B)/obj/fuzz/fuzzed.a
	$(call run,LD,clang $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(HOST_LIBS) -o $@)
