/* Finds the results that the UEFI loader has saved (common/stick.h). */
#pragma once

/*
 * If `source` is a folder, or a disk or an image of one, returns the path of a stream that holds
 * the newest result of each run on it, in order. Otherwise returns `source`. Having none is fatal.
 */
const char *stick_results(const char *source);
