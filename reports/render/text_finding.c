/* One finding as text: what grows, the user's line, and the way from there down to the allocation. */
#include "reports/render/text.h"

#include <math.h>

enum {

    LISTED = 8,
    EXAMPLES_SHOWN = 2,
    WIDTH = 100
};

static void put_amount(GString *out, const struct finding *finding, double amount, bool as_count)
{
    if (as_count)
        put_counted(out, amount, resources[finding->resource].one, resources[finding->resource].many);
    else
        put_bytes(out, amount);
}

static void put_total(GString *out, const struct finding *finding)
{
    g_string_append(out, finding->estimated ? "about " : "");
    if (finding->bytes)
        put_bytes(out, finding->bytes);
    if (finding->kind == KIND_LEAK && !finding->private_pool) {
        g_string_append(out, finding->bytes ? " in " : "");
        put_amount(out, finding, finding->count, true);
    }
}

static void put_rate(GString *out, const struct finding *finding)
{
    static const struct {
        const char *name;
        double seconds;
    } periods[] = {{"second", 1}, {"minute", 60}, {"hour", 3600}};
    size_t period = 0;
    while (period + 1 < G_N_ELEMENTS(periods) &&
           finding->per_second * periods[period].seconds < (finding->by_count ? 1 : 10240))
        period++;
    double rate = finding->per_step ? finding->per_step : finding->per_second * periods[period].seconds;
    if (finding->by_count)
        put_number(out, rate);
    else
        put_bytes(out, rate);
    g_string_append_printf(out, " per %s", finding->per_step ? "step" : periods[period].name);
}

static void put_sparkline(GString *out, const double *curve)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < CURVE_POINTS; i++)
        low = fmin(low, curve[i]), high = fmax(high, curve[i]);
    for (size_t i = 1; i < CURVE_POINTS; i += 2)
        g_string_append(out, bars[high > low ? (size_t)((curve[i] - low) / (high - low) * 7) : 0]);
}

static void put_subject(GString *out, const struct finding *finding)
{
    static const char *const subjects[] = {[KIND_FRAGMENTATION] = "Fragmentation",
                                           [KIND_COPY_ON_WRITE] = "Copy-on-write memory",
                                           [KIND_UNTRACKED] = "Untracked memory"};
    if (finding->private_pool) {
        g_string_append(out, "Memory mapped by ");
        put_untrusted(out, finding->private_pool->name);
    } else {
        g_string_append(out, finding->kind == KIND_LEAK ? resources[finding->resource].title
                                                        : subjects[finding->kind]);
    }
}

static void write_heading(const struct page *page, const struct finding *finding)
{
    GString *out = page->out;
    bool plural = finding->kind == KIND_LEAK && !finding->private_pool &&
                  g_str_has_suffix(resources[finding->resource].title, "s");
    set_style(page, BOLD);
    put_subject(out, finding);
    if (finding->growing) {
        g_string_append_printf(out, " grow%s %s", plural ? "" : "s", finding->by_count ? "by " : "");
        put_rate(out, finding);
    } else {
        g_string_append(out, " is lost");
    }
    g_string_append(out, ": ");
    put_total(out, finding);
    set_style(page, PLAIN);
    if (finding->growing) {
        g_string_append(out, "   ");
        put_sparkline(out, finding->curve);
    }
    g_string_append_c(out, '\n');
}

static void put_place(GString *out, const void *item)
{
    const struct mleak_header *header = ((const struct process *)item)->image->header;
    g_string_append_printf(out, "%d", header->pid);
    if (header->rank >= 0 || header->run[0]) {
        g_string_append(out, " (");
        if (header->rank >= 0)
            g_string_append_printf(out, "rank %d ", header->rank);
        g_string_append(out, "on ");
        put_untrusted(out, header->host);
        g_string_append_c(out, ')');
    }
}

static void put_related(GString *out, const void *item)
{
    put_location(out, item);
}

static void put_example(GString *out, const void *item)
{
    put_untrusted(out, item);
}

static void write_list(GString *out, GPtrArray *items, void (*put_item)(GString *, const void *))
{
    for (guint i = 0; i < MIN(items->len, LISTED); i++) {
        g_string_append(out, i ? ", " : "");
        put_item(out, items->pdata[i]);
    }
    if (items->len > LISTED)
        g_string_append_printf(out, " and %u more", items->len - LISTED);
    g_string_append_c(out, '\n');
}

