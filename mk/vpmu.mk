# Two QEMU plugins: the emulated PMU, and one that makes CPUs take turns.
VPMU_SOURCES := $(call sources,tools/vpmu/plugin tools/vpmu/pmu tools/vpmu/core)
PARTS += $(B)/vpmu/plugin.so $(B)/vpmu/turns.so
PORTABLE += $(call sources,tools/vpmu/pmu tools/vpmu/core) tools/vpmu/plugin/classify.c tools/vpmu/plugin/options.c

# Link-time optimisation puts the branch recorder inside the callback that runs for each block.
# Vector loads there would wait for the narrower stores before them.
VPMU_FLAGS := -fPIC -fvisibility=hidden -flto -flto-partition=one -fno-tree-vectorize
$(B)/obj/host/tools/vpmu/%.o: EXTRA += $(VPMU_FLAGS)

$(B)/vpmu/plugin.so: $(call objects,host,$(VPMU_SOURCES))
$(B)/vpmu/turns.so: $(call objects,host,tools/vpmu/turns/turns.c)
$(B)/vpmu/plugin.so $(B)/vpmu/turns.so:
	$(call run,LD,$(CC) $(CFLAGS) $(VPMU_FLAGS) $(LDFLAGS) -shared $^ -lZydis -o $@)
