/* The program's environment: small and fixed, so that runs repeat. */
#pragma once

/* Takes NAME=VALUE, or NAME for the host's own value. */
void environment_set(const char *setting);

/* NULL if the variable is not set. */
const char *environment_get(const char *name);

/* An array of array.h, of NAME=VALUE strings. */
char **environment_list(void);

/* Packs the files that the variables call for: locales, the time zone. */
void environment_pack(void);
