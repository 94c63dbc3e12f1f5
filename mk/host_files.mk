# bench/host-files.sh runs these programs.
BENCH_PACKAGES += python3-numpy python3-pytest ruby nodejs strace
