/* One screen of mleak watch. */
#include "reports/render/sentences.h"
#include "reports/render/text.h"

#include <math.h>

enum { GAUGES_SHOWN = 6, FINDINGS_SHOWN = 3 };

static void put_heading(const struct printer *printer, const char *heading)
{
    set_style(printer, FAINT);
    g_string_append(printer->out, heading);
    set_style(printer, PLAIN);
    g_string_append_c(printer->out, '\n');
}

static void put_time_left(const struct printer *printer, const struct gauge *gauge)
{
    enum { HOUR = 3600, DAY = 24 * HOUR, YEAR = 365 * DAY };
    double seconds = seconds_left(gauge);
    set_style(printer, seconds < HOUR ? RED : seconds < DAY ? YELLOW : PLAIN);
    if (seconds > YEAR)
        g_string_append(printer->out, "over a year");
    else if (seconds > 2 * DAY)
        put_counted(printer->out, round(seconds / DAY), "day", "days");
    else
        put_duration(printer->out, seconds);
    g_string_append(printer->out, " left");
    set_style(printer, PLAIN);
}

static void write_gauge(const struct printer *printer, const struct gauge *gauge, bool running)
{
    GString *out = printer->out;
    g_string_append(out, INDENT);
    if (gauge->device >= 0)
        g_string_append_printf(out, "GPU %d on ", gauge->device);
    put_untrusted(out, gauge->host);
    g_string_append(out, ": ");
    put_bytes(out, gauge->used);
    if (gauge->limit) {
        g_string_append(out, " of ");
        put_bytes(out, gauge->limit);
    }
    bool moves = fabs(gauge->per_second) >= STEADY_BYTES_PER_SECOND;
    g_string_append(out, !moves ? ", steady" : gauge->per_second > 0 ? ", up " : ", down ");
    if (moves)
        put_pace(out, fabs(gauge->per_second), false);
    if (moves && running && isfinite(seconds_left(gauge))) {
        g_string_append(out, ": ");
        put_time_left(printer, gauge);
    }
    g_string_append_c(out, '\n');
}

static void write_totals(GString *out, const struct run *run)
{
    double totals[MLEAK_RESOURCE_COUNT] = {0};
    FOR_EACH (const struct process, process, run->processes) {
        if (!is_part_of_job(process->image) || (run->running && process->end != END_RUNNING))
            continue;
        FOR_EACH (const struct site, site, process->image->sites)
            totals[site->resource] +=
                (double)(resources[site->resource].judged_by & MLEAK_BY_BYTES ? site->held.bytes
                                                                              : site->held.count);
    }
    const char *separator = INDENT;
    for (const struct resource *resource = resources; resource < resources + MLEAK_RESOURCE_COUNT;
         resource++) {
        if (!totals[resource - resources])
            continue;
        g_string_append_printf(out, "%s%s ", separator, resource->name);
        (resource->judged_by & MLEAK_BY_BYTES ? put_bytes : put_number)(out, totals[resource - resources]);
        separator = ", ";
    }
    g_string_append(out, *separator == ',' ? "\n" : "");
}

static void write_trend(GString *out, const struct trend *trend)
{
    bool as_count = !(resources[trend->resource].judged_by & MLEAK_BY_BYTES);
    g_autofree char *pace = SENTENCE(put_pace, trend->per_second, as_count);
    g_autofree char *amount =
        as_count ? SENTENCE(put_number, trend->amount) : SENTENCE(put_bytes, trend->amount);
    g_string_append_printf(out, "%22s %10s  %-8s ", pace, amount, resources[trend->resource].name);
    put_location(out, trend->line);
    g_string_append_c(out, '\n');
}

void render_forecast(const struct report *report, const struct render_settings *settings, GString *out)
{
    const struct printer printer = {out, settings->colour};
    write_headline(&printer, report);
    write_remarks(out, "data is missing", report->losses);
    for (guint i = 0; i < MIN(report->findings->len, FINDINGS_SHOWN); i++) {
        g_string_append_printf(out, "%u. ", i + 1);
        put_title_and_line(out, report->findings->pdata[i]);
        g_string_append_c(out, '\n');
    }
    write_first_accumulations(out, report, FINDINGS_SHOWN - MIN(report->findings->len, FINDINGS_SHOWN));
    put_heading(&printer, "\nMemory, and the time until its limit at this rate:");
    for (guint i = 0; i < MIN(report->gauges->len, GAUGES_SHOWN); i++)
        write_gauge(&printer, report->gauges->pdata[i], report->run->running);
    if (report->gauges->len > GAUGES_SHOWN)
        g_string_append_printf(out, INDENT "and %u more with longer to go\n",
                               report->gauges->len - GAUGES_SHOWN);
    put_heading(&printer, "\nHeld:");
    write_totals(out, report->run);
    put_heading(&printer, report->trends->len ? "\nGrowing fastest:" : "\nNo line has grown lately.");
    FOR_EACH (const struct trend, trend, report->trends)
        write_trend(out, trend);
}
