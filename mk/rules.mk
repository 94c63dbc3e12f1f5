# How sources become objects, and the lists that the other files here add to:
#   PARTS       what `make` builds            PACKAGES       Debian packages needed for that
#   TEST_PARTS  what `make test` also builds  TEST_PACKAGES  the same for tests
#   PORTABLE    sources that unit tests link  FREESTANDING   sources that run without an OS
PACKAGES := gcc libc6-dev binutils nasm qemu-system-x86

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition -Wundef -Wvla -Wformat=2 -Wwrite-strings \
	-Wimplicit-fallthrough $(WERROR)
LANGUAGE := -std=gnu11 -I. -I$(B)/gen
HOST_FLAGS := $(LANGUAGE) -D_GNU_SOURCE
BARE_FLAGS := $(LANGUAGE) -ffreestanding -fbuiltin -fno-pie -fno-stack-protector -mno-red-zone \
	-mgeneral-regs-only -fcf-protection=none -fno-strict-aliasing -U_FORTIFY_SOURCE
KERNEL_FLAGS := $(BARE_FLAGS) -mcmodel=kernel -fasynchronous-unwind-tables -ffunction-sections
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# $(call objects,FLAVOUR,SOURCES): the flavours are host, sanitized and kernel.
objects = $(patsubst %,$(B)/obj/$(1)/%.o,$(basename $(2)))
sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.asm' 2>/dev/null))

# $(call products,SOURCE): all that is made from one source.
products = $(call objects,host,$(1)) $(call objects,sanitized,$(1)) $(B)/tidy/$(1).ok

# $(call run,LABEL,COMMAND) prints one short line, or with V=1 the command.
run = $(if $(V),,@printf '  %-5s %s\n' $(1) $@;) mkdir -p $(@D) && $(2)

$(B)/obj/host/%.o: %.c
	$(call run,CC,$(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(EXTRA) -MMD -MP -c $< -o $@)

$(B)/obj/sanitized/%.o: %.c
	$(call run,CC,$(CC) $(HOST_FLAGS) $(SANITIZE) $(EXTRA) -MMD -MP -c $< -o $@)

$(B)/obj/kernel/%.o: %.c
	$(call run,CC,$(CC) $(KERNEL_FLAGS) -O2 -g $(WARNINGS) $(EXTRA) -MMD -MP -c $< -o $@)

# Local labels are dropped, so that profiles name whole functions.
$(B)/obj/kernel/%.o: %.asm
	$(call run,NASM,nasm -f elf64 -g -F dwarf -I. -Werror -MD $(@:.o=.d) -MP $< -o $@ && objcopy -x $@)
