/* Builds the process tree from a run's images, and works out how each process ended. */
#ifndef MLEAK_LOAD_PROCESSES_H
#define MLEAK_LOAD_PROCESSES_H

#include "reports/model/run.h"

bool is_running(const struct image *image);

void sort_images(struct run *run);

/* Needs the images in order of starting, and what index_outcomes gave. */
void build_processes(struct run *run, const GArray *outcomes);

#endif
