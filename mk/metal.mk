# The parts that set a real machine up, which unit tests run against the emulated models or plain memory.
PORTABLE += arch/x86/msr_change.c arch/x86/topology.c arch/x86/xhci.c kernel/run/speed.c
PORTABLE += drivers/serial/find.c kernel/profile/medians.c
