#ifndef MLEAK_COMMANDS_SNAPSHOT_H
#define MLEAK_COMMANDS_SNAPSHOT_H

#include "capture/snapshot.h"

/* `address` is that of the shim's request, in hexadecimal. Returns the exit status. */
int read_snapshot(const char *address);

#endif
