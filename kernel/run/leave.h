/* The kernel's last act. Any CPU may call these, even in a panic or in NMI. */
#pragma once

/* Returns to the UEFI loader if that started the kernel, and otherwise does as the plan says. */
_Noreturn void leave_machine(void);

/* Makes every other CPU stop its counters, put its clock back and halt for good. */
void halt_other_cpus(void);

/* For a CPU that panics after another has: waits for that one to call leave_machine. */
_Noreturn void leave_when_told(void);

/* Makes this_cpu work, even where a panic or an NMI struck while GS was the program's. */
void find_own_cpu(void);
