/* The version that --version prints and that each profile records. */
#pragma once

#define BAREPROF_VERSION "0.1.0"
