/* One finding as text: what grows, the user's line, and the way from there down to the allocation. */
#include "reports/model/process_names.h"
#include "reports/render/advice.h"
#include "reports/render/keepers.h"
#include "reports/render/sentences.h"
#include "reports/render/text.h"

#include <math.h>

enum { LISTED = 8, EXAMPLES_SHOWN = 2 };

static const double OVERLAPPING_SHARES = 1.25;

static void put_sparkline(GString *out, const double *curve)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < CURVE_POINTS; i++)
        low = fmin(low, curve[i]), high = fmax(high, curve[i]);
    for (size_t i = 1; i < CURVE_POINTS; i += 2)
        g_string_append(out, bars[high > low ? (size_t)((curve[i] - low) / (high - low) * 7) : 0]);
}

static void write_heading(const struct printer *printer, const struct finding *finding)
{
    GString *out = printer->out;
    set_style(printer, BOLD);
    put_title(out, finding);
    set_style(printer, PLAIN);
    if (finding->growing) {
        g_string_append(out, "   ");
        put_sparkline(out, finding->curve);
    }
    g_string_append_c(out, '\n');
}

static void put_place(GString *out, const void *item)
{
    const struct image *image = ((const struct process *)item)->image;
    g_string_append_printf(out, "%d", image->pid);
    g_autofree char *actor = actor_of(image);
    if (image->rank >= 0 || image->run_name[0] || actor || job_id_of(image)) {
        g_string_append(out, " (");
        if (actor) {
            put_untrusted(g_string_append(out, "actor "), actor);
            g_string_append_c(out, ' ');
        }
        if (is_in_job_array(image)) {
            put_untrusted(g_string_append(out, "job "), job_id_of(image));
            g_string_append(out, image->rank >= 0 && !actor ? ", " : " ");
        }
        if (image->rank >= 0 && !actor) /* an actor has the rank of whatever started its node */
            g_string_append_printf(out, "rank %d ", image->rank);
        g_string_append(out, "on ");
        put_untrusted(out, image->host);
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
    const struct memory *memory = &process->image->now.memory;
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
    else if (first != run->processes->pdata[0] || first->image->rank >= 0)
        g_string_append(out, INDENT "In process ");
    else
        return; /* the headline names it */
    write_list(out, finding->processes, put_place);
}

static void write_related(GString *out, const struct finding *finding)
{
    g_autoptr(GPtrArray) related = related_lines(finding);
    if (related->len) {
        g_string_append(out, INDENT "Also from ");
        write_list(out, related, put_related);
    }
}

static bool is_lost(const struct finding *finding)
{
    return finding->lost_bytes > finding->bytes / 2;
}

static void write_keeping(GString *out, const struct finding *finding)
{
    double shares = 0;
    FOR_EACH (const struct keeper, keeper, finding->keepers)
        shares += keeper->share;
    if (shares > OVERLAPPING_SHARES)
        g_string_append(out,
                        INDENT "What has more than one keeper is freed only when they all let go of it\n");
    FOR_EACH (const struct finding, other, finding->also) {
        put_title(g_string_append(out, INDENT "With it: "), other);
        g_string_append_c(out, '\n');
    }
    if (is_lost(finding))
        g_string_append_printf(
            out, INDENT "Nothing %s to %s %s\n", finding->keepers->len ? "pointed" : "points",
            finding->count > 1 ? "these blocks" : "it", finding->keepers->len ? "at the end" : "any more");
}

static void write_advice(GString *out, const struct finding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    /* That nothing points to a block says more than that its keeper was not found. */
    if (finding->no_keeper.reason && (finding->cause || !is_lost(finding)))
        put_no_keeper(text, &finding->no_keeper);
    if (finding->cause)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", advice_for(finding->cause));
    write_paragraph(out, text->str);
}

/* Whoever marked the steps knows what they are, and "per request" says it all. */
static void write_step(GString *out, const struct step *step)
{
    if (step->kind == STEP_BACKWARD) {
        g_string_append(out, INDENT "A step is one backward pass\n");
    } else if (step->kind == STEP_TURN && step->loop) {
        put_file_and_line(g_string_append(out, INDENT "A step is one turn of the loop at "), step->loop);
        g_string_append_c(out, '\n');
    }
}

void write_facts(GString *out, const struct finding *finding, const struct run *run)
{
    if (finding->cause == CAUSE_SMALL_LOSS) {
        write_places(out, finding, run);
        write_paragraph(out, advice_for(finding->cause));
        return;
    }
    if (!finding->keepers->len)
        write_related(out, finding);
    write_keeping(out, finding);
    write_handles(out, finding);
    write_places(out, finding, run);
    if (finding->per_step)
        write_step(out, &finding->step);
    if (finding->pool && finding->pool->allocations && finding->bytes) {
        g_string_append(out, finding->pool->is_driver && finding->resource == MLEAK_GPU ? INDENT "On "
                                                                                        : INDENT "In ");
        put_pool_peaks(out, finding->pool);
        g_string_append_c(out, '\n');
    }
    if (!is_of_blocks(finding) && !finding->pool)
        write_memory(out, finding->processes->pdata[0]);
    write_advice(out, finding);
    if (finding->keepers->len)
        write_allocating_lines(out, finding);
}

void write_finding(const struct printer *printer, const struct finding *finding, const struct run *run)
{
    write_heading(printer, finding);
    if (finding->kind == KIND_FRAGMENTATION && finding->trace.culprit)
        g_string_append(printer->out, INDENT "The blocks that stay come mostly from:\n");
    if (finding->keepers->len)
        write_keepers(printer, finding);
    else if (finding->cause != CAUSE_SMALL_LOSS)
        write_allocation(printer, finding);
    write_facts(printer->out, finding, run);
}

char *finding_text(const struct finding *finding, const struct run *run)
{
    GString *out = g_string_new(NULL);
    write_finding(&(struct printer){out, false}, finding, run);
    return g_string_free(out, false);
}
