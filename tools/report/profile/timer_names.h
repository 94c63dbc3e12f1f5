/* The names of the timer event: our own, and perf's two. A profile keeps the one that was typed. */
#pragma once

#define TIMER_NAMES(X) X("timer") X("cpu-clock") X("task-clock")
