# The UEFI loader. gnu-efi links it as a shared object, which objcopy turns into a PE file.
PACKAGES += gnu-efi
PARTS += $(B)/loader.efi
TEST_PARTS += $(B)/strict.efi

EFI_SOURCES := $(call sources,boot/efi)
EFI_SHARED := drivers/serial/uart.c kernel/core/string.c
EFI_TEST := tests/programs/efi/strict.c
EFI_FLAGS := -isystem /usr/include/efi -DGNU_EFI_USE_MS_ABI -fshort-wchar
FREESTANDING += $(EFI_SOURCES) $(EFI_TEST)
$(patsubst %,$(B)/tidy/%.ok,$(EFI_SOURCES) $(EFI_TEST)): EXTRA := $(EFI_FLAGS)

$(B)/obj/efi/%.o: %.c
	$(call run,CC,$(CC) $(BARE_FLAGS) $(EFI_FLAGS) -fpie -O2 -g $(WARNINGS) \
		$(EXTRA) -MMD -MP -c $< -o $@)

$(B)/obj/efi/%.o: %.asm
	$(call run,NASM,nasm -f elf64 -Werror $< -o $@)

$(B)/obj/efi/loader.so: $(call objects,efi,$(EFI_SOURCES) $(EFI_SHARED))
$(B)/obj/efi/strict.so: $(call objects,efi,$(EFI_TEST))

# libefi has a memcpy and a memset that move single bytes, so the first definitions must win.
$(B)/obj/efi/%.so:
	$(call run,LD,$(LD) -shared -Bsymbolic --no-undefined -z nocombreloc -z noexecstack \
		-z muldefs -T /usr/lib/elf_x86_64_efi.lds /usr/lib/crt0-efi-x86_64.o $^ $(EFI_LIBS) \
		-L/usr/lib -lefi -lgnuefi -o $@)

$(B)/%.efi: $(B)/obj/efi/%.so
	$(call run,COPY,objcopy --strip-all $(addprefix -j ,.text .data .dynamic .rela .reloc) \
		--target efi-app-x86_64 $< $@)
