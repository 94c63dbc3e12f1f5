# The tests of the gate run unmodified benchmark harnesses.
TEST_PACKAGES += libbenchmark-dev golang-go
