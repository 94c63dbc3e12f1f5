# Branch tracing.
TEST_PACKAGES += lcov libstb-dev libxxhash-dev
PORTABLE += kernel/cover/branch.c
