/* The lists and flags that a capture stores as numbers. The shim and the command's model share them;
 * where they lie in a file is format.h's business. */
#ifndef MLEAK_CAPTURE_CODES_H
#define MLEAK_CAPTURE_CODES_H

/* What a resource is judged by. */
enum { MLEAK_BY_BYTES = 1, MLEAK_BY_COUNT = 2 };

/* X(id, JSON name, title, one, many, judged by). Captures store the row's position: append only. */
#define MLEAK_RESOURCES(X)                                                                         \
    X(HEAP, "heap", "Host memory", "block", "blocks", MLEAK_BY_BYTES)                              \
    X(MAPPING, "mapping", "Mapped memory", "mapping", "mappings", MLEAK_BY_BYTES | MLEAK_BY_COUNT) \
    X(FD, "fd", "Open descriptors", "descriptor", "descriptors", MLEAK_BY_COUNT)                   \
    X(THREAD, "thread", "Threads", "thread", "threads", MLEAK_BY_COUNT)                            \
    X(SHM, "shm", "Shared memory", "segment", "segments", MLEAK_BY_BYTES | MLEAK_BY_COUNT)         \
    X(GPU, "gpu", "GPU memory", "block", "blocks", MLEAK_BY_BYTES)                                 \
    X(PINNED, "pinned", "Pinned memory", "block", "blocks", MLEAK_BY_BYTES)                        \
    X(CUDA_STREAM, "cuda_stream", "CUDA streams", "stream", "streams", MLEAK_BY_COUNT)             \
    X(CUDA_EVENT, "cuda_event", "CUDA events", "event", "events", MLEAK_BY_COUNT)                  \
    X(CUDA_MODULE, "cuda_module", "CUDA modules", "module", "modules", MLEAK_BY_COUNT)             \
    X(CUDA_GRAPH, "cuda_graph", "CUDA graphs", "graph", "graphs", MLEAK_BY_COUNT)                  \
    X(CUDA_CONTEXT, "cuda_context", "CUDA contexts", "context", "contexts", MLEAK_BY_COUNT)        \
    X(CUDA_POOL, "cuda_pool", "CUDA memory pools", "pool", "pools", MLEAK_BY_COUNT)                \
    X(CUDA_IMPORT, "cuda_import", "CUDA external memory objects", "object", "objects", MLEAK_BY_COUNT)

enum mleak_resource {
#define X(id, ...) MLEAK_##id,
    MLEAK_RESOURCES(X)
#undef X
        MLEAK_RESOURCE_COUNT
};

/* Where memory runs out. Shared memory is left out, as what a process uses of it is among its mappings. */
enum mleak_place { MLEAK_ON_HOST, MLEAK_ON_GPU, MLEAK_PLACE_COUNT };

/* MLEAK_PLACE_COUNT for a resource that counts for neither. */
static inline enum mleak_place mleak_place_of(unsigned resource)
{
    return resource == MLEAK_HEAP || resource == MLEAK_MAPPING || resource == MLEAK_PINNED ? MLEAK_ON_HOST
           : resource == MLEAK_GPU                                                         ? MLEAK_ON_GPU
                                   : MLEAK_PLACE_COUNT;
}

/* X(id, explanation). Each is a bit of mleak_header.losses: append only. */
#define MLEAK_LOSSES(X)                                                                                      \
    X(NO_SPACE, "its capture could not grow (full disk, file size limit or lost access)")                    \
    X(CAPTURE_FULL, "its capture reached the size limit; raise MLEAK_MAX_CAPTURE")                           \
    X(NO_MEMORY, "the tracker ran out of memory")                                                            \
    X(BYPASSED, "another allocator takes its malloc calls; put libmleak.so first in LD_PRELOAD, or build "   \
                "the program without a malloc of its own")                                                   \
    X(STUCK, "a thread never left the tracker")                                                              \
    X(CHILD, "one of its children could not record")                                                         \
    X(SEARCH, "its memory could not be searched for lost blocks")                                            \
    X(UNWRITTEN, "its last moments were not written, as this file system refuses shared mappings")           \
    X(NO_UNWINDER, "libunwind could not be loaded, so stacks are missing; install libunwind8, or "           \
                   "leave a wheel's libmleak.so in its own folder")                                          \
    X(DRIVER, "it uses a CUDA call in a form that this mleak does not know")                                 \
    X(SEARCH_TIME, "the search for lost blocks ran out of time; raise MLEAK_SEARCH_SECONDS")                 \
    X(CONFINED, "it restricted its own system calls, as with seccomp, so mleak stopped recording there; "    \
                "turn its sandbox off for this run")                                                         \
    X(LOCKED, "it locked its memory with mlockall, and mleak stopped recording to leave it the whole "       \
              "limit; run it with `ulimit -l unlimited`")                                                    \
    X(SANITIZER, "a sanitizer such as ASan takes its malloc calls; build it without -fsanitize, or with "    \
                 "the sanitizer as a shared library that is loaded after libmleak.so")                       \
    X(FOREIGN_POOL, "it gave PyTorch or CuPy an allocator whose GPU pool mleak cannot see into; leave that " \
                    "allocator out for this run, or annotate it with mleak_pool()")                          \
    X(PINNED_CACHE, "this version of PyTorch caches pinned memory in a way that mleak does not know; turn "  \
                    "pin_memory off for this run")                                                           \
    X(RESTED, "its Python objects grew while mleak was resting, and nothing woke it; set MLEAK_REST=0")

