/* Packs more than the program missed, within limits, since each miss costs another boot. */
#pragma once

#include "common/base.h"

/* Whether the host has more in a folder than the guest. */
bool folder_is_partial(const char *folder);

void folder_pack_listed(const char *folder);

/* Packs what is likely to be missed after `path`, which pack_path returned. Boots count from 1. */
void folder_pack_neighbours(const char *path, unsigned boot);
