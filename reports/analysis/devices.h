/* Sums of an image's memory on each GPU. */
#ifndef MLEAK_ANALYSIS_DEVICES_H
#define MLEAK_ANALYSIS_DEVICES_H

#include "reports/analysis/judge.h"

/* The numbers of the GPUs that the image used. The caller frees the array of int. */
GArray *devices_of(const struct image *image);

/* What the image has on one GPU: the blocks in use, those of them that leak, and what pools keep unused. */
struct device_curves {
    struct curve live, leaks, cached;
};

void sum_device(const struct judge *judge, int device, struct device_curves *sum);

#endif
