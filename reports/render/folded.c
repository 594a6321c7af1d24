/* Folded stacks, which flame graph tools read: "outermost;...;innermost AMOUNT" on each line. */
#include "reports/render/render.h"
#include "reports/render/sentences.h"

#include <math.h>

/* flamegraph.pl takes a number at the end of a stack for a second amount. */
static char *label_of(const struct location *location)
{
    char *label = g_strdelimit(SENTENCE(put_location, location), ";", ':'), *space = strrchr(label, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    return label;
}

void render_folded(const struct report *report, const struct render_settings *settings, GString *out)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    FOR_EACH (const struct call, call, report->calls) {
        const struct resource *resource = &resources[call->resource];
        bool wanted =
            settings->resource ? resource == settings->resource : resource->judged_by & MLEAK_BY_BYTES;
        if (!wanted || call->own[settings->measure] < 1)
            continue;
        for (const struct call *at = call; at->location; at = at->caller) {
            char *label = g_hash_table_lookup(labels, at->location);
            if (!label)
                g_hash_table_insert(labels, (void *)at->location, label = label_of(at->location));
            g_ptr_array_add(path, label);
        }
        g_string_append(out, resource->title);
        for (guint i = path->len; i--;)
            g_string_append(g_string_append_c(out, ';'), path->pdata[i]);
        g_ptr_array_set_size(path, 0);
        g_string_append_printf(out, " %.0f\n", round(call->own[settings->measure]));
    }
}
