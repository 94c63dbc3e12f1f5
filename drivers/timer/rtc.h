/* The real-time clock's alarm. One CPU at a time may call these, also in NMI. */
#pragma once

#include "common/base.h"

#define RTC_IRQ           8
#define RTC_LONGEST_ALARM 3000 /* seconds */

/*
 * Turns the alarm's interrupt on, and keeps the firmware's setting for rtc_alarm_close. Returns
 * false if there is no RTC, or if it is busy as the timer for sampling.
 */
bool rtc_alarm_open(void);
void rtc_alarm_close(void);

/* `seconds` is from 2 to RTC_LONGEST_ALARM. The alarm may ring up to one second sooner. */
void rtc_alarm_set(unsigned seconds);

/* Returns whether the alarm has rung, and lets it ring again. */
bool rtc_alarm_take(void);
