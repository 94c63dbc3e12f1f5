# Drivers that unit tests run over plain memory.
PORTABLE += arch/x86/acpi.c arch/x86/hpet.c drivers/serial/uart.c