static void write_paragraph(GString *out, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > WIDTH)
            length = (size_t)(g_strrstr_len(text, WIDTH, " ") - text);
        g_string_append_printf(out, INDENT "%.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void write_handles(GString *out, const struct finding *finding)
{
    if (finding->pattern) {
        g_string_append(out, INDENT "Named ");
        put_untrusted(out, finding->pattern);
        g_string_append(out, finding->examples->len > 1 ? ", such as " : "\n");
        /* The pattern has said which folder they share. */
        size_t shared = strcspn(finding->pattern, "*");
        while (shared && finding->pattern[shared - 1] != '/')
            shared--;
        g_autoptr(GPtrArray) endings = g_ptr_array_new();
        FOR_EACH (char, example, finding->examples)
            if (endings->len < EXAMPLES_SHOWN)
                g_ptr_array_add(endings, example + MIN(shared, strlen(example)));
        if (endings->len > 1)
            write_list(out, endings, put_example);
    }
    if (finding->limit && (finding->by_count || finding->in_use > finding->limit / 100)) {
        g_string_append(out, INDENT "The process has ");
        put_number(out, finding->in_use);
        g_string_append(out, " of the ");
        put_number(out, finding->limit);
        g_string_append_printf(out, " that %s allows\n",
                               finding->resource == MLEAK_FD ? "ulimit -n" : "vm.max_map_count");
    }
}

static void write_memory(GString *out, const struct process *process)
{
    const struct mleak_memory *memory = &process->image->header->now.memory;
    const struct {
        float bytes;
        const char *what;
    } parts[] = {{memory->heap_used + memory->object_arenas, "live heap"},
                 {memory->heap_retained, "freed but retained"},
                 {memory->mapped, "in private mappings"},
                 {memory->shared, "shared"},
                 {memory->file, "of files"}};
    float resident = memory->anonymous + memory->file + memory->shared;
    g_string_append(out, INDENT "Resident ");
    put_bytes(out, resident);
    const char *separator = ": ";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].bytes <= resident / 100)
            continue;
        g_string_append(out, separator);
        put_bytes(out, parts[i].bytes);
        g_string_append_printf(out, " %s", parts[i].what);
        separator = ", ";
    }
    g_string_append_c(out, '\n');
}

static void write_places(GString *out, const struct finding *finding, const struct run *run)
{
    const struct process *first = finding->processes->pdata[0];
    if (finding->processes->len > 1)
        g_string_append_printf(out, INDENT "In %u processes: ", finding->processes->len);
    else if (first != run->processes->pdata[0] || first->image->header->rank >= 0)
        g_string_append(out, INDENT "In process ");
    else
        return; /* the headline names it */
    write_list(out, finding->processes, put_place);
}

void write_finding(const struct page *page, const struct finding *finding, const struct run *run)
{
    GString *out = page->out;
    write_heading(page, finding);
    if (finding->kind == KIND_FRAGMENTATION && finding->trace.culprit)
        g_string_append(out, INDENT "The blocks that stay come mostly from:\n");
    write_trace(page, &finding->trace);
    if (finding->related->len) {
        g_string_append(out, INDENT "Also from ");
        write_list(out, finding->related, put_related);
    }
    if (finding->lost_bytes > finding->bytes / 2)
        g_string_append_printf(out, INDENT "Nothing points to %s any more\n",
                               finding->count > 1 ? "these blocks" : "it");
    write_handles(out, finding);
    write_places(out, finding, run);
    if (finding->pool && finding->pool->record->allocations && finding->bytes) {
        g_string_append(out,
                        finding->pool->record->flags & MLEAK_POOL_DRIVER && finding->resource == MLEAK_GPU
                            ? INDENT "On "
                            : INDENT "In ");
        put_pool_peaks(out, finding->pool);
        g_string_append_c(out, '\n');
    }
    if (finding->kind != KIND_LEAK && !finding->pool)
        write_memory(out, finding->processes->pdata[0]);
    if (finding->advice)
        write_paragraph(out, finding->advice);
}
