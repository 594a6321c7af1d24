/* Decodes a capture's header and its samples. Each function returns NULL, or why the file cannot be used; the
 * caller frees that. */
#ifndef MLEAK_LOAD_HEADER_H
#define MLEAK_LOAD_HEADER_H

#include "capture/format.h"
#include "reports/model/image.h"

/* What a header says that only the reading of its records needs. */
struct contents {
    size_t first_record, end; /* offsets */
    bool is_final;            /* the process has exited, so the file will not change */
    bool may_be_extended;     /* by a newer mleak, so what is unknown is no sign of damage */
    mleak_ref command, executable, directory;
    uint32_t peak_serials[MLEAK_RESOURCE_COUNT];
    uint32_t mark_serials[MLEAK_PLACE_COUNT];
    mleak_ref latest_at_mark[MLEAK_PLACE_COUNT], latest_site;
};

/* How much of a file decode_header needs, going by its first `length` bytes. 0 if they do not say. */
size_t header_length_of(const void *bytes, size_t length);

/* Fills in `contents`, and the header's part of a new image, from the first `length` bytes of a file. */
char *decode_header(const void *bytes, size_t length, struct image *image, struct contents *contents);

/* Checks a whole file against the length and the checksum in its header, which has been decoded. */
char *check_against_header(const void *bytes, size_t length);

#endif
