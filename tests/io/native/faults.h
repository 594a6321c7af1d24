#ifndef MLEAK_TESTS_IO_FAULTS_H
#define MLEAK_TESTS_IO_FAULTS_H

#include "support.h"

/* Only `act` meets faults. `check` is told whether it claimed success. */
struct scenario {
    const char *name;
    void (*prepare)(void);
    mleak_io_code (*act)(struct mleak_io_error *error);
    void (*check)(bool succeeded);
    bool uses_compression;
};

/* Ends with one that has no name. */
extern const struct scenario scenarios[];

/* What a scenario works with. The prefix is "" or "ram://". */
extern const char *scheme;
extern enum mleak_io_compression compression;

#endif
