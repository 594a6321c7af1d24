/* gs:// and s3://. They are there only in a build with MLEAK_IO_REMOTE. */
#ifndef MLEAK_IO_REMOTE_REMOTE_H
#define MLEAK_IO_REMOTE_REMOTE_H

#include "io/base/filesystem.h"

extern const struct filesystem object_store_filesystem;

#endif
