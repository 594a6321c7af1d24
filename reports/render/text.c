/* The text report. A clean run takes two lines. */
#include "reports/render/text.h"

#include "reports/model/environment.h"

static void put_verdict(const struct page *page, const struct report *report)
{
    guint leaks = 0;
    FOR_EACH (struct finding, finding, report->findings)
        leaks += finding->kind == KIND_LEAK;
    bool spotless = report->verdict == VERDICT_CLEAN && !report->findings->len;
    set_style(page, leaks ? RED : spotless ? GREEN : YELLOW);
    if (leaks)
        put_counted(page->out, leaks, "leak", "leaks");
    else if (report->verdict == VERDICT_INCONCLUSIVE)
        g_string_append(page->out, "inconclusive");
    else
        g_string_append(page->out, spotless ? "no leak" : "no leak, but memory grows");
    set_style(page, PLAIN);
}

static void write_headline(const struct page *page, const struct report *report)
{
    GString *out = page->out;
    g_string_append(out, "mleak: ");
    put_verdict(page, report);
    if (report->run->processes->len) {
        const struct process *root = report->run->processes->pdata[0];
        g_string_append(out, report->verdict == VERDICT_INCONCLUSIVE ? " for `" : " in `");
        put_command(out, root->image->command);
        g_string_append(out, "` (");
        put_end(out, root);
        g_string_append(out, root->end == END_RUNNING ? " for " : " after ");
        put_duration(out, (double)root->duration_ns / 1e9);
        uint64_t peak = 0;
        FOR_EACH (struct process, process, report->run->processes)
            peak = MAX(peak, process->peak_resident);
        g_string_append(out, ", ");
        if (report->run->processes->len > 1) {
            put_counted(out, report->run->processes->len, "process", "processes");
            g_string_append(out, ", the largest ");
        }
        put_bytes(out, (double)peak);
        g_string_append(out, " resident)");
    }
    g_string_append_c(out, '\n');
}

static void put_holder(GString *out, const struct holding *holder)
{
    put_bytes(out, holder->bytes);
    g_string_append(out, holder->resource == MLEAK_GPU      ? " of GPU memory"
                         : holder->resource == MLEAK_PINNED ? " of pinned memory"
                                                            : "");
    g_string_append(out, " from ");
    put_location(out, holder->stack->pdata[holder->stack->len - 1]);
}

static void put_unjudged(GString *out, const struct report *report)
{
    const struct process *largest = NULL;
    guint count = 0;
    FOR_EACH (struct process, process, report->run->processes) {
        if (process->image->role == ROLE_HELPER && !report->helpers_judged) {
            largest = largest && largest->peak_resident >= process->peak_resident ? largest : process;
            count++;
        }
    }
    if (!largest)
        return;
    g_string_append(out, " Not judged: ");
    put_counted(out, count, "helper, ", "helpers, up to ");
    put_bytes(out, (double)largest->peak_resident);
    g_string_append(out, " in ");
    put_command(out, (char *[]){largest->image->command[0], NULL});
    g_string_append_c(out, '.');
}

static void write_assurance(GString *out, const struct report *report)
{
    g_string_append(out, "mleak: would have seen growth of ");
    put_bytes(out, report->floor_bytes);
    if (report->sampled_floor > report->floor_bytes * 1.5) {
        g_string_append(out, " (");
        put_bytes(out, report->sampled_floor);
        g_string_append(out, " on the busiest lines)");
    }
    g_string_append(out, " or ");
    put_counted(out, report->floor_count, "handle.", "handles.");
    if (report->holders->len) {
        g_string_append(out, " Most held: ");
        put_holder(out, report->holders->pdata[0]);
        g_string_append_c(out, '.');
    }
    put_unjudged(out, report);
    g_string_append_c(out, '\n');
}

static void write_messages(GString *out, const char *label, GPtrArray *messages)
{
    FOR_EACH (char, message, messages) {
        g_string_append_printf(out, "mleak: %s: ", label);
        put_untrusted(out, message);
        g_string_append_c(out, '\n');
    }
}

static void write_holders(GString *out, const struct report *report)
{
    g_string_append(out, report->holders->len ? "\nHeld, and not growing:\n" : "");
    FOR_EACH (struct holding, holder, report->holders) {
        g_string_append(out, "   ");
        put_holder(out, holder);
        g_string_append_c(out, '\n');
    }
}

static void write_unreleased(const struct page *page, GPtrArray *unreleased)
{
    GString *out = page->out;
    g_string_append_printf(out, "\nStill held at the end, which does not make it a leak:%s\n",
                           unreleased->len ? "" : " nothing");
    FOR_EACH (struct holding, holding, unreleased) {
        const struct resource *resource = &resources[holding->resource];
        g_string_append_printf(out, "\n%s: ", resource->title);
        if (resource->judged_by & MLEAK_BY_BYTES) {
            put_bytes(out, holding->bytes);
            g_string_append(out, " in ");
        }
        put_counted(out, holding->count, resource->one, resource->many);
        if (holding->reserved) {
            g_string_append(out, ", and ");
            put_bytes(out, holding->reserved);
            g_string_append(out, " only reserved");
        }
        g_string_append_printf(out, ", in process %d\n", holding->process->image->header->pid);
        write_plain_stack(page, holding->stack);
    }
}

static void write_environment(GString *out, const struct run *run)
{
    const struct image *image = typical_image(run);
    if (!image)
        return;
    g_autoptr(GPtrArray) settings = settings_of(image);
    g_string_append(out, "\nEnvironment:\n");
    FOR_EACH (const struct setting, setting, settings) {
        g_string_append(out, INDENT);
        put_untrusted(out, setting->name);
        g_string_append(out, setting->is_variable ? "=" : ": ");
        put_untrusted(out, setting->value);
        g_string_append_c(out, '\n');
    }
}

static guint count_job(const struct run *run)
{
    guint count = 0;
    FOR_EACH (struct process, process, run->processes)
        count += is_part_of_job(process->image);
    return count;
}

void render_text(const struct report *report, const struct render_settings *settings, GString *out)
{
    struct page page = {out, settings->colour};
    bool all = report->unreleased != NULL;
    write_headline(&page, report);
    if (report->verdict == VERDICT_CLEAN && !report->findings->len)
        write_assurance(out, report);
    write_messages(out, "data is missing", report->losses);
    write_messages(out, "note", report->notes);
    for (guint i = 0; i < report->findings->len; i++) {
        g_string_append_printf(out, "\n%u. ", i + 1);
        write_finding(&page, report->findings->pdata[i], report->run);
    }
    write_failures(&page, report, all);
    if (all || has_notable_death(report->run) || (report->findings->len && count_job(report->run) > 1))
        write_processes(&page, report->run, all);
    if (all) {
        write_environment(out, report->run);
        write_pools(out, report);
        write_holders(out, report);
        write_unreleased(&page, report->unreleased);
    }
}
