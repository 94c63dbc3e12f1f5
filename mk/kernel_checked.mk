# The checked kernel, in which DEBUG_ASSERT is on. The command finds its parts in its own folder, so
# $(B)/checked also holds a copy of it. A system test boots this kernel by setting BUILD to that folder.
TEST_PARTS += checked
KERNEL_FLAGS += $(if $(CHECKED),-DKERNEL_CHECKED=1)

.PHONY: checked
checked: $(B)/bareprof-sanitized $(B)/vdso.so $(B)/vpmu/plugin.so $(B)/vpmu/turns.so
	@$(MAKE) -s B=$(B)/checked CHECKED=1 $(B)/checked/kernel.elf32
	@cp -f $(B)/bareprof-sanitized $(B)/vdso.so $(B)/checked/
	@ln -sfn ../vpmu $(B)/checked/vpmu
