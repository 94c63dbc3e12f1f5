# Branch tracing.
TEST_PACKAGES += lcov
PORTABLE += kernel/cover/branch.c
