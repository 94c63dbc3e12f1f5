# build/bareprof, and the same command under sanitizers for the tests.
HOST_SOURCES := $(call sources,common $(addprefix tools/,lib unwind serial-decode report bareprof))
PACKAGES += libelf-dev libdw-dev libzydis-dev libpfm4-dev libserialport-dev libjansson-dev \
	zlib1g-dev uthash-dev libiberty-dev libxxhash-dev libstb-dev
PACKAGES += grub-common grub-pc-bin xorriso mtools
HOST_LIBS += -Wl,--as-needed -ldw -lelf -lZydis -lpfm -lserialport -ljansson -lz -liberty -lm
PORTABLE += $(filter-out tools/bareprof/main.c,$(HOST_SOURCES))

TEST_PARTS += $(B)/bareprof-sanitized

$(B)/bareprof: $(call objects,host,$(HOST_SOURCES))
	$(call run,LD,$(CC) $(LDFLAGS) $^ $(HOST_LIBS) -o $@)

$(B)/bareprof-sanitized: $(call objects,sanitized,$(HOST_SOURCES))
	$(call run,LD,$(CC) $(SANITIZE) $^ $(HOST_LIBS) -o $@)

# The names of Linux's system calls, for telling the user which one is not implemented.
$(B)/gen/system_call_names.h:
	$(call run,GEN,$(CC) -dM -E -include asm/unistd_64.h -xc /dev/null | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1"$(COMMA)/p' >$@)
COMMA := ,

$(call products,tools/bareprof/pack/missed.c): $(B)/gen/system_call_names.h
PARTS += $(B)/bareprof
