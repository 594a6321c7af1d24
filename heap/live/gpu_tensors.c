#include "heap/live/gpu_tensors.h"

enum { LARGEST_STORAGE = 256, DEVICE_CUDA = 1 };

/* A c10::StorageImpl after its virtual table and its reference counts, which take one word or two. */
struct storage {
    uintptr_t data, deleter, context;
    uint8_t device_type, padding[7];
    int64_t size;
};

struct search {
    struct job *job;
    GArray *tensors;
};

static bool is_code(const struct job *job, uintptr_t address)
{
    const struct region *region = memory_region_at(job->memory, address);
    return region && region->executable;
}

static bool add_if_storage(struct block block, void *context)
{
    struct job *job = ((struct search *)context)->job;
    if (block.size < sizeof(struct storage) || block.size > LARGEST_STORAGE ||
        g_strcmp0(native_class_of(job->names, memory_word(job->memory, block.start)), "c10::StorageImpl") !=
            0)
        return true;
    for (size_t words = 2; words <= 3; words++) {
        struct storage storage;
        if (memory_read(job->memory, block.start + words * sizeof(uintptr_t), &storage, sizeof storage) &&
            is_code(job, storage.deleter) && storage.device_type == DEVICE_CUDA && storage.data &&
            storage.size > 0)
            g_array_append_vals(((struct search *)context)->tensors,
                                &(struct block){storage.data, (size_t)storage.size}, 1);
    }
    return true;
}

GArray *list_gpu_tensors(struct job *job)
{
    struct search search = {job, g_array_new(false, false, sizeof(struct block))};
    if (memory_maps_file(job->memory, "/libc10_cuda.so") && memory_maps_file(job->memory, "/libcuda.so"))
        blocks_visit_malloc(job->blocks, add_if_storage, &search);
    return search.tensors;
}
