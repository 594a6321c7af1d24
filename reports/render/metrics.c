#include "reports/render/metrics.h"

#include "reports/render/words.h"

#include <math.h>

enum { LONGEST_VALUE = 200 }; /* in letters */

enum combination { COMBINE_SUM, COMBINE_MIN, COMBINE_MAX };

static const struct family {
    const char *name, *help;
    guint most_series;
    enum combination combination;
} families[] = {
#define X(id, name, most, combination, help) {"mleak_" name, help, most, COMBINE_##combination},
    METRICS(X)
#undef X
};

struct series {
    double value;
    char labels[]; /* as they are written, so that values which only look alike make one series too */
};

struct metrics {
    char *run;
    GPtrArray *series[METRIC_COUNT];
};

struct metrics *metrics_new(const char *run)
{
    struct metrics *metrics = g_new(struct metrics, 1);
    metrics->run = g_strdup(run);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        metrics->series[metric] = g_ptr_array_new_with_free_func(g_free);
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    if (!metrics)
        return;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        g_ptr_array_unref(metrics->series[metric]);
    g_free(metrics->run);
    g_free(metrics);
}

/* Both ends are kept, as a path or a name differs from its neighbours mostly at its end. */
static void shorten(GString *text)
{
    static const char GAP[] = "...";
    glong excess = g_utf8_strlen(text->str, -1) - LONGEST_VALUE;
    if (excess <= 0)
        return;
    const char *from = g_utf8_offset_to_pointer(text->str, LONGEST_VALUE / 2);
    gssize at = from - text->str;
    g_string_erase(text, at, g_utf8_offset_to_pointer(from, excess + (glong)strlen(GAP)) - from);
    g_string_insert(text, at, GAP);
}

static void put_label(GString *labels, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    put_untrusted(text, value); /* which leaves valid UTF-8, and no newline */
    shorten(text);
    g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
    for (const char *at = text->str; *at; at++)
        g_string_append_c(*at == '"' || *at == '\\' ? g_string_append_c(labels, '\\') : labels, *at);
    g_string_append_c(labels, '"');
}

static struct series *find_series(GPtrArray *list, const char *labels)
{
    FOR_EACH (struct series, series, list)
        if (strcmp(series->labels, labels) == 0)
            return series;
    return NULL;
}

void metrics_add(struct metrics *metrics, enum metric metric, double value, ...)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    put_label(labels, "run", metrics->run);
    size_t common = labels->len;
    va_list pairs;
    va_start(pairs, value);
    for (const char *name; (name = va_arg(pairs, const char *));)
        put_label(labels, name, va_arg(pairs, const char *));
    va_end(pairs);

    const struct family *family = &families[metric];
    GPtrArray *list = metrics->series[metric];
    struct series *series = find_series(list, labels->str);
    if (!series && list->len >= family->most_series) {
        put_label(g_string_truncate(labels, common), "overflow", "true");
        series = find_series(list, labels->str);
    }
    if (series) {
        series->value = family->combination == COMBINE_SUM   ? series->value + value
                        : family->combination == COMBINE_MIN ? fmin(series->value, value)
                                                             : fmax(series->value, value);
        return;
    }
    series = g_malloc(sizeof *series + labels->len + 1);
    series->value = value;
    memcpy(series->labels, labels->str, labels->len + 1);
    g_ptr_array_add(list, series);
}

static void write_series(GString *out, const char *name, const struct series *series)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double value = series->value;
    const char *text = isfinite(value) ? g_ascii_formatd(digits, sizeof digits, "%.15g", value)
                       : isnan(value)  ? "NaN"
                       : value > 0     ? "+Inf"
                                       : "-Inf";
    if (*series->labels)
        g_string_append_printf(out, "%s{%s} %s\n", name, series->labels, text);
    else
        g_string_append_printf(out, "%s %s\n", name, text);
}

void write_metrics(GPtrArray *sets, GString *out)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const struct family *family = &families[metric];
        size_t start = out->len;
        FOR_EACH (const struct metrics, metrics, sets) {
            FOR_EACH (const struct series, series, metrics->series[metric]) {
                if (out->len == start)
                    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s gauge\n", family->name, family->help,
                                           family->name);
                write_series(out, family->name, series);
            }
        }
    }
}
