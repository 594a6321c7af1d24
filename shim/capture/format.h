/* The capture file: one per process image, written by the shim and read by the mleak command.
 * docs/capture-format.md specifies it. A change to any layout here needs a new MLEAK_FORMAT_VERSION. */
#ifndef MLEAK_CAPTURE_FORMAT_H
#define MLEAK_CAPTURE_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MLEAK_MAGIC "MLEAKCAP"
#define MLEAK_FORMAT_VERSION 2
#define MLEAK_CAPTURE_SUFFIX ".mleak"
#define MLEAK_UNFINISHED_SUFFIX ".part"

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

/* X(id, explanation). Each is a bit of mleak_header.losses: append only. */
#define MLEAK_LOSSES(X)                                                                                    \
    X(NO_SPACE, "its capture could not grow (full disk, file size limit or lost access)")                  \
    X(CAPTURE_FULL, "its capture reached the size limit; raise MLEAK_MAX_CAPTURE")                         \
    X(NO_MEMORY, "the tracker ran out of memory")                                                          \
    X(BYPASSED, "another allocator takes its malloc calls; put libmleak.so first in LD_PRELOAD, or build " \
                "the program without a malloc of its own")                                                 \
    X(STUCK, "a thread never left the tracker")                                                            \
    X(CHILD, "one of its children could not record")                                                       \
    X(SEARCH, "its memory could not be searched for lost blocks")                                          \
    X(UNWRITTEN, "its last moments were not written, as this file system refuses shared mappings")         \
    X(NO_UNWINDER, "libunwind could not be loaded, so stacks are missing; install libunwind8, or "         \
                   "leave a wheel's libmleak.so in its own folder")                                        \
    X(DRIVER, "it uses a CUDA call in a form that this mleak does not know")                               \
    X(SEARCH_TIME, "the search for lost blocks ran out of time; raise MLEAK_SEARCH_SECONDS")               \
    X(CONFINED, "it restricted its own system calls, as with seccomp, so mleak stopped recording there; "  \
                "turn its sandbox off for this run")                                                       \
    X(LOCKED, "it locked its memory with mlockall, and mleak stopped recording to leave it the whole "     \
              "limit; run it with `ulimit -l unlimited`")                                                  \
    X(SANITIZER, "a sanitizer such as ASan takes its malloc calls; build it without -fsanitize, or with "  \
                 "the sanitizer as a shared library that is loaded after libmleak.so")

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

/* The byte offset of a record in the file, or 0 for none. */
typedef uint32_t mleak_ref;

enum mleak_record_type {
    MLEAK_RECORD_STRING = 1,
    MLEAK_RECORD_MODULE,
    MLEAK_RECORD_NATIVE_FRAME,
    MLEAK_RECORD_PYTHON_FRAME,
    MLEAK_RECORD_STACK,
    MLEAK_RECORD_SITE,
    MLEAK_RECORD_HISTORY,
    MLEAK_RECORD_NAMES,
    MLEAK_RECORD_POOL,
    MLEAK_RECORD_SHORTAGE,
    MLEAK_RECORD_FAILURE,
    MLEAK_RECORD_LIBRARY,
    MLEAK_RECORD_SETTING,
    MLEAK_RECORD_START,
    MLEAK_RECORD_OUTCOME,
    MLEAK_RECORD_TYPE_END
};

/* Every record starts with this word: its type, and above that its length, a multiple of 8. */
#define MLEAK_TAG(type, length) ((uint32_t)(type) | (uint32_t)(length) << 8)
#define MLEAK_TAG_TYPE(tag) ((tag) % 256)
#define MLEAK_TAG_LENGTH(tag) ((tag) / 256)

struct mleak_string {
    uint32_t tag;
    uint32_t length;
    char text[]; /* followed by a NUL */
};

enum { MLEAK_MODULE_INTERPRETER = 1, MLEAK_MODULE_LOADER = 2 };
enum { MLEAK_BUILD_ID_MAX = 32 };

