#pragma once

#define BAREPROF_VERSION "0.1.0"
