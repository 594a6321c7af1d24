/* Finds the groups of sites whose blocks nothing pointed to. */
#include "reports/analysis/groups.h"
#include "reports/analysis/judge.h"

enum { FEWEST_SAMPLES = 8 };

/* C programmers expect one lost block to count. Another thread may have had its only pointer in a register.
 */
static bool one_block_counts(const struct judge *judge, const struct site *site)
{
    const struct mleak_header *header = judge->image->header;
    bool may_be_in_register =
        header->flags & MLEAK_IMAGE_THREADS_RAN && site->record->flags & MLEAK_SITE_OFF_MAIN;
    return header->flags & MLEAK_IMAGE_ROOT && !header->python_version &&
           judge->image->role != ROLE_LAUNCHER && !may_be_in_register;
}

static double weigh_lost(const struct site *site, G_GNUC_UNUSED const void *context)
{
    return (double)site->record->lost_bytes;
}

static void judge_group(struct judge *judge, GPtrArray *sites)
{
    double bytes = 0, count = 0, samples = 0;
    bool strict = false;
    FOR_EACH (struct site, site, sites) {
        bytes += (double)site->record->lost_bytes;
        count += (double)site->record->lost_count;
        samples += site->record->lost_samples;
        strict |= one_block_counts(judge, site);
    }
    if (!strict && (bytes <= judge->floor_bytes || (samples < count && samples < FEWEST_SAMPLES)))
        return;
    struct finding *finding = add_finding(judge, KIND_LEAK, MLEAK_HEAP);
    finding->bytes = finding->lost_bytes = bytes;
    finding->count = finding->lost_count = count;
    finding->estimated = samples < count;
    blame(judge, finding, sites, weigh_lost, NULL);
}

static const void *key_line_or_site(struct symbols *symbols, const struct site *site)
{
    const void *line = key_line(symbols, site);
    return line ? line : site;
}

void find_lost_blocks(struct judge *judge)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites) {
        struct finding *growing = g_hash_table_lookup(judge->blamed, site);
        if (growing) {
            growing->lost_bytes += (double)site->record->lost_bytes;
            growing->lost_count += (double)site->record->lost_count;
        } else if (site->record->lost_count && !(site->record->flags & MLEAK_SITE_OVERFLOW)) {
            g_ptr_array_add(sites, site);
        }
    }
    g_autoptr(GPtrArray) groups = group_sites(sites, key_line_or_site, judge->symbols);
    FOR_EACH (GPtrArray, group, groups)
        judge_group(judge, group);
}
