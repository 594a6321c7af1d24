/* Takes snapshots of a process and its descendants until it is known what grows in each. */
#ifndef MLEAK_COMMANDS_INSPECT_JOB_H
#define MLEAK_COMMANDS_INSPECT_JOB_H

#include "reports/model/inspection.h"

struct inspect_request {
    int pid;
    double longest_pause;
    bool with_children;
    struct own_packages own;
};

/* Fills in the inspection, whose interval and floors it goes by. Returns NULL, or else why there is nothing
 * to report, for the caller to free. */
char *inspect_job(const struct inspect_request *request, struct inspection *inspection);

#endif
