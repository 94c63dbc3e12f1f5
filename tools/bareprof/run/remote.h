/* A run on a target, which is a real machine that waits on the network or on a serial line. */
#pragma once

#include "tools/bareprof/run/connection.h"

/* Nothing can reach a target during a run, so every run has a time-out. */
#define REMOTE_DEFAULT_TIMEOUT 600

/* Takes the place of connection_boot. */
void remote_run(struct connection *connection);
