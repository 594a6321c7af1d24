/* What an ELF file says of its use of CUDA. */
#ifndef MLEAK_DOCTOR_BINARY_H
#define MLEAK_DOCTOR_BINARY_H

#include <glib.h>
#include <stdbool.h>

enum { CAPABILITIES = 256 };

/* By compute capability: 86 for 8.6. */
struct gpu_code {
    bool machine[CAPABILITIES];
    bool portable[CAPABILITIES]; /* PTX, which the driver can compile for later GPUs */
};

/* Adds the file's GPU code, and to `mentioned` the names of CUDA libraries that it may open by itself. Sets
 * `links` if it is linked to any. Returns false if it is not an ELF file. */
bool read_binary(const char *path, struct gpu_code *code, GHashTable *mentioned, bool *links);

#endif
