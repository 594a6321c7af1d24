/* The parts of using an AWS account that need neither files nor the network. */
#ifndef MLEAK_IO_REMOTE_AWS_H
#define MLEAK_IO_REMOTE_AWS_H

#include "io/remote/auth/sources.h"

/* False if they cannot be keys. `token` may be NULL. */
bool aws_set_keys(struct account *account, const char *key_id, const char *secret, const char *token);

/* The JSON in which the metadata service or a container's endpoint gives a role's keys. */
bool aws_read_role(const struct text *answer, struct account *account);
bool aws_read_process_output(const struct text *output, struct account *account);

struct header {
    const char *name, *value;
};

struct canonical_request {
    const char *method, *path, *query; /* encoded, and the query sorted */
    const struct header *headers;      /* lower case and sorted; all are signed */
    size_t header_count;
    const char *payload_hash, *time, *region;
};

/* Adds the value of the Authorization header, by Signature Version 4. */
bool aws_sign(const struct account *account, const struct canonical_request *request,
              struct text *authorization);

#endif
