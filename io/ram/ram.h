/* ram://, whose files live in the process's memory. */
#ifndef MLEAK_IO_RAM_RAM_H
#define MLEAK_IO_RAM_RAM_H

#include "io/base/filesystem.h"

extern const struct filesystem ram_filesystem;

#endif
