# build/bareprof, and the same command under sanitizers for the tests.
HOST_SOURCES := $(call sources,common tools/serial-decode tools/bareprof)
PACKAGES += libelf-dev libdw-dev libzydis-dev libpfm4-dev libserialport-dev libjansson-dev \
	zlib1g-dev uthash-dev libiberty-dev libxxhash-dev libstb-dev
HOST_LIBS += -Wl,--as-needed -ldw -lelf -lZydis -lpfm -lserialport -ljansson -lz -liberty -lm
PORTABLE += $(filter-out tools/bareprof/main.c,$(HOST_SOURCES))

ifneq ($(wildcard tools/bareprof/main.c),)
PARTS += $(B)/bareprof
TEST_PARTS += $(B)/bareprof-sanitized
endif

$(B)/bareprof: $(call objects,host,$(HOST_SOURCES))
	$(call run,LD,$(CC) $(LDFLAGS) $^ $(HOST_LIBS) -o $@)

$(B)/bareprof-sanitized: $(call objects,sanitized,$(HOST_SOURCES))
	$(call run,LD,$(CC) $(SANITIZE) $^ $(HOST_LIBS) -o $@)