struct mleak_module {
    uint32_t tag;
    mleak_ref path;
    uint32_t flags;
    uint32_t build_id_length;
    uint8_t build_id[MLEAK_BUILD_ID_MAX];
    uint64_t file_size, file_modified_ns; /* identify a file that has no build id */
};

struct mleak_native_frame {
    uint32_t tag;
    mleak_ref module; /* 0 for generated code */
    uint64_t address; /* inside the call instruction, as the ELF file counts addresses */
};

struct mleak_python_frame {
    uint32_t tag;
    mleak_ref function, file;
    uint32_t line;
};

struct mleak_stack {
    uint32_t tag;
    mleak_ref frame;  /* the innermost */
    mleak_ref caller; /* the rest of the stack */
    uint32_t unused;
};

/* History is kept for at most this many epochs; when they are used up, their length doubles. */
enum { MLEAK_EPOCHS = 128 };

/* A stretch of this many epochs with no event is a silence. */
enum { MLEAK_SILENT_EPOCHS = 4 };

/* With this many marks, growth is judged against the steps. */
enum { MLEAK_FEWEST_STEPS = 8 };

struct mleak_level {
    float bytes, count, variance;
};

/* From `tick` until the next point, the site never held less than `low`. */
struct mleak_point {
    float tick;
    struct mleak_level low;
};

struct mleak_history {
    uint32_t tag;
    uint32_t count;
    struct mleak_point points[];
};

enum { MLEAK_NAME_EXAMPLES = 3, MLEAK_NAME_SIZE = 160 };

/* What a site's handles were called. The first example stays; the others are the latest. */
struct mleak_names {
    uint32_t tag;
    uint32_t seen;
    uint32_t common_prefix, common_suffix;
    char examples[MLEAK_NAME_EXAMPLES][MLEAK_NAME_SIZE];
};

enum {
    MLEAK_SITE_STARTUP = 1,   /* importing, loading, or in one of Python's exit handlers */
    MLEAK_SITE_LOADER = 2,    /* the dynamic loader's own bookkeeping */
    MLEAK_SITE_OVERFLOW = 4,  /* stands for every stack that found no room */
    MLEAK_SITE_OFF_MAIN = 8,  /* used by a thread other than the first */
    MLEAK_SITE_FROZEN = 16,   /* touched during teardown: `open` is closed and `held_*` are set */
    MLEAK_SITE_ENLARGED = 32, /* one of its mappings was */
    MLEAK_SITE_FILLED = 64,   /* pages of one of its mappings were seen to come into use */
    MLEAK_SITE_SEGMENTS = 128 /* holds what lies beneath its pool's blocks, and is never added to them */
};

struct mleak_site {
    uint32_t tag;
    uint16_t resource, flags;
    mleak_ref stack, history, names;
    uint32_t lost_samples;   /* the recorded blocks behind `lost_count` */
    struct mleak_point open; /* the epoch in which the site was last touched */
    int64_t bytes, count;    /* live now; estimates where blocks were sampled */
    double variance;         /* of `bytes` */
    int64_t reserved;        /* address space that is not memory */
    uint32_t peak_count;
    float held_variance;
    int64_t held_bytes, held_count; /* live when the program's work ended */
    int64_t lost_bytes, lost_count; /* pointed to by nothing */
    mleak_ref pool;
    uint32_t peak_serial; /* `bytes_at_peak` is set if this is its resource's serial; if not, see `bytes` */
    int64_t bytes_at_peak;
};

/* The bytes of all of a resource's sites. */
struct mleak_total {
    int64_t bytes, peak;
    uint32_t peak_serial; /* goes up with each new peak */
    uint32_t unused;
};

enum {
    MLEAK_POOL_DRIVER = 1, /* all that the driver handed out on one device, pools' segments included */
    MLEAK_POOL_STATED = 2  /* `reserved` is the pool's own figure, and not the sum of its segments */
};

