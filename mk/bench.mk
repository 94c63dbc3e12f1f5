# `make demo`, `make bench`, their workloads, and the oracle.
WORKLOAD_PACKAGES := liblua5.4-dev libsqlite3-dev zlib1g-dev liblzma-dev libstb-dev g++
BENCH_PACKAGES += $(WORKLOAD_PACKAGES) linux-perf busybox-static cpio jq time
TEST_PACKAGES += $(WORKLOAD_PACKAGES)

# Debian's libraries have no frame pointers. Those that come as source are built both ways.
WORKLOADS := $(addprefix $(B)/bench/workloads/,lua sqlite zlib xz png png-fp regex regex-fp phrases phrases-fp)
FRAME_POINTERS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
BENCH_PARTS += $(WORKLOADS) $(B)/oracle.so $(B)/bench/vmlinuz $(B)/kvm-host/vmlinux \
	$(B)/bench/kernel-costs $(B)/bench/counted
TEST_PARTS += $(B)/oracle.so $(addprefix $(B)/bench/workloads/,lua sqlite png-fp)

# The linker warns that Lua and SQLite could call dlopen, which these drivers never make them do.
link_workload = $(call run,CC,$(CC) -I. -O2 -g -static $(1) $< bench/workloads/main.c -llua5.4 \
	-lsqlite3 -lz -llzma $(if $(filter %.cc,$<),-lstdc++) -lm -o $@ 2>$@.log || { cat $@.log; false; })

$(B)/bench/workloads/%-fp: bench/workloads/%.c bench/workloads/main.c
	$(call link_workload,$(FRAME_POINTERS))

$(B)/bench/workloads/%-fp: bench/workloads/%.cc bench/workloads/main.c
	$(call link_workload,$(FRAME_POINTERS))

$(B)/bench/workloads/%: bench/workloads/%.c bench/workloads/main.c
	$(call link_workload)

$(B)/bench/workloads/%: bench/workloads/%.cc bench/workloads/main.c
	$(call link_workload)

$(B)/bench/kernel-costs $(B)/bench/counted: $(B)/%: %.c
	$(call run,CC,$(CC) $(HOST_FLAGS) -O2 -static $< -o $@)

$(B)/oracle.so: $(wildcard tests/oracle/*.[ch]) tools/vpmu/plugin/qemu.h
	$(call run,CC,$(CC) $(HOST_FLAGS) -O2 -g -shared -fPIC -fvisibility=hidden $(filter %.c,$^) -lZydis -o $@)

# Unpacked, not installed: installing it would change how this computer boots.
$(B)/bench/vmlinuz:
	$(call run,GET,bench/get-linux $@)

$(B)/matrix: examples/matrix.c
	$(call run,CC,$(CC) -O2 -g $< -o $@)

demo: all $(B)/matrix
	@scripts/install-packages $(WORKLOAD_PACKAGES)
	@$(SUBMAKE) $(B)/bench/workloads/sqlite
	@scripts/demo $(B)

# BENCHES=bench/NAME.sh runs only that one.
bench: all
	@scripts/install-packages $(BENCH_PACKAGES)
	@$(SUBMAKE) -s $(BENCH_PARTS)
	@for script in $(or $(BENCHES),$(filter-out bench/lib.sh,$(sort $(wildcard bench/*.sh)))); do \
		BUILD=$(abspath $(B)) $$script || exit; done
