/* The known ways in which a CUDA set-up breaks, each with its remedy. */
#ifndef MLEAK_DOCTOR_DIAGNOSIS_H
#define MLEAK_DOCTOR_DIAGNOSIS_H

#include "reports/doctor/client.h"
#include "reports/doctor/gpus.h"

struct machine {
    struct gpus *visible, *all;
    GHashTable *on_path, *elsewhere; /* library name -> path */
    GPtrArray *clients;
};

struct problem {
    char *symptom, *remedy;
};

/* Of struct problem. The caller frees the array. */
GPtrArray *diagnose(const struct machine *machine);

bool client_uses_cuda(const struct client *client);

/* "7.0, 8.6 and PTX for 8.6", or "" if it has no GPU code. The caller frees it. */
char *describe_code(const struct gpu_code *code);

#endif
