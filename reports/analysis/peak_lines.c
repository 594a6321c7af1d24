#include "reports/analysis/peak_lines.h"

#include "reports/analysis/groups.h"

#include <math.h>

enum { MOST_LINES = 5, MOST_HOLDERS = 16 };
#define MINOR_SHARE 0.05 /* of what all lines added */

struct candidate {
    struct peak_line line;
    const struct frame *frame;
    const struct site *heaviest;
};

static double bytes_at(const struct moment_held *held, const struct site *site)
{
    return held->bytes_of(site) + (site == held->filling ? held->filled : 0);
}

static bool has_python_line(const struct site *site)
{
    return site->requester || key_python_line(NULL, site);
}

/* Naming a native thread's line means reading a framework's symbols, which a little memory does not earn. */
static GPtrArray *sites_to_name(const struct judge *judge, const struct moment_held *held,
                                const struct peak *peak)
{
    double native = 0;
    FOR_EACH (const struct site, site, judge->image->sites)
        if (mleak_place_of(site->resource) == peak->place && !has_python_line(site))
            native += bytes_at(held, site);
    bool with_native =
        native > fmax(judge->floor_bytes, judge->image->python_version ? MINOR_SHARE * peak->bytes : 0);
    GPtrArray *sites = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (mleak_place_of(site->resource) == peak->place && (with_native || has_python_line(site)))
            g_ptr_array_add(sites, site);
    return sites;
}

static bool is_reported_growth(const struct judge *judge, const struct site *site)
{
    const struct finding *finding = g_hash_table_lookup(judge->blamed, site);
    return finding &&
           (finding->kind == KIND_LEAK || finding->private_pool || finding->reason == REASON_BOUNDED);
}

static struct candidate weigh_line(const struct judge *judge, const struct routine *routine,
                                   const struct moment_held *held, GPtrArray *sites)
{
    struct candidate candidate = {.heaviest = sites->pdata[0]};
    double lasting = 0;
    FOR_EACH (const struct site, site, sites) {
        candidate.line.bytes += bytes_at(held, site);
        if (bytes_at(held, site) > bytes_at(held, candidate.heaviest))
            candidate.heaviest = site;
        if ((site->is_startup && !site->was_filled) || (held->has_passed && !is_leaking(judge, site)))
            lasting += fmin(bytes_at(held, site), (double)site->held.bytes);
    }
    /* What an import keeps is usual however late it comes, and so is what outlasts the peak. */
    if (candidate.line.bytes > judge->floor_bytes)
        candidate.line.usual = fmax(usually_held_by(judge, routine, sites), lasting);
    candidate.frame = key_shown_line(judge->symbols, candidate.heaviest);
    candidate.line.is_startup = candidate.heaviest->is_startup;
    candidate.line.leaks = is_leaking(judge, candidate.heaviest);
    return candidate;
}

static int by_excess(gconstpointer first, gconstpointer second)
{
    double one = excess_of(&((const struct candidate *)first)->line),
           other = excess_of(&((const struct candidate *)second)->line);
    return compare_numbers(&other, &one);
}

static int by_bytes(gconstpointer first, gconstpointer second)
{
    return compare_numbers(&((const struct candidate *)second)->line.bytes,
                           &((const struct candidate *)first)->line.bytes);
}

static GArray *list_candidates(const struct judge *judge, const struct routine *routine,
                               const struct moment_held *held, const struct peak *peak)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    g_autoptr(GPtrArray) sites = sites_to_name(judge, held, peak);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_shown_line, judge->symbols);
    FOR_EACH (GPtrArray, line, lines) {
        struct candidate candidate = weigh_line(judge, routine, held, line);
        if (candidate.line.bytes > judge->floor_bytes)
            g_array_append_val(candidates, candidate);
    }
    return candidates;
}

static bool has_frame(const struct stack *stack, const struct frame *frame)
{
    while (stack && stack->frame != frame)
        stack = stack->caller;
    return stack != NULL;
}

static void trace_frame(const struct judge *judge, const struct frame *frame, struct trace *trace)
{
    symbols_add_frame(judge->symbols, frame, trace->stack);
    point_trace_at(judge->symbols, judge->image, choose_culprit(trace->stack), trace);
}

