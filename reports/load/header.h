/* Decodes a capture's header and its samples. Each function returns NULL, or why the file cannot be used; the
 * caller frees that. */
#ifndef MLEAK_LOAD_HEADER_H
#define MLEAK_LOAD_HEADER_H

#include "reports/model/image.h"
#include "shim/capture/format.h"

/* So much of a file is enough for decode_header. */
enum { LONGEST_HEADER = sizeof(struct mleak_header) };

/* What a header says that only the reading of its records needs. */
struct contents {
    size_t first_record, end; /* offsets */
    bool is_final;            /* the process has exited, so the file will not change */
    mleak_ref command, executable, directory;
    uint32_t peak_serials[MLEAK_RESOURCE_COUNT];
};

/* Fills in `contents`, and the header's part of a new image, from the first `length` bytes of a file. */
char *decode_header(const void *bytes, size_t length, struct image *image, struct contents *contents);

/* Checks a whole file against the length and the checksum in its header, which has been decoded. */
char *check_against_header(const void *bytes, size_t length);

#endif
