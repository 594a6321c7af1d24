/* Turns a group of sites into the stack, the line and the names that a finding shows. */
#include "reports/analysis/judge.h"

struct finding *add_finding(struct judge *judge, enum finding_kind kind, enum mleak_resource resource)
{
    struct finding *finding = finding_new(kind, resource, judge->image->process);
    g_ptr_array_add(judge->findings, finding);
    return finding;
}

static int rank_of(const struct location *location)
{
    enum { PLUMBING, NATIVE, USERS_NATIVE, PYTHON };
    if (location->kind == CODE_PLUMBING)
        return PLUMBING;
    if (location->frame->python)
        return PYTHON + (int)location->frame->owner;
    return location->kind == CODE_USERS ? USERS_NATIVE : NATIVE;
}

const struct location *choose_culprit(GPtrArray *stack)
{
    const struct location *best = NULL;
    FOR_EACH (const struct location, location, stack)
        if (!best || rank_of(location) > rank_of(best))
            best = location;
    return best;
}

/* A started package and a function from cloudpickle once counted as libraries. */
static const struct location *former_culprit(GPtrArray *stack)
{
    const struct location *innermost = NULL;
    FOR_EACH (const struct location, location, stack) {
        if (location->frame->owner == OWNER_USER && !location->frame->sent_as)
            return NULL;
        if (!innermost && location->frame->python && location->kind != CODE_PLUMBING)
            innermost = location;
    }
    return innermost;
}

void point_trace_at(struct symbols *symbols, const struct image *image, const struct location *culprit,
                    struct trace *trace)
{
    *trace = (struct trace){.stack = trace->stack, .culprit = culprit};
    const struct source_file *file = culprit ? symbols_source(symbols, culprit->path) : NULL;
    /* A file that was edited since the process started may have another line there by now. */
    if (!file || file->modified_ns > image->started_ns)
        return;
    const char *line = g_hash_table_lookup(file->lines, GUINT_TO_POINTER(culprit->line));
    if (line && *line) {
        trace->source = line + strspn(line, " \t");
        trace->file = file;
    }
}

const struct location *locate_loop(struct symbols *symbols, const struct loop *loop)
{
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    symbols_add_frame(symbols, loop->stack->frame, locations);
    return locations->pdata[0];
}

void trace_stack(struct symbols *symbols, const struct image *image, const struct stack *stack,
                 struct trace *trace)
{
    symbols_add_stack(symbols, stack, trace->stack);
    struct trace former = {0};
    point_trace_at(symbols, image, former_culprit(trace->stack), &former);
    point_trace_at(symbols, image, choose_culprit(trace->stack), trace);
    trace->former = former.culprit;
    trace->former_source = former.source;
}

static void describe_names(struct finding *finding, const struct handle_names *names)
{
    for (unsigned i = 0; i < names->example_count; i++)
        if (!g_ptr_array_find_with_equal_func(finding->examples, names->examples[i], g_str_equal, NULL))
            g_ptr_array_add(finding->examples, g_strdup(names->examples[i]));
    if (!finding->examples->len)
        return;
    const char *first = finding->examples->pdata[0];
    size_t length = strlen(first), prefix = MIN(names->common_prefix, length);
    if (prefix == length && names->common_suffix >= length) {
        finding->pattern = g_strdup(first);
        return;
    }
    /* Digits that the names happen to share belong to the number that varies. */
    size_t suffix = MIN(names->common_suffix, length - prefix);
    while (prefix && g_ascii_isdigit(first[prefix - 1]))
        prefix--;
    while (suffix && g_ascii_isdigit(first[length - suffix]))
        suffix--;
    finding->pattern = g_strdup_printf("%.*s*%s", (int)prefix, first, first + length - suffix);
}

/* The line that more than half of the weight was allocated for, or NULL. */
static const struct stack *
main_requester(GPtrArray *sites, double (*weigh)(const struct site *, const void *), const void *context)
{
    const struct stack *leader = NULL;
    double lead = 0;
    FOR_EACH (struct site, site, sites) {
        double weight = MAX(weigh(site, context), 0);
        lead += site->requester == leader ? weight : -weight;
        if (lead < 0)
            leader = site->requester, lead = -lead;
    }
    lead = 0;
    FOR_EACH (struct site, site, sites)
        lead += MAX(weigh(site, context), 0) * (site->requester == leader ? 1 : -1);
    return lead > 0 ? leader : NULL;
}

void blame(struct judge *judge, struct finding *finding, GPtrArray *sites,
           double (*weigh)(const struct site *, const void *), const void *context)
{
    const struct site *heaviest = sites->pdata[0];
    double most = weigh(heaviest, context);
    FOR_EACH (struct site, site, sites) {
        double weight = weigh(site, context);
        if (weight > most)
            heaviest = site, most = weight;
        finding->stack_count += weight > 0;
        g_hash_table_insert(judge->blamed, site, finding);
    }
    trace_stack(judge->symbols, judge->image, heaviest->stack, &finding->trace);
    if (heaviest->requester)
        trace_stack(judge->symbols, judge->image, main_requester(sites, weigh, context), &finding->request);
    finding->off_main = heaviest->off_main;
    finding->pool = heaviest->pool;
    if (heaviest->names)
        describe_names(finding, heaviest->names);
}
