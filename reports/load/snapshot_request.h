/* What the shim asks of the reader of a snapshot, and the file in which that answers. */
#ifndef MLEAK_LOAD_SNAPSHOT_REQUEST_H
#define MLEAK_LOAD_SNAPSHOT_REQUEST_H

#include "capture/snapshot.h"
#include "heap/keepers/answer.h"

struct snapshot_request {
    struct job_facts facts;
    struct mleak_snapshot raw;
    uint32_t *sites; /* of each origin */
};

/* Returns false if the address holds no request from a shim of this release. */
bool snapshot_request_read(struct memory *memory, uintptr_t address, struct snapshot_request *request);
void snapshot_request_clear(struct snapshot_request *request);

/* Adds the answer to those beside the capture. */
bool snapshot_answer_save(const struct snapshot_request *request, const struct heap_answer *answer);

#endif
