#include "reports/model/peak.h"

static void peak_line_free(struct peak_line *line)
{
    g_ptr_array_unref(line->trace.stack);
    g_free(line);
}

struct peak *peak_new(const struct image *image, enum mleak_place place)
{
    struct peak *peak = g_new(struct peak, 1);
    *peak =
        (struct peak){image, place, .lines = g_ptr_array_new_with_free_func((GDestroyNotify)peak_line_free),
                      .holders = g_ptr_array_new_with_free_func((GDestroyNotify)peak_line_free)};
    return peak;
}

void peak_free(struct peak *peak)
{
    g_ptr_array_unref(peak->lines);
    g_ptr_array_unref(peak->holders);
    g_free(peak);
}

struct peak_line *add_peak_line(GPtrArray *lines, struct peak_line line)
{
    struct peak_line *added = g_new(struct peak_line, 1);
    *added = line;
    added->trace = (struct trace){.stack = g_ptr_array_new()};
    g_ptr_array_add(lines, added);
    return added;
}

static const struct location *first_line(const struct peak *peak)
{
    return peak->lines->len ? ((const struct peak_line *)peak->lines->pdata[0])->trace.culprit : NULL;
}

bool are_alike(const struct peak *one, const struct peak *other)
{
    const struct location *line = first_line(one), *other_line = first_line(other);
    return one->place == other->place && (line == other_line || is_same_line(line, other_line));
}

const char *peak_reason_name(enum peak_reason reason)
{
#define X(id, name) [PEAK_##id] = name,
    static const char *const names[] = {PEAK_REASONS(X)};
#undef X
    return names[reason];
}
