/* Making an object, in one request or in parts. Until it is committed, the store shows the old one. */
#ifndef MLEAK_IO_REMOTE_UPLOAD_H
#define MLEAK_IO_REMOTE_UPLOAD_H

#include "io/remote/store/download.h"

enum { SMALLEST_PART = 5 << 20 };

/* Set the first three, and zero the rest. */
struct upload {
    const struct location *at;
    const char *key;
    bool only_if_absent;

    struct text query;    /* names the multipart upload, once there is one */
    struct text manifest; /* its parts */
    unsigned parts;
    uint64_t size;
    char nonce[NONCE_SIZE]; /* random, and kept in the object's metadata */
};

/* It grows with the upload, since there may be only 10,000 parts. */
size_t upload_part_size(const struct upload *upload);

/* Sends a multiple of the part size, several parts at a time. */
mleak_io_code upload_send(struct upload *upload, struct payload payload, struct mleak_io_error *error);

/* Adds a whole object of SMALLEST_PART or more, without moving it through this machine. See `copies_parts`.
 */
mleak_io_code upload_copy(struct upload *upload, const struct location *from, const char *key,
                          const struct version *version, struct mleak_io_error *error);

/* Whether committing now, with `rest`, takes a single request. */
bool upload_is_simple(const struct upload *upload, uint64_t rest);

/* Makes the object, which ends with `rest`. The upload is then as new. */
mleak_io_code upload_commit(struct upload *upload, struct payload rest, struct version *version,
                            struct mleak_io_error *error);

/* Tells the store to drop any parts, and frees the upload. Always call this, or the next. */
void upload_abort(struct upload *upload);
void upload_forget(struct upload *upload);

#endif
