# The kernel: an ELF64 for GRUB and for symbols, and the same in the ELF32 that QEMU's -kernel wants.
KERNEL_SOURCES := $(filter-out kernel/linux/vdso/%,$(call sources,boot arch drivers kernel))
KERNEL_OBJECTS := $(call objects,kernel,$(KERNEL_SOURCES) $(call sources,common))
FREESTANDING += $(KERNEL_SOURCES)

$(B)/kernel.elf: linker.ld $(KERNEL_OBJECTS)
	$(call run,LD,$(LD) -T linker.ld -n --build-id --gc-sections --no-warn-rwx-segments -z noexecstack $(KERNEL_OBJECTS) -o $@)

$(B)/kernel.elf32: $(B)/kernel.elf
	$(call run,COPY,objcopy --strip-all -O elf32-i386 $< $@)

PARTS += $(if $(wildcard kernel/linux/*.c),$(if $(wildcard kernel/selftest/*.c),$(B)/kernel.elf32))
PORTABLE += kernel/request.c $(addprefix kernel/profile/,period.c unwind.c unwind_step.c)
