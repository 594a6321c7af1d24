#include "reports/render/peaks.h"

enum { LINES_IN_BRIEF = 2 };

GArray *peaks_to_tell(const struct report *report, bool all)
{
    GArray *list = g_array_new(false, false, sizeof(struct told_peak));
    FOR_EACH (const struct peak, peak, report->peaks) {
        if (!peak->reason && !all)
            continue;
        guint like = 0;
        while (like < list->len && !are_alike(g_array_index(list, struct told_peak, like).peak, peak))
            like++;
        if (like < list->len)
            g_array_index(list, struct told_peak, like).others++;
        else
            g_array_append_val(list, ((struct told_peak){peak, 0}));
    }
    return list;
}

static void put_whose(GString *out, const struct told_peak *told)
{
    const struct image *image = told->peak->image;
    if (image->role == ROLE_RANK)
        g_string_append_printf(out, " in rank %d", image->rank);
    else if (image->role != ROLE_MAIN || told->others)
        g_string_append_printf(out, " in process %d", image->pid);
    if (told->others) {
        put_counted(g_string_append(out, " (and alike in "), told->others, "other process",
                    "other processes");
        g_string_append_c(out, ')');
    }
}

void put_peak_title(GString *out, const struct told_peak *told)
{
    const struct peak *peak = told->peak;
    g_string_append_printf(out, "%s peaked at ", resources[resource_of(peak)].title);
    put_bytes(out, peak->bytes);
    g_string_append(out, peak->is_lower_bound ? " or more" : "");
    put_whose(out, told);
    if (!peak->is_lower_bound)
        put_bytes(g_string_append(out, ", against a usual "), peak->usual);
}

static void put_step(GString *out, const struct peak *peak)
{
    if (!peak->step_kind)
        return;
    g_string_append(out, peak->step_kind == STEP_REQUEST ? " at request " : " at step ");
    put_number(out, peak->steps);
}

static void put_phase(GString *out, const struct peak *peak)
{
    bool is_known = peak->has_phase && (peak->phase == PHASE_TRAINING || peak->phase == PHASE_SERVING ||
                                        peak->phase == PHASE_TEARDOWN);
    if (is_known) {
        g_string_append_printf(out, ", during %s", phase_kind_name(peak->phase));
        if (peak->phase != PHASE_TEARDOWN)
            put_step(out, peak);
        return;
    }
    g_string_append(out, peak->follows_training && peak->precedes_training
                             ? ", between two stretches of training"
                         : peak->follows_training  ? ", when training was over"
                         : peak->precedes_training ? ", before training began"
                                                   : "");
    if (peak->loop)
        put_location(g_string_append(out, ", in the loop at "), peak->loop);
}

void put_peak_moment(GString *out, const struct peak *peak)
{
    g_string_append(out, peak->timing == TIMING_AT_DEATH ? "as it was killed, after " : "after ");
    put_duration(out, peak->seconds);
    put_phase(out, peak);
}

void put_peak_line(GString *out, const struct peak_line *line)
{
    put_bytes(out, line->bytes);
    if (line->mapped_by) {
        put_untrusted(g_string_append(out, " in memory that "), line->mapped_by->name);
        g_string_append(out, line->is_startup ? " mapped when it was loaded" : " first mapped for ");
    } else {
        g_string_append(out, " from ");
    }
    if (!(line->mapped_by && line->is_startup) && line->trace.culprit)
        put_location(out, line->trace.culprit);
}

void put_peak(GString *out, const struct told_peak *told)
{
    const struct peak *peak = told->peak;
    put_peak_title(out, told);
    if (peak->timing)
        put_peak_moment(g_string_append(out, ", "), peak);
    for (guint i = 0; i < MIN(peak->lines->len, LINES_IN_BRIEF); i++) {
        const struct peak_line *line = peak->lines->pdata[i];
        put_peak_line(g_string_append(out, i ? " and " : ". It had "), line);
        if (!i && line->through && !line->mapped_by && !is_same_line(line->through, peak->loop)) {
            put_location(g_string_append(out, " (through "), line->through);
            g_string_append_c(out, ')');
        }
    }
    g_string_append_c(out, '.');
    if (peak->unexplained) {
        put_bytes(g_string_append(out, " No line accounts for "), peak->unexplained);
        g_string_append(out, " of the rise.");
    }
    if (peak->near) {
        put_location(g_string_append(out, " The job was at or near "), peak->near);
        g_string_append_c(out, '.');
    }
}

bool peak_names(const struct peak *peak, const struct location *line)
{
    for (guint i = 0; i < MIN(peak->lines->len, LINES_IN_BRIEF); i++)
        if (is_same_line(((const struct peak_line *)peak->lines->pdata[i])->trace.culprit, line))
            return true;
    return false;
}
