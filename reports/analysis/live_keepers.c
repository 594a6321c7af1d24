#include "reports/analysis/live_keepers.h"

#include "reports/symbols/live_sources.h"

#include <math.h>

/* Beyond this, the name is too common to tell anything. */
enum { MOST_LIKELY_LINES = 4 };

struct keeper *keeper_of_suspect(struct inspection *inspection, const struct suspect *suspect)
{
    const struct heap_keeper *found = suspect->keeper;
    struct seen_keeper *seen = arena_allocate(&inspection->arena, sizeof *seen);
    *seen = (struct seen_keeper){
        .type = inspection_string(inspection, found->type),
        .items = found->items,
        .bound = found->bound,
        .path = arena_allocate(&inspection->arena, found->path->len * sizeof *seen->path),
        .length = found->path->len,
        .named = found->named,
        .holds = {arena_allocate(&inspection->arena, sizeof(struct portion)), 1},
        .unshown = llround(found->unshown)};
    for (guint i = 0; i < found->holds->len; i++) /* which `unshown` is a part of */
        seen->holds.items->amount += g_array_index(found->holds, struct heap_share, i).amount;
    for (guint i = 0; i < found->path->len; i++) {
        const struct heap_step *step = &g_array_index(found->path, struct heap_step, i);
        seen->path[i] = (struct path_step){step->via,
                                           inspection_string(inspection, step->name),
                                           inspection_string(inspection, step->scope),
                                           inspection_string(inspection, step->type),
                                           step->name_is_number,
                                           step->repeats > 1 ? (int64_t)step->repeats : 0};
    }
    return keeper_new(seen);
}

static bool has_line(const GPtrArray *lines, const char *file, unsigned number)
{
    FOR_EACH (const struct python_line, line, lines)
        if (line->location.line == number && strcmp(line->location.file, file) == 0)
            return true;
    return false;
}

static void add_lines(struct inspection *inspection, struct live_finding *live, struct names *sources,
                      const char *file, const struct path_step *step, bool *has_any)
{
    const struct source_file *source = read_live_source(sources, g_array_index(live->pids, int, 0), file);
    g_autoptr(GArray) numbers = lines_that_add_to(source, step->name, step->via == MLEAK_VIA_ATTRIBUTE);
    *has_any |= numbers->len > 0;
    for (guint i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        if (has_line(live->likely_lines, file, number))
            continue;
        struct python_line *line = arena_allocate(&inspection->arena, sizeof *line);
        python_line_set(line, inspection_string(inspection, file), number, NULL, true);
        line->source = inspection_string(inspection, source_line(source, number));
        g_ptr_array_add(live->likely_lines, line);
    }
}

static bool is_identifier(const struct path_step *step)
{
    return step->name && step->via != MLEAK_VIA_KEY && step->via != MLEAK_VIA_INDEX &&
           step->via != MLEAK_VIA_STATIC && strcmp(step->name, "self") != 0;
}

void find_likely_lines(struct inspection *inspection, struct live_finding *live, struct names *sources,
                       const GPtrArray *files)
{
    FOR_EACH (const struct keeper, keeper, live->finding->keepers) {
        const struct seen_keeper *seen = keeper->seen;
        guint before = live->likely_lines->len;
        bool has_any = false;
        /* A library's list is added to through its owner, as `metric.preds` is by `metric.update(...)`. */
        for (const struct path_step *step = seen->path + seen->named; !has_any && step-- > name_root(seen);)
            for (guint i = 0; is_identifier(step) && i < files->len; i++)
                add_lines(inspection, live, sources, files->pdata[i], step, &has_any);
        if (live->likely_lines->len > before + MOST_LIKELY_LINES)
            g_ptr_array_set_size(live->likely_lines, (gint)before);
    }
}
