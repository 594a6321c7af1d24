/* Finds the groups of sites whose blocks nothing pointed to. */
#include "reports/analysis/groups.h"
#include "reports/analysis/judge.h"

/* C programmers expect one lost block to count. Another thread may have had its only pointer in a register.
 */
static bool one_block_counts(const struct judge *judge, const struct site *site)
{
    const struct image *image = judge->image;
    bool may_be_in_register = image->threads_ran_in_search && site->off_main;
    return image->is_root && !image->python_version && image->role != ROLE_LAUNCHER && !may_be_in_register;
}

static double weigh_lost(const struct site *site, G_GNUC_UNUSED const void *context)
{
    return (double)site->lost_bytes;
}

static void judge_group(struct judge *judge, GPtrArray *sites)
{
    double bytes = 0, count = 0, samples = 0;
    bool strict = false;
    FOR_EACH (struct site, site, sites) {
        bytes += (double)site->lost_bytes;
        count += (double)site->lost_count;
        samples += site->lost_samples;
        strict |= one_block_counts(judge, site);
    }
    if (!strict && (bytes <= judge->floor_bytes || (samples < count && samples < FEWEST_LOST_SAMPLES)))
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
            growing->lost_bytes += (double)site->lost_bytes;
            growing->lost_count += (double)site->lost_count;
        } else if (site->lost_count && !site->is_overflow) {
            g_ptr_array_add(sites, site);
        }
    }
    g_autoptr(GPtrArray) groups = group_sites(sites, key_line_or_site, judge->symbols);
    FOR_EACH (GPtrArray, group, groups)
        judge_group(judge, group);
}