struct mleak_pool {
    uint32_t tag;
    mleak_ref name;
    uint16_t resource, flags;
    int32_t device; /* or -1 */
    int64_t allocations;
    int64_t live, peak_live;
    int64_t reserved, peak_reserved;
    int64_t capacity; /* of the device, or 0 */
};

enum { MLEAK_SHORTAGE_HOLDERS = 512 };

/* The latest allocation that a pool refused, and the sites that held most of that memory at the time. */
struct mleak_shortage {
    uint32_t tag;
    mleak_ref pool, site;
    uint32_t times;
    uint32_t recovered; /* the pool's next allocation was at least half as large, and succeeded */
    uint32_t holder_count;
    int64_t requested, live, cached; /* the last two of all pools on the device */
    struct mleak_holder {
        mleak_ref site;
        uint32_t count;
        int64_t bytes;
    } holders[MLEAK_SHORTAGE_HOLDERS];
};

/* A driver call that failed. */
struct mleak_failure {
    uint32_t tag;
    mleak_ref call, stack;
    uint32_t result;
    uint64_t times;
};

/* A file that was loaded as code. */
struct mleak_library {
    uint32_t tag;
    mleak_ref path, compiler;
    uint32_t build_id_length;
    uint8_t build_id[MLEAK_BUILD_ID_MAX];
};

/* A fact about the process's surroundings. A later one replaces an earlier one of its name. */
struct mleak_setting {
    uint32_t tag;
    mleak_ref name, value;
    uint32_t is_variable;
};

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

enum { MLEAK_START_PYTHON = 1, MLEAK_START_FAILED = 2 };
enum { MLEAK_PROGRAM_SIZE = 256 };

/* A program that this process started, or went on as. */
struct mleak_start {
    uint32_t tag;
    int32_t pid; /* system and popen do not tell it, so theirs is a negative stand-in */
    uint32_t obstacle, flags;
    uint64_t process_start; /* or 0 */
    uint64_t started_ns;
    uint64_t inherited_peak;          /* the kernel carries a process's peak over into its new program */
    char program[MLEAK_PROGRAM_SIZE]; /* a record ends soon after the NUL */
};

/* How a child, or this process, ended, and what it had used together with the children that it waited for. */
struct mleak_outcome {
    uint32_t tag;
    int32_t pid;
    uint32_t end; /* MLEAK_END_NONE if it was not waited for, and may have gone on */
    int32_t status;
    uint64_t noticed_ns, cpu_ns, peak_resident, faults;
};

/* X(field): the process's memory in bytes, as the kernel and the allocators account for it. */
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

struct mleak_memory {
#define X(field) float field;
    MLEAK_MEMORY_FIELDS(X)
#undef X
};

struct mleak_sample {
    uint64_t tick;      /* history's axis */
    uint64_t wall_ns;   /* since the image started */
    uint64_t work_ns;   /* the part of that spent working */
    uint64_t paging_ns; /* the part of that by which the kernel was slower than usual to supply pages */
    uint64_t steps;
    struct mleak_memory memory;
};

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
    MLEAK_IMAGE_EXITS_UNSEEN = 512 /* its runtime ends the process without calling libc, as Go's does */
};

enum mleak_end { MLEAK_END_NONE, MLEAK_END_EXITED, MLEAK_END_SIGNALLED, MLEAK_END_REPLACED };

enum mleak_allocator { MLEAK_GLIBC, MLEAK_JEMALLOC, MLEAK_TCMALLOC, MLEAK_OTHER_ALLOCATOR };

enum { MLEAK_HOST_SIZE = 72, MLEAK_RUN_SIZE = 128, MLEAK_RESOURCE_ROOM = 24 };
_Static_assert((int)MLEAK_RESOURCE_COUNT <= MLEAK_RESOURCE_ROOM, "the header needs room for more totals");

struct mleak_header {
    char magic[8];
    uint32_t version, header_length;
    uint64_t length;   /* of the header and all complete records */
    uint64_t checksum; /* of all that follows this field; 0 until the process has exited */

