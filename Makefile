# The targets that people call. Each first installs the Debian packages it lacks, then builds.
# The rules are in mk/, one file for each part.
B ?= build
JOBS ?= $(shell nproc)
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
.PHONY: all parts test lint format demo bench clean

include mk/rules.mk
include $(filter-out mk/rules.mk mk/checks.mk,$(sort $(wildcard mk/*.mk)))
include mk/checks.mk

all:
	@scripts/install-packages $(PACKAGES)
	@$(SUBMAKE) parts

parts: $(PARTS)

test: all
	@scripts/install-packages $(TEST_PACKAGES)
	@$(SUBMAKE) test-parts
	@BUILD=$(abspath $(B)) tests/run $(or $(TESTS),$(UNIT_TESTS) $(SYSTEM_TESTS))

lint: all
	@scripts/install-packages $(TEST_PACKAGES) $(LINT_PACKAGES)
	@$(SUBMAKE) lint-parts

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf $(B)

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
