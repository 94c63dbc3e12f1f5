/* libFuzzer's entry point. tests/long/fuzz.sh runs each harness, in an empty folder. */
#pragma once

#include "common/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