    uint64_t machine;       /* the boot and the pid namespace */
    uint64_t process_start; /* the kernel's figure, which tells apart two users of one pid */
    uint64_t started_ns;    /* calendar time */
    int32_t pid, parent_pid;
    int32_t rank; /* or -1 */
    uint32_t flags;
    char host[MLEAK_HOST_SIZE];
    char run[MLEAK_RUN_SIZE];
    mleak_ref command; /* arguments, separated by NULs */
    mleak_ref executable, directory;
    uint32_t python_version; /* 312 for 3.12; 0 for none */
    uint32_t allocator;
    uint32_t losses;
    uint32_t end;
    int32_t status; /* the exit status, or the signal */

    uint64_t floor_bytes, floor_count;
    uint64_t peak_resident;
    int64_t oom_kills; /* the cgroup's counter while the process lived, or -1 */
    uint64_t descriptor_limit, mapping_limit;
    uint64_t memory_limit; /* the least of the machine's memory and its cgroups' limits, or 0 */
    double sampled_bytes, sampled_squares; /* sums over the samples, which give their typical weight */

    struct mleak_total totals[MLEAK_RESOURCE_ROOM];

    uint32_t epoch_shift; /* an epoch is 2^epoch_shift ticks */
    uint32_t sample_count;
    struct mleak_sample now;
    struct mleak_sample samples[MLEAK_EPOCHS];
};

/* Left beside the captures by whoever waited for a process that a signal ended. */
#define MLEAK_DEATH_MAGIC "MLEAKEND"
#define MLEAK_DEATH_SUFFIX ".death"
#define MLEAK_DEATH_VERSION 1

struct mleak_death {
    char magic[8];
    uint32_t version;
    int32_t pid;
    uint64_t machine;
    uint64_t noticed_ns;
    int64_t oom_kills;
    int32_t signal;
    uint32_t unused;
};

/* What the mleak command, which has no capture of its own, saw of a process. */
#define MLEAK_CHILD_MAGIC "MLEAKKID"
#define MLEAK_CHILD_SUFFIX ".child"
#define MLEAK_CHILD_VERSION 1

struct mleak_child {
    char magic[8];
    uint32_t version;
    uint32_t running; /* the note was made while its run was being read */
    uint64_t machine;
    struct mleak_outcome outcome;
    struct mleak_start start; /* all zeros if a capture has it */
};

static inline uint64_t mleak_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

static inline uint64_t mleak_hash(uint64_t hash, const void *data, size_t length)
{
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word = 0;
        if (length - at >= 8)
            memcpy(&word, (const char *)data + at, 8);
        else
            memcpy(&word, (const char *)data + at, length - at);
        hash = mleak_mix(hash, word);
    }
    return mleak_mix(hash, length);
}

static inline uint64_t mleak_checksum(const struct mleak_header *header)
{
    size_t skipped = offsetof(struct mleak_header, machine);
    return mleak_hash(1, (const char *)header + skipped, header->length - skipped) | 1;
}

/* Turns points into the lowest level within each of the first `epochs` epochs. Points that are out of order,
 * which a process killed while thinning its history leaves behind, are passed over. */
static inline void mleak_resample(const struct mleak_point *points, size_t count, unsigned shift,
                                  struct mleak_level *lows, size_t epochs)
{
    struct mleak_level level = {0};
    float reached = -1;
    size_t next = 0;
    for (size_t epoch = 0; epoch < epochs; epoch++) {
        float start = (float)((uint64_t)epoch << shift), end = (float)((uint64_t)(epoch + 1) << shift);
        struct mleak_level low = level;
        for (; next < count && points[next].tick < end; next++) {
            if (points[next].tick <= reached)
                continue;
            reached = points[next].tick;
            level = points[next].low;
            if (reached <= start)
                low = level;
            if (level.bytes < low.bytes)
                low.bytes = level.bytes, low.variance = level.variance;
            if (level.count < low.count)
                low.count = level.count;
        }
        lows[epoch] = low;
    }
}

#endif
