# The vDSO, which the host packs into every run. The rest of kernel/linux is part of the kernel.
PACKAGES += libbsd-dev linux-libc-dev
PARTS += $(B)/vdso.so
TEST_PACKAGES += busybox-static xz-utils perl-base
FREESTANDING += kernel/linux/vdso/clock.c

$(B)/obj/vdso/%.o: %.c
	$(call run,CC,$(CC) $(BARE_FLAGS) -fPIC -fasynchronous-unwind-tables -O2 $(WARNINGS) -MMD -MP -c $< -o $@)

$(B)/vdso.so: kernel/linux/vdso/vdso.ld $(call objects,vdso,kernel/linux/vdso/clock.c)
	$(call run,LD,$(LD) -shared -T $^ -soname linux-vdso.so.1 --hash-style=both --build-id --eh-frame-hdr --no-undefined -z max-page-size=4096 -o $@)
