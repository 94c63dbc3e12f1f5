# Tools for the tests and benchmarks of the serial stream.
WIRE_SOURCES := common/note.c $(call sources,common/wire)
TEST_PARTS += $(B)/wire/send
BENCH_PARTS += $(B)/wire/send
BENCH_PACKAGES += valgrind xz-utils zstd

# The encoder is the kernel's own object code, so that its instructions can be counted.
$(B)/wire/send: $(B)/obj/host/tests/wire/send.o $(call objects,kernel,$(WIRE_SOURCES))
	$(call run,LD,$(CC) -no-pie $^ -o $@)
