/* Applies suppressions stack by stack, so that one known leak cannot hide another on the same line. */
#include "reports/analysis/judge.h"

static const struct suppression *match_site(struct judge *judge, struct suppressions *suppressions,
                                            const struct site *site)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    symbols_add_stack(judge->symbols, site->stack, stack);
    return suppressions_match(suppressions, &(struct trace){stack, .culprit = choose_culprit(stack)});
}

static bool is_sum_of_its_sites(const struct finding *finding)
{
    return finding->kind == KIND_LEAK && !finding->private_pool;
}

/* The leaks that have both stacks that are suppressed, which go into `matched`, and stacks that are not. */
static GHashTable *find_mixed(struct judge *judge, struct suppressions *suppressions, GHashTable *matched)
{
    GHashTable *mixed = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)finding_free, NULL);
    g_autoptr(GHashTable) first_seen = g_hash_table_new(NULL, NULL); /* finding -> 1 + whether it matched */
    FOR_EACH (struct site, site, judge->image->sites) {
        struct finding *finding = g_hash_table_lookup(judge->blamed, site);
        if (!finding || !is_sum_of_its_sites(finding))
            continue;
        bool matches = match_site(judge, suppressions, site) != NULL;
        if (matches)
            g_hash_table_add(matched, site);
        int seen = GPOINTER_TO_INT(g_hash_table_lookup(first_seen, finding));
        if (!seen)
            g_hash_table_insert(first_seen, finding, GINT_TO_POINTER(1 + matches));
        else if (seen != 1 + matches && !g_hash_table_contains(mixed, finding))
            g_hash_table_add(mixed, finding);
    }
    return mixed;
}

/* Judges these sites as if all the others were accounted for. */
static void judge_alone(struct judge *judge, GHashTable *sites)
{
    struct finding others = {0};
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct site, site, judge->image->sites)
        if (!g_hash_table_contains(sites, site))
            g_hash_table_insert(blamed, site, &others);
    struct judge part = *judge;
    part.blamed = blamed;
    find_growing_sites(&part);
    find_lost_blocks(&part);
    FOR_EACH (struct site, site, judge->image->sites) {
        struct finding *finding = g_hash_table_lookup(blamed, site);
        if (finding && finding != &others)
            g_hash_table_insert(judge->blamed, site, finding);
    }
}

static void split_mixed(struct judge *judge, GHashTable *mixed, GHashTable *matched)
{
    g_autoptr(GHashTable) suppressed = g_hash_table_new(NULL, NULL), rest = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct site, site, judge->image->sites) {
        if (g_hash_table_contains(mixed, g_hash_table_lookup(judge->blamed, site))) {
            g_hash_table_add(g_hash_table_contains(matched, site) ? suppressed : rest, site);
            g_hash_table_remove(judge->blamed, site);
        }
    }
    for (guint i = judge->findings->len; i--;)
        if (g_hash_table_contains(mixed, judge->findings->pdata[i]))
            g_ptr_array_remove_index_fast(judge->findings, i);
    judge_alone(judge, suppressed);
    judge_alone(judge, rest);
}

void apply_suppressions(struct judge *judge, struct suppressions *suppressions)
{
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mixed = find_mixed(judge, suppressions, matched);
    if (g_hash_table_size(mixed))
        split_mixed(judge, mixed, matched);
    FOR_EACH (struct finding, finding, judge->findings)
        if ((finding->suppression = suppressions_match(suppressions, &finding->trace)))
            finding->excuse = EXCUSE_SUPPRESSION;
}
