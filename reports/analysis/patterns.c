#include "reports/analysis/patterns.h"

bool fits_pattern(const char *pattern, const char *text)
{
    if (!pattern || !text)
        return !pattern;
    g_auto(GStrv) globs = g_strsplit(pattern, "|", 0);
    for (char **glob = globs; *glob; glob++)
        if (g_pattern_match_simple(*glob, text))
            return true;
    return false;
}

bool step_fits(const struct step_pattern *pattern, const struct path_step *step)
{
    return (!pattern->is_pointer || step->via == MLEAK_VIA_POINTER) &&
           (!pattern->is_local || step->via == MLEAK_VIA_LOCAL) && fits_pattern(pattern->name, step->name) &&
           fits_pattern(pattern->type, step->type);
}

struct frame_search frame_search_new(struct symbols *symbols, const struct frame_pattern *patterns)
{
    return (struct frame_search){symbols, patterns, g_hash_table_new(NULL, NULL)};
}

void frame_search_clear(struct frame_search *search)
{
    g_hash_table_unref(search->answers);
}

static bool is_in_place(const struct frame_pattern *pattern, const struct frame *frame)
{
    const char *place = frame->python ? frame->file : frame->module ? frame->module->name : NULL;
    return frame->python != pattern->is_native && place && strstr(place, pattern->place);
}

static bool function_fits(struct symbols *symbols, const char *pattern, const struct frame *frame)
{
    if (frame->python)
        return fits_pattern(pattern, frame->function);
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    symbols_add_frame(symbols, frame, locations);
    FOR_EACH (const struct location, location, locations)
        if (fits_pattern(pattern, location->function))
            return true;
    return false;
}

static bool frame_fits(struct frame_search *search, const struct frame *frame)
{
    void *known;
    if (g_hash_table_lookup_extended(search->answers, frame, NULL, &known))
        return known;
    bool fits = false;
    for (const struct frame_pattern *pattern = search->patterns; pattern->place && !fits; pattern++)
        fits = is_in_place(pattern, frame) && function_fits(search->symbols, pattern->function, frame);
    g_hash_table_insert(search->answers, (void *)frame, GINT_TO_POINTER(fits));
    return fits;
}

bool stack_fits(struct frame_search *search, const struct stack *stack)
{
    while (stack && !frame_fits(search, stack->frame))
        stack = stack->caller;
    return stack;
}

bool stack_enters(const struct frame_pattern *patterns, const struct stack *stack)
{
    for (; stack; stack = stack->caller)
        for (const struct frame_pattern *pattern = patterns; pattern->place; pattern++)
            if (is_in_place(pattern, stack->frame))
                return true;
    return false;
}
