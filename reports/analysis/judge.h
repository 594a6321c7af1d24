/* What the parts of the analysis share while they judge one image. */
#ifndef MLEAK_ANALYSIS_JUDGE_H
#define MLEAK_ANALYSIS_JUDGE_H

#include "reports/analysis/phases.h"
#include "reports/gate/suppressions.h"
#include "reports/symbols/symbols.h"

struct judge {
    const struct image *image;
    struct symbols *symbols;
    struct phases *phases;
    const struct axis *axis; /* that spans the job, for what is shown of it: its marks, or else its work */
    double floor_bytes, floor_count;
    GHashTable *blamed;  /* site -> the finding that accounts for it */
    GPtrArray *findings; /* of this image */
};

static inline bool is_leaking(const struct judge *judge, const struct site *site)
{
    const struct finding *finding = g_hash_table_lookup(judge->blamed, site);
    return finding && finding->kind == KIND_LEAK;
}

/* Each adds findings for the sites that are not yet blamed. They run in this order. */
void find_growing_sites(struct judge *judge);
void find_lost_blocks(struct judge *judge);
void find_growing_pools(struct judge *judge);
void find_fragmented_pools(struct judge *judge);
void find_other_causes(struct judge *judge);
void find_unobserved_growth(struct judge *judge);

/* Whether the findings so far account for the growth of resident memory. */
bool leaks_explain_growth(const struct judge *judge);

/* Marks the findings that are suppressed, after splitting those that are so only in part. */
void apply_suppressions(struct judge *judge, struct suppressions *suppressions);

/* For the large growth that no finding accounts for. */
void find_accumulations(struct judge *judge, struct report *report);

/* Gives each leak and accumulation that grows its keepers, or the reason why it has none, and each
 * finding the cause that its keepers or its stacks show. */
void add_keepers(const struct judge *judge);

/* Turns those whose keepers have a bound into accumulations for that reason. */
void find_bounded_keepers(const struct judge *judge);

/* The heap sites of the line that grew most steadily, however little; with `through`, only of stacks that
 * pass through that module. NULL if there is none. The caller frees the array. */
GPtrArray *find_steadiest_line(struct judge *judge, const struct module *through);

/* Those that no finding has yet, start-up and teardown aside. The caller frees the array. */
GPtrArray *unblamed_sites(const struct judge *judge, enum mleak_resource resource);

/* On the axis of work: the sum of these sites' curves, or of all of the resource's, start-up aside. */
void sum_curves(const struct judge *judge, GPtrArray *sites, struct curves *sum);
void total_curves(const struct judge *judge, enum mleak_resource resource, struct curves *total);

/* The most that it held for a whole epoch, or at the end; and the site for which that is most. */
double most_held_by(const struct site *site, bool by_count);
const struct site *largest_site(GPtrArray *sites, bool by_count);

struct finding *add_finding(struct judge *judge, enum finding_kind kind, enum mleak_resource resource);

/* The user's Python line if there is one, then any Python line, then the user's native line, then any. */
const struct location *choose_culprit(GPtrArray *stack);

/* Makes it the trace's culprit, with its source. */
void point_trace_at(struct symbols *symbols, const struct image *image, const struct location *culprit,
                    struct trace *trace);

const struct location *locate_loop(struct symbols *symbols, const struct loop *loop);

void trace_stack(struct symbols *symbols, const struct image *image, const struct stack *stack,
                 struct trace *trace);

/* Gives the finding the stack and names of the heaviest of the sites, and marks them all as blamed. */
void blame(struct judge *judge, struct finding *finding, GPtrArray *sites,
           double (*weigh)(const struct site *, const void *), const void *context);

#endif
