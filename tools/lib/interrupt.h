/* Handles SIGINT, SIGTERM and SIGHUP: the first asks the run to stop, and a second gives it up. */
#pragma once

#include <stdbool.h>

/* After this, those signals are only recorded, and a failed write raises no signal. */
void interrupt_catch(void);

/* The first signal that came, or 0. */
int interrupt_signal(void);

/* Whether the user has asked again. A further signal then ends the process. */
bool interrupt_is_urgent(void);

/* Forgets the signals that have come, once they have had all their effect. */
void interrupt_dismiss(void);

/* Raises the recorded signal, if any, so that a calling shell stops its loop too. */
void interrupt_pass_on(void);
