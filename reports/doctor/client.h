/* A client is a framework, a library or a program, and what it needs of CUDA. Nothing of it is run. */
#ifndef MLEAK_DOCTOR_CLIENT_H
#define MLEAK_DOCTOR_CLIENT_H

#include "reports/doctor/binary.h"

struct client {
    char *name;
    bool is_one_file; /* a CPU build of a framework still mentions CUDA libraries, but a single file means it
                       */
    int toolkit;      /* that it was built for: 12040 for 12.4, or 0 if unknown */
    bool only_major;  /* of that version is known */
    GHashTable *linked;    /* library name -> where the loader finds it, or NULL */
    GHashTable *on_demand; /* the same for those it opens itself, where any one of a family may do */
    struct gpu_code code;
};

/* The frameworks that a Python has, or the file itself. On failure, NULL and a message for the caller to
 * free. */
GPtrArray *find_clients(const char *python_or_library, char **problem);

/* "12.4" is 12040. */
int parse_version(const char *text);

#endif
