/* The capture file: one per process image, written by the shim and read by the mleak command.
 * docs/capture-format.md specifies it, and says what can be added without a new MLEAK_FORMAT_VERSION. */
#ifndef MLEAK_CAPTURE_FORMAT_H
#define MLEAK_CAPTURE_FORMAT_H

#include "capture/codes.h"
#include "capture/hash.h"
#include "capture/history.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MLEAK_MAGIC "MLEAKCAP"
#define MLEAK_FORMAT_VERSION 3
#define MLEAK_CAPTURE_SUFFIX ".mleak"
#define MLEAK_UNFINISHED_SUFFIX ".part"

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
    MLEAK_RECORD_REFUSAL,
    MLEAK_RECORD_FAILURE,
    MLEAK_RECORD_LIBRARY,
    MLEAK_RECORD_SETTING,
    MLEAK_RECORD_START,
    MLEAK_RECORD_OUTCOME,
    MLEAK_RECORD_LOOP,
    MLEAK_RECORD_HOST_REFUSAL,
    MLEAK_RECORD_TYPE_END
};

/* Every record starts with this word: its type, and above that its length. That is a multiple of 8, which
 * leaves three bits for flags. */
#define MLEAK_TAG(type, length) ((uint32_t)(type) | (uint32_t)(length) << 8)
#define MLEAK_TAG_TYPE(tag) ((tag) % 256)
#define MLEAK_TAG_LENGTH(tag) ((tag) / 2048 * 8)

/* A reader that does not know the record's type must refuse the capture. Otherwise it skips the record. */
#define MLEAK_TAG_ESSENTIAL 256u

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

/* A Python frame whose file name leads to no source. */
struct mleak_long_frame {
    struct mleak_python_frame frame;
    mleak_ref source;    /* in a notebook's cell, the text of its line */
    uint32_t cell;       /* as in "In [3]" */
    mleak_ref true_file; /* of a function that cloudpickle sent */
    uint32_t unused;
};

struct mleak_stack {
    uint32_t tag;
    mleak_ref frame;  /* the innermost */
    mleak_ref caller; /* the rest of the stack */
    uint32_t unused;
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
    /* An older capture's sites end here. */
    uint64_t first_tick;
    int64_t peak_bytes;
    mleak_ref loop;       /* the innermost that its stack is in */
    uint32_t halvings;    /* of what it holds, since its peak */
    mleak_ref dropped_at; /* with MLEAK_SITE_DROPPED, the statement's Python frames; may lie after the site */
    mleak_ref requester;  /* on a library's own thread, the user's line that it mostly worked for; likewise */
    uint32_t mark_serial; /* `bytes_at_mark` is set if this is the serial of its place's mark; if not, see
                             `bytes` */
    float bytes_at_mark;  /* less the pages of large blocks that were found untouched */
};

/* A Python loop, as reached through one stack. It is looked at whenever something is recorded within it. */
struct mleak_loop {
    uint32_t tag;
    mleak_ref stack;   /* Python frames alone, the innermost at the loop's header */
    mleak_ref outer;   /* the loop around it, in any of those frames */
    mleak_ref history; /* a point's `count` is the turns that were over as its epoch began */
    uint64_t first_tick, last_tick;
    uint64_t first_waited_ns, last_waited_ns; /* a long wait takes few ticks, so they cannot place it */
    uint64_t looks, runs, turns;              /* the last two of those that were seen to begin */
    uint64_t advances; /* with no counter: the looks that found it further on in its turn */
    uint32_t flags, unused;
};

/* The bytes of all of a resource's sites. */
struct mleak_total {
    int64_t bytes, peak;
    uint32_t peak_serial; /* goes up with each new peak */
    uint32_t unused;
};

/* The moment at which the process had most memory in one place, to within about a thirty-second. */
struct mleak_mark {
    uint32_t serial;       /* goes up whenever it moves; 0 if there is none */
    mleak_ref latest_site; /* to acquire memory by then */
    uint64_t tick, wall_ns, steps, backward_passes, requests;
    int64_t bytes;    /* on the host, those that were resident and no file's; on GPUs, those of live blocks */
    int64_t file;     /* the resident pages of files besides */
    int64_t recorded; /* the sum of the sites */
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

enum { MLEAK_REFUSAL_HOLDERS = 512 };

/* The latest allocation that a pool refused, and the sites that held most of that memory at the time. */
struct mleak_refusal {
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
    } holders[MLEAK_REFUSAL_HOLDERS];
};

/* The same for a request that malloc or the kernel refused. It has no pool. */
struct mleak_host_refusal {
    struct mleak_refusal refusal;
    uint64_t wall_ns;
    uint64_t progress;                     /* marks, backward passes and requests together */
    uint64_t address_space, address_limit; /* in use, and allowed; or 0 */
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

/* A fact about the process's environment. A later one replaces an earlier one of its name. */
struct mleak_setting {
    uint32_t tag;
    mleak_ref name, value;
    uint32_t is_variable;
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
    /* From version 3. */
#define X(field) uint64_t field;
    MLEAK_RAW_FIELDS(X)
#undef X
};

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
    /* From version 3. New fields go after these two, which say where `now` and `samples` then lie. */
    uint32_t samples_offset, sample_size;
    struct mleak_mark marks[MLEAK_PLACE_COUNT];
    mleak_ref latest_site; /* to acquire memory */
    float resting_margin;  /* the most bytes that could be added unnoticed while the shim rested; or 0 */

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

static inline uint64_t mleak_checksum(const struct mleak_header *header)
{
    size_t skipped = offsetof(struct mleak_header, machine);
    return mleak_hash(1, (const char *)header + skipped, header->length - skipped) | 1;
}

#endif
