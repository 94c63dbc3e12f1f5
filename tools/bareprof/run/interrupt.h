/* Ctrl-C and its kin during a run: first a request to stop, then an end to waiting. */
#pragma once

#include <stdbool.h>

/* From here on SIGINT, SIGTERM and SIGHUP are only noted, and a failed write is only an error. */
void interrupt_catch(void);

/* The first signal that came, or 0. */
int interrupt_signal(void);

/* Whether the user has asked again. A further signal then ends the process. */
bool interrupt_is_urgent(void);

/* Dies of the noted signal, if any, so that a calling shell stops its loop too. */
void interrupt_pass_on(void);