enum mleak_loss {
#define X(id, explanation) MLEAK_LOSS_##id,
    MLEAK_LOSSES(X)
#undef X
        MLEAK_LOSS_COUNT
};

static inline const char *mleak_loss_explanation(enum mleak_loss loss)
{
#define X(id, explanation) explanation,
    static const char *const explanations[] = {MLEAK_LOSSES(X)};
#undef X
    return explanations[loss];
}

/* History is kept for at most this many epochs; when they are used up, their length doubles. */
enum { MLEAK_EPOCHS = 128 };

/* A stretch of this many epochs with no event is a silence. */
enum { MLEAK_SILENT_EPOCHS = 4 };

/* With this many marks, growth is judged against the steps. */
enum { MLEAK_FEWEST_STEPS = 8 };

enum {
    MLEAK_SITE_STARTUP = 1,    /* importing, loading, or in one of Python's exit handlers */
    MLEAK_SITE_LOADER = 2,     /* the dynamic loader's own bookkeeping */
    MLEAK_SITE_OVERFLOW = 4,   /* stands for every stack that found no room */
    MLEAK_SITE_OFF_MAIN = 8,   /* used by a thread other than the first */
    MLEAK_SITE_FROZEN = 16,    /* touched during teardown: `open` is closed and `held_*` are set */
    MLEAK_SITE_ENLARGED = 32,  /* one of its mappings was */
    MLEAK_SITE_FILLED = 64,    /* pages of one of its mappings were seen to come into use */
    MLEAK_SITE_SEGMENTS = 128, /* holds what lies beneath its pool's blocks, and is never added to them */
    /* What Python was doing when the site last lost most of what it held: */
    MLEAK_SITE_DROPPED = 256,  /* an assignment, a `del`, or a call such as `clear` */
    MLEAK_SITE_RETURNED = 512, /* anything else, such as returning from a function */
    MLEAK_SITE_ADDED = 1024    /* it has gained bytes since it saved `bytes_at_mark` */
};

enum {
    MLEAK_LOOP_COUNTED = 1, /* its turns are by its own counter, and not only those that were seen */
    MLEAK_LOOP_BRIEF = 2,   /* its runs are too short to follow, so its turns and history have stopped */
    MLEAK_LOOP_BACKWARD = 4 /* a backward pass ran within it */
};

enum {
    MLEAK_POOL_DRIVER = 1, /* all that the driver handed out on one device, pools' segments included */
    MLEAK_POOL_STATED = 2  /* `reserved` is the pool's own figure, and not the sum of its segments */
};

/* The settings that say which pools the shim looks into, and that it could not do so for CuPy's. */
#define MLEAK_SETTING_POOLS "pool_hooks"
#define MLEAK_SETTING_CUPY_UNSEEN "cupy_pool"

/* X(id, JSON name): what keeps the shim out of a program. Captures store the row's position: append only. */
#define MLEAK_OBSTACLES(X)      \
    X(NONE, "unknown")          \
    X(CLEARED, "environment")   \
    X(STATIC, "static")         \
    X(SET_ID, "set_id")         \
    X(FOREIGN, "foreign")       \
    X(OTHER_USER, "other_user") \
    X(CONFINED, "confined")

enum mleak_obstacle {
#define X(id, name) MLEAK_OBSTACLE_##id,
    MLEAK_OBSTACLES(X)
#undef X
        MLEAK_OBSTACLE_COUNT
};

