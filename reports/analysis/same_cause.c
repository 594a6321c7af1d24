#include "reports/analysis/same_cause.h"

#include "reports/analysis/patterns.h"

/* NULL unless stacks can show the cause. */
static const struct frame_pattern *places_of(enum cause cause)
{
    const struct mechanism *row = mechanisms;
    while (row->cause && !(row->cause == cause && row->allocated_in))
        row++;
    return row->allocated_in;
}

/* The user's line that calls the library. It is sought from the outside in, as what is compiled is the user's
 * code too. */
static const struct location *call_of(const struct frame_pattern *places, const struct finding *finding)
{
    const struct location *call = NULL;
    for (guint i = finding->trace.stack->len; i--;) {
        const struct location *location = finding->trace.stack->pdata[i];
        if (location->frame->python && stack_enters(places, &(struct stack){.frame = location->frame}))
            break;
        call = location->kind == CODE_USERS && location->frame->python ? location : call;
    }
    return call;
}

static void add_sign(GPtrArray *signs, enum cause cause, const struct location *line)
{
    g_ptr_array_add(signs, g_strdup_printf("cause %d %s:%u", cause, line && line->file ? line->file : "",
                                           line ? line->line : 0));
}

GPtrArray *signs_of_cause(GPtrArray *findings, guint index)
{
    const struct finding *finding = findings->pdata[index];
    const struct frame_pattern *places = places_of(finding->cause);
    GPtrArray *signs = g_ptr_array_new_with_free_func(g_free);
    if (!places)
        return signs;
    const struct location *call = call_of(places, finding);
    if (call)
        add_sign(signs, finding->cause, main_trace(finding)->culprit);
    /* What grows on the library's own threads goes with the worst that has a call. */
    FOR_EACH (const struct finding, other, findings)
        call = call || other->cause != finding->cause ? call : call_of(places, other);
    add_sign(signs, finding->cause, call);
    return signs;
}
