# Tests and lint. Included last, when the other files have filled the lists.
TEST_PACKAGES += libcmocka-dev musl-tools g++ jq
LINT_PACKAGES := clang-format clang-tidy shellcheck

UNIT_TESTS := $(patsubst tests/unit/%.c,$(B)/unit/%,$(wildcard tests/unit/*_test.c))
# The longest start first, so that no CPU is idle at the end.
LONGEST_TESTS := $(patsubst %,tests/system/%.sh,machines target pmc cover kvm)
SYSTEM_TESTS := $(LONGEST_TESTS) $(filter-out $(LONGEST_TESTS),$(wildcard tests/system/*.sh))
PORTABLE += $(filter-out %_test.c,$(wildcard tests/unit/*.c))

.PHONY: test-parts lint-parts lint-format lint-shell lint-layers lint-warnings
test-parts: $(UNIT_TESTS) $(TEST_PARTS)

$(B)/obj/sanitized/portable.a: $(call objects,sanitized,$(PORTABLE))
	$(call run,AR,rm -f $@ && $(AR) qcs $@ $^)

$(B)/unit/%: $(B)/obj/sanitized/tests/unit/%.o $(B)/obj/sanitized/portable.a
	$(call run,LD,$(CC) $(SANITIZE) $^ -lcmocka $(HOST_LIBS) -o $@)

ALL_FILES := $(patsubst ./%,%,$(shell find . \( -path ./.git -o -path ./build \) -prune -o -type f -print))
C_FILES := $(filter %.c %.h %.cc,$(ALL_FILES))
SHELL_FILES = $(shell grep -lE -m1 '^.(!/bin/(ba)?sh| shellcheck shell=)' $(filter-out %.c %.md,$(ALL_FILES)))

lint-parts: lint-format lint-shell lint-layers lint-warnings \
	$(patsubst %,$(B)/tidy/%.ok,$(filter %.c %.cc,$(C_FILES)))

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-shell:
	@shellcheck -x $(SHELL_FILES)

lint-layers:
	@scripts/check-includes

lint-warnings:
	@$(MAKE) -s B=$(B)/strict WERROR=-Werror parts >/dev/null

tidy_flags = $(if $(filter $(1),$(FREESTANDING)),$(BARE_FLAGS),$(if $(filter %.cc,$(1)),-I.,$(HOST_FLAGS)))

$(B)/tidy/%.ok: % .clang-tidy
	$(call run,TIDY,clang-tidy --quiet $< -- $(call tidy_flags,$<) -Iinclude $(EXTRA) 2>/dev/null)
	@mkdir -p $(dir $(B)/obj/tidy/$*) && \
		$(CC) $(call tidy_flags,$<) -Iinclude $(EXTRA) -MM -MP -MT $@ -MF $(B)/obj/tidy/$*.d $< && touch $@
