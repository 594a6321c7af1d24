#include "reports/analysis/holdings.h"

#include "reports/analysis/groups.h"

enum { HOLDERS_SHOWN = 3 };

static int compare_holdings(gconstpointer first, gconstpointer second)
{
    const struct holding *one = *(struct holding *const *)first, *other = *(struct holding *const *)second;
    if (one->bytes != other->bytes)
        return one->bytes < other->bytes ? 1 : -1;
    return (one->count < other->count) - (one->count > other->count);
}

struct holding *add_holding(GPtrArray *holdings, struct holding holding)
{
    struct holding *added = g_new(struct holding, 1);
    *added = holding;
    added->stack = g_ptr_array_new();
    g_ptr_array_add(holdings, added);
    return added;
}

void keep_largest(GPtrArray *holdings, guint count)
{
    g_ptr_array_sort(holdings, compare_holdings);
    g_ptr_array_set_size(holdings, (int)MIN(holdings->len, count));
}

static void add_holders_of(enum mleak_resource resource, struct judge *judge, struct report *report)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    double total = 0;
    FOR_EACH (struct site, site, judge->image->sites) {
        /* Naming a native thread's line would mean reading a framework's symbols for a job that is clean. */
        bool cheap = !judge->image->python_version || site->requester || key_python_line(NULL, site);
        const struct finding *finding = g_hash_table_lookup(judge->blamed, site);
        if (site->resource == resource && site->held.bytes && cheap &&
            (!finding || finding->kind == KIND_ACCUMULATION)) {
            g_ptr_array_add(sites, site);
            total += (double)site->held.bytes;
        }
    }
    if (total <= judge->floor_bytes)
        return;
    g_autoptr(GPtrArray) lines = group_sites(sites, key_shown_line, judge->symbols);
    FOR_EACH (GPtrArray, line, lines) {
        struct holding sum = {.resource = resource, .process = judge->image->process};
        FOR_EACH (struct site, site, line) {
            sum.bytes += (double)site->held.bytes;
            sum.count += (double)site->held.count;
        }
        if (sum.bytes > judge->floor_bytes)
            symbols_add_frame(judge->symbols, key_shown_line(judge->symbols, line->pdata[0]),
                              add_holding(report->holders, sum)->stack);
    }
    keep_largest(report->holders, HOLDERS_SHOWN);
}

void add_holders(struct judge *judge, struct report *report)
{
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        if (resources[resource].judged_by == MLEAK_BY_BYTES)
            add_holders_of(resource, judge, report);
}

void list_unreleased(struct symbols *symbols, struct report *report)
{
    report->unreleased = g_ptr_array_new_with_free_func((GDestroyNotify)holding_free);
    FOR_EACH (struct image, image, report->run->images) {
        bool replaced = image != image->process->image || image->process->untraced_exec;
        FOR_EACH (struct site, site, image->sites) {
            /* An exec gives back all but shared memory. The descriptors that it keeps are the new program's.
             */
            if ((replaced && site->resource != MLEAK_SHM) || (!site->live.count && !site->reserved))
                continue;
            struct holding held = {site->resource,
                                   image->process,
                                   (double)site->live.bytes,
                                   (double)site->live.count,
                                   (double)site->reserved,
                                   NULL,
                                   site->pool};
            symbols_add_stack(symbols, site->stack, add_holding(report->unreleased, held)->stack);
        }
    }
    g_ptr_array_sort(report->unreleased, compare_holdings);
}
