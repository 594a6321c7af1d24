/* What the parts of the analysis share while they judge one image. */
#ifndef MLEAK_ANALYSIS_JUDGE_H
#define MLEAK_ANALYSIS_JUDGE_H

#include "reports/analysis/axis.h"
#include "reports/gate/suppressions.h"
#include "reports/symbols/symbols.h"

/* Totals and pools drift for many innocent reasons, so they must grow by this many floors. */
enum { FLOORS_FOR_A_TOTAL = 16 };

struct judge {
    const struct image *image;
    struct symbols *symbols;
    struct axis axis;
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

/* The test for growth in a total, as against a site. */
struct growth_test test_for_total(const struct judge *judge);

/* Marks the findings that are suppressed, after splitting those that are so only in part. */
void apply_suppressions(struct judge *judge, struct suppressions *suppressions);

/* Gives each leak that grows its keepers, or the reason why it has none. */
void add_keepers(const struct judge *judge);

/* The heap sites of the line that grew most steadily, however little; with `through`, only of stacks that
 * pass through that module. NULL if there is none. The caller frees the array. */
GPtrArray *find_steadiest_line(struct judge *judge, const struct module *through);

/* The sum of the curves of the resource's sites, start-up aside. */
void total_curves(const struct judge *judge, enum mleak_resource resource, struct curves *total);

struct finding *add_finding(struct judge *judge, enum finding_kind kind, enum mleak_resource resource);

/* The user's Python line if there is one, then any Python line, then the user's native line, then any. */
const struct location *choose_culprit(GPtrArray *stack);

/* Makes it the trace's culprit, with its source. */
void point_trace_at(struct symbols *symbols, const struct image *image, const struct location *culprit,
                    struct trace *trace);

void trace_stack(struct symbols *symbols, const struct image *image, const struct stack *stack,
                 struct trace *trace);

/* Gives the finding the stack and names of the heaviest of the sites, and marks them all as blamed. */
void blame(struct judge *judge, struct finding *finding, GPtrArray *sites,
           double (*weigh)(const struct site *, const void *), const void *context);

#endif
