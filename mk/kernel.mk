# The kernel: an ELF64 for GRUB and for symbols, and the same in the ELF32 that QEMU's -kernel wants.
KERNEL_SOURCES := $(filter-out kernel/linux/vdso/% boot/efi/%,$(call sources,boot arch drivers kernel))
PARTS += $(B)/kernel.elf32
FREESTANDING += $(KERNEL_SOURCES) examples/own-kernel/kernel.c
SAMPLER_SOURCES := $(addprefix kernel/profile/,period.c unwind.c unwind_step.c)
PORTABLE += kernel/link/request.c kernel/profile/code_map.c $(SAMPLER_SOURCES)

link_kernel = $(call run,LD,$(LD) -T linker.ld -n --build-id --gc-sections --no-warn-rwx-segments \
	-z noexecstack $(filter %.o,$^) -o $@)

$(B)/kernel.elf: linker.ld $(call objects,kernel,$(KERNEL_SOURCES) $(call sources,common))
	$(link_kernel)

%.elf32: %.elf
	$(call run,COPY,objcopy --strip-all -O elf32-i386 $< $@)

# The example of another kernel that takes the sampler. It has no unwind table.
TEST_PARTS += $(B)/own-kernel.elf32
$(B)/obj/kernel/examples/%.o: EXTRA := -fno-omit-frame-pointer -fno-optimize-sibling-calls

$(B)/own-kernel.elf: linker.ld $(call objects,kernel,examples/own-kernel/kernel.c boot/entry.asm \
		kernel/core/string.c $(SAMPLER_SOURCES) \
		$(call sources,arch drivers/pmc drivers/timer drivers/serial common))
	$(link_kernel)
TEST_PACKAGES += ovmf
