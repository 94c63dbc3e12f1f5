/*
 * The files that the host and the UEFI loader share, in one folder at the top of a FAT volume. Runs
 * count from 1, and so do the results of each. Every number in a name has four digits.
 *
 *	loader.efi
 *	0001.kernel, 0001.plan		a run
 *	0001-0001.capture		its first result: the stream, as a serial port would carry
 *it
 */
#pragma once

#define STICK_FOLDER "bareprof"
#define STICK_LOADER "loader.efi"
#define STICK_KERNEL ".kernel"
#define STICK_PLAN   ".plan"
#define STICK_RESULT ".capture"

#define STICK_DIGITS     4
#define STICK_MAX_NUMBER 9999