/* A Python line gets Python frames alone, so that a clean job's report reads no symbols. */
static void trace_line(const struct judge *judge, const struct candidate *candidate, struct trace *trace)
{
    const struct site *site = candidate->heaviest;
    if (!candidate->frame->python) {
        trace_stack(judge->symbols, judge->image, site->stack, trace);
        return;
    }
    for (const struct stack *at = has_frame(site->stack, candidate->frame) ? site->stack : site->requester;
         at; at = at->caller)
        if (at->frame->python)
            symbols_add_frame(judge->symbols, at->frame, trace->stack);
    point_trace_at(judge->symbols, judge->image, choose_culprit(trace->stack), trace);
}

/* One call, such as a trainer's, may be the whole job. */
static const struct location *library_loop_of(const struct judge *judge, const struct site *site)
{
    for (const struct loop *loop = site->loop; loop && !is_users_loop(loop); loop = loop->outer)
        if (loop_goes_round(loop))
            return locate_loop(judge->symbols, loop);
    return NULL;
}

/* A pool's mapping belongs to whichever line first needed it, and outlives those that fill it. */
static const struct module *pool_behind(const struct judge *judge, const struct moment_held *held,
                                        const struct candidate *candidate)
{
    const struct site *site = candidate->heaviest;
    bool is_latest = held->latest && key_shown_line(judge->symbols, held->latest) == candidate->frame;
    const struct module *owner = site->stack ? site->stack->frame->module : NULL;
    return site->was_filled && site->reserved && judge->image->python_version && !is_latest && owner &&
                   !owner->is_interpreter
               ? owner
               : NULL;
}

static const struct location *locate_latest(const struct judge *judge, const struct moment_held *held)
{
    const struct frame *frame = held->latest ? key_shown_line(judge->symbols, held->latest) : NULL;
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    if (frame && (frame->python || !judge->image->python_version))
        symbols_add_frame(judge->symbols, frame, locations);
    return choose_culprit(locations);
}

static bool has_growing_total(const struct judge *judge, const struct peak *peak)
{
    FOR_EACH (const struct finding, finding, judge->findings)
        if ((!is_of_blocks(finding) || finding->private_pool) &&
            mleak_place_of(finding->resource) == peak->place)
            return true;
    return false;
}

double find_peak_lines(const struct judge *judge, const struct routine *routine,
                       const struct moment_held *held, double rise, struct peak *peak)
{
    g_autoptr(GArray) list = list_candidates(judge, routine, held, peak);
    const struct candidate *candidates = (const struct candidate *)list->data;
    double added = 0, reported = 0;
    for (guint i = 0; i < list->len; i++) {
        double excess = fmax(excess_of(&candidates[i].line), 0);
        added += excess;
        reported += is_reported_growth(judge, candidates[i].heaviest) ? excess : 0;
    }
    g_array_sort(list, by_excess);
    bool has_pool = false;
    double least = fmax(judge->floor_bytes, MINOR_SHARE * fmin(added, peak->bytes));
    for (guint i = 0; i < MIN(list->len, MOST_LINES) && excess_of(&candidates[i].line) > least; i++) {
        struct peak_line *line = add_peak_line(peak->lines, candidates[i].line);
        trace_line(judge, &candidates[i], &line->trace);
        line->through = library_loop_of(judge, candidates[i].heaviest);
        line->mapped_by = pool_behind(judge, held, &candidates[i]);
        has_pool |= line->mapped_by != NULL;
    }
    g_array_sort(list, by_bytes);
    for (guint i = 0; i < MIN(list->len, MOST_HOLDERS); i++)
        trace_frame(judge, candidates[i].frame, &add_peak_line(peak->holders, candidates[i].line)->trace);
    if (rise - added > fmax(rise / 2, FLOORS_FOR_A_TOTAL * judge->floor_bytes))
        peak->unexplained = rise - added;
    peak->is_overdrawn = added > peak->bytes;
    peak->near = has_pool || peak->unexplained ? locate_latest(judge, held) : NULL;
    /* Whatever no line accounts for is then the allocator's waste around a leak, or a finding of its own. */
    return reported || has_growing_total(judge, peak) ? fmin(rise, added - reported) : rise;
}
