/* The most memory that one process had on the host or on its GPUs, and the lines that made it. */
#ifndef MLEAK_MODEL_PEAK_H
#define MLEAK_MODEL_PEAK_H

#include "reports/model/phase.h"
#include "reports/model/trace.h"

/* X(id, JSON name): why a peak is worth telling unasked. The later, the more so. */
#define PEAK_REASONS(X)                                            \
    X(HEIGHT, "height") /* well above the process's usual level */ \
    X(BUDGET, "budget")                                            \
    X(DEATH, "death") /* the kernel killed it for want of memory */

enum peak_reason {
    PEAK_PLAIN,
#define X(id, name) PEAK_##id,
    PEAK_REASONS(X)
#undef X
};

struct peak_line {
    double bytes, usual; /* what it held at the peak, and what it usually holds */
    struct trace trace;
    const struct location *through; /* the library's loop beneath it that allocates, or NULL */
    bool leaks;                     /* a finding has it already */
    const struct module *mapped_by; /* if it only mapped the memory, which was filled later; or NULL */
    bool is_startup;
};

enum peak_timing { TIMING_UNKNOWN, TIMING_MARKED, TIMING_AT_DEATH };

struct peak {
    const struct image *image;
    enum mleak_place place;
    enum peak_reason reason;
    double bytes, usual; /* resident on the host, and in live blocks on GPUs */
    bool is_lower_bound; /* the process died unwatched, and may have had more than was last read */
    double highest;      /* what a budget counts, if pools' caches or files' pages made that more; or 0 */
    bool is_of_growth;   /* it is only the top of what the findings report */

    enum peak_timing timing;
    double seconds; /* since the image started */
    bool has_phase;
    enum phase_kind phase;
    const struct location *loop; /* of that phase, or NULL */
    bool follows_training, precedes_training;
    enum step_kind step_kind;
    double steps; /* that were over */

    GPtrArray *lines; /* of struct peak_line: those that held more than usual, by how much more */
    GPtrArray
        *holders; /* the same for all that held much, by how much; only the culprit is in their traces */
    double unexplained;          /* of the rise above the usual level, if that is much of it; or 0 */
    bool is_overdrawn;           /* the lines had asked for much more than was resident */
    const struct location *near; /* the last line to allocate, if the lines leave a doubt; or NULL */
};

struct peak *peak_new(const struct image *image, enum mleak_place place);
void peak_free(struct peak *peak);

/* Adds a copy with an empty trace. */
struct peak_line *add_peak_line(GPtrArray *lines, struct peak_line line);

static inline double excess_of(const struct peak_line *line)
{
    return line->bytes - line->usual;
}

/* The one whose name stands for all memory in that place. */
static inline enum mleak_resource resource_of(const struct peak *peak)
{
    return peak->place == MLEAK_ON_GPU ? MLEAK_GPU : MLEAK_HEAP;
}

/* Whether the same line made both, as in the ranks of one job. */
bool are_alike(const struct peak *one, const struct peak *other);

const char *peak_reason_name(enum peak_reason reason);

#endif
