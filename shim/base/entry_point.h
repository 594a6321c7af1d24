/* Works out from Python's command line which package a job is, and whether its script only launches that. */
#ifndef MLEAK_BASE_ENTRY_POINT_H
#define MLEAK_BASE_ENTRY_POINT_H

#include "common/ownership.h"

struct entry_point {
    char package[PACKAGE_NAME_SIZE]; /* empty for a plain script, and for a tool that runs others' code */
    const char *launcher;            /* one of the arguments, or NULL */
};

/* `arguments` end with NULL, and begin with the interpreter. Reads the script, and is not reentrant. */
struct entry_point entry_point_of(char *const *arguments);

#endif
