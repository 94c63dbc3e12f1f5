/* The firmware's timer and the boot CPU's local APIC, around a run. */
#pragma once

/* No boot service may be called between these two. */
void interrupts_suspend(void);
void interrupts_resume(void);