/* X(field): the process's memory in bytes, as the kernel and the allocators account for it. The list is
 * closed, as it lies in the middle of a sample. */
#define MLEAK_MEMORY_FIELDS(X)                                    \
    X(anonymous)     /* resident and private */                   \
    X(file)          /* resident pages of files */                \
    X(shared)        /* resident shared memory */                 \
    X(heap_used)     /* handed out by malloc */                   \
    X(heap_retained) /* freed, and kept by malloc */              \
    X(object_arenas) /* Python's pools of small objects */        \
    X(mapped)        /* private mappings that the program made */ \
    X(copied)        /* inherited through fork, then written */   \
    X(startup)       /* `anonymous` gained while importing */     \
    X(tracker)       /* the shim's own tables */

/* X(field): the figures beneath a sample's work and memory, with no rule applied. They end a sample, and read
 * as 0 in a capture from before they were added: append only. */
#define MLEAK_RAW_FIELDS(X)                                                                              \
    X(cpu_ns)          /* of all threads, as the kernel has counted it since the fork */                 \
    X(kernel_ns)       /* the kernel's part of that */                                                   \
    X(sleeps)          /* voluntary context switches, also since the fork */                             \
    X(faults)          /* likewise */                                                                    \
    X(peak_resident)   /* in bytes */                                                                    \
    X(paused_ns)       /* the part of `wall_ns` in imports, exit handlers and snapshots that are over */ \
    X(disk_wait_ns)    /* in calls that delete or sync a file; no longer recorded */                     \
    X(shim_ns)         /* taken by the shim's readings and faults */                                     \
    X(memory_read_ns)  /* the `wall_ns` at which memory and mappings were last read */                   \
    X(heap_read_ns)    /* the same for the allocator's totals */                                         \
    X(waited_ns)       /* asleep, beyond what `work_ns` counts of that */                                \
    X(backward_passes) /* of PyTorch's autograd engine */                                                \
    X(requests)        /* that came over connections which the process had accepted */                   \
    X(most_on_host)    /* seen within the epoch that the sample begins, as a mark counts it; or 0 */     \
    X(most_on_gpu)     /* likewise */                                                                    \
    X(most_recorded)   /* the same for the sum of the host's sites */                                    \
    X(rested_ns)       /* the part of `work_ns` for which the shim rested */                             \
    X(in_small_blocks) /* bytes in use in Python's pools and malloc's blocks under a floor; or 0 */

enum {
    MLEAK_IMAGE_ROOT = 1,
    MLEAK_IMAGE_FORKED = 2,
    MLEAK_IMAGE_EXACT = 4,
    MLEAK_IMAGE_SAMPLED = 8,         /* some allocation went unrecorded */
    MLEAK_IMAGE_SEARCHED = 16,       /* the search for lost blocks ran, and no signal cut it short */
    MLEAK_IMAGE_THREADS_RAN = 32,    /* others ran during that search */
    MLEAK_IMAGE_PYTHON_UNKNOWN = 64, /* an interpreter whose frames cannot be read */
    MLEAK_IMAGE_HEAP_STATISTICS = 128,
    MLEAK_IMAGE_SEARCH_BEGUN = 256,
    MLEAK_IMAGE_EXITS_UNSEEN = 512,      /* its runtime ends the process without calling libc, as Go's does */
    MLEAK_IMAGE_WORK_ENDED = 1024,       /* teardown has begun, so the clocks stand still */
    MLEAK_IMAGE_SNAPSHOTS = 2048,        /* it was to take one whenever a line grew */
    MLEAK_IMAGE_SNAPSHOT_NO_ROOM = 4096, /* one was left out, as memory was short */
    MLEAK_IMAGE_SNAPSHOT_FAILED = 8192,  /* one could not be taken or read */
    MLEAK_IMAGE_PHASES = 16384,          /* loops, backward passes, requests and `waited_ns` were recorded */
    MLEAK_IMAGE_ACCEPTED = 32768,        /* a TCP connection, by itself */
    MLEAK_IMAGE_INHERITED = 65536 /* a request came before it had, so on a connection of its parent's */
};

enum mleak_end { MLEAK_END_NONE, MLEAK_END_EXITED, MLEAK_END_SIGNALLED, MLEAK_END_REPLACED };

enum mleak_allocator { MLEAK_GLIBC, MLEAK_JEMALLOC, MLEAK_TCMALLOC, MLEAK_OTHER_ALLOCATOR };

#endif
