/* Growth whose keepers will stop taking items is no leak. */
#include "reports/analysis/judge.h"

#include <math.h>

static bool fits(const struct judge *judge, const struct finding *finding, double amount)
{
    if (resources[finding->resource].judged_by == MLEAK_BY_COUNT)
        return !finding->limit || amount <= finding->limit;
    double capacity = finding->pool && finding->pool->capacity ? (double)finding->pool->capacity
                                                               : (double)judge->image->memory_limit;
    return amount <= capacity;
}

void find_bounded_keepers(const struct judge *judge)
{
    FOR_EACH (struct finding, finding, judge->findings) {
        bool by_count = resources[finding->resource].judged_by == MLEAK_BY_COUNT;
        double held = by_count ? finding->count : finding->bytes, share = 0, when_full = 0;
        FOR_EACH (const struct keeper, keeper, finding->keepers) {
            share += keeper->when_full ? keeper->share : 0;
            when_full += keeper->when_full;
        }
        /* What is kept elsewhere too outlives its place in the bounded one. */
        FOR_EACH (const struct keeper, keeper, finding->keepers)
            share = !keeper->when_full && keeper->share > 1 - NEARLY_ALL ? 0 : share;
        if (share < NEARLY_ALL || when_full < NEARLY_ALL * held || !fits(judge, finding, when_full) ||
            finding->lost_bytes > finding->bytes / 2)
            continue;
        finding->kind = KIND_ACCUMULATION;
        finding->reason = REASON_BOUNDED;
        finding->full_bytes = by_count ? 0 : fmax(when_full, held);
    }
}
