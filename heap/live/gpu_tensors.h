/* A GPU's memory cannot be read from outside, but PyTorch keeps a record of each tensor's on the host. */
#ifndef MLEAK_HEAP_LIVE_GPU_TENSORS_H
#define MLEAK_HEAP_LIVE_GPU_TENSORS_H

#include "heap/graph/job.h"

/* The data of every storage that is on a GPU, as blocks. Two may share theirs. */
GArray *list_gpu_tensors(struct job *job);

#endif
