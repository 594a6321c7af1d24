/* The options that `run`, `report` and `check` share. */
#include "common/values.h"
#include "reports/commands/reporting.h"
#include "reports/gate/baseline.h"
#include "reports/gate/budgets.h"
#include "reports/support/progress.h"

#include <sys/stat.h>
#include <unistd.h>

static const struct format formats[] = {
#define X(id, name, extras, heeds) {name, render_##id, extras, heeds},
    FORMATS(X)
#undef X
};

#define X(id, name, ...) ", " name
static const char *const format_names = &(FORMATS(X))[sizeof ", " - 1];
#undef X

#define X(id, name) ", " name
static const char *const measure_names = &(MEASURES(X))[sizeof ", " - 1];
#undef X

#define X(id, name, ...) ", " name
static const char *const resource_names = &(MLEAK_RESOURCES(X))[sizeof ", " - 1];
#undef X

/* The options as they were typed. */
struct raw_options {
    char *format, *file, *measure, *resource, *baseline, *peak, *gpu_peak;
    char **further, **suppressions, **growth;
};

static void raw_options_clear(struct raw_options *raw)
{
    char *texts[] = {raw->format,   raw->file, raw->measure, raw->resource,
                     raw->baseline, raw->peak, raw->gpu_peak};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(raw->further);
    g_strfreev(raw->suppressions);
    g_strfreev(raw->growth);
}

/* The value's place in the list of names. -1 after printing an error. */
static int choose(const char *option, const char *value, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names, ", ", -1);
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(choices[i], value) == 0)
            return i;
    print_error("--%s %s is not valid; use one of %s", option, value, names);
    return -1;
}

static bool add_output(struct request *request, const char *option, const char *name, const char *file)
{
    int number = choose(option, name, format_names);
    if (number < 0)
        return false;
    struct output output = {&formats[number], g_strdup(file)};
    g_array_append_val(request->outputs, output);
    request->analysis.extras |= output.format->extras;
    renderer *render = output.format->render;
    const char *binary = render == render_pprof            ? "a pprof profile"
                         : render == render_torch_snapshot ? "a snapshot for PyTorch"
                                                           : NULL;
    return file || !binary || !isatty(fileno(request->stream)) ||
           !print_error("%s is not text; add -o FILE", binary);
}

/* No error, as earlier releases took such a command line. */
static void note_if_unheeded(const GArray *outputs, const char *option, unsigned setting)
{
    if (is_heeded(outputs, setting))
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
        if (format->heeds & setting)
            g_string_append_printf(names, "%s%s", names->len ? " and " : "", format->name);
    print_error("note: --%s has no effect here; it is for the formats %s", option, names->str);
}

static bool read_outputs(const struct raw_options *raw, struct request *request)
{
    if (!add_output(request, "format", raw->format ? raw->format : "text", raw->file))
        return false;
    for (char **further = raw->further; further && *further; further++) {
        size_t length = strcspn(*further, "=:");
        g_autofree char *name = g_strndup(*further, length);
        if (!(*further)[length] || !(*further)[length + 1])
            return !print_error("--write %s is not valid; use FORMAT=FILE, as in junit=leaks.xml", *further);
        if (!add_output(request, "write", name, *further + length + 1))
            return false;
    }
    int measure = raw->measure ? choose("measure", raw->measure, measure_names) : MEASURE_HELD;
    int resource = raw->resource ? choose("resource", raw->resource, resource_names) : 0;
    if (measure < 0 || resource < 0)
        return false;
    request->rendering = (struct render_settings){.workspace = g_get_current_dir(),
                                                  .measure = measure,
                                                  .has_measure = raw->measure != NULL,
                                                  .resource = raw->resource ? &resources[resource] : NULL};
    request->analysis.extras |= request->analysis.list_unreleased ? WITH_FAILURES | WITH_PEAKS : 0;
    request->analysis.extras |= measure == MEASURE_PEAK ? WITH_PEAKS : 0;
    if (raw->measure)
        note_if_unheeded(request->outputs, "measure", HEEDS_MEASURE);
    if (raw->resource)
        note_if_unheeded(request->outputs, "resource", HEEDS_RESOURCE);
    if (request->process)
        note_if_unheeded(request->outputs, "process", HEEDS_PROCESS);
    return true;
}

static bool read_peak(const char *option, const char *text, double *limit)
{
    uint64_t bytes = 0;
    if (text && !parse_size(text, &bytes))
        return !print_error("--%s %s is not valid; use " SIZE_CHOICES, option, text);
    *limit = (double)bytes;
    return true;
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat one, other;
    return first && stat(first, &one) == 0 && stat(second, &other) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* A written file has only the leaks that are not yet suppressed, and none of the team's comments. */
static bool spares_suppressions(const struct raw_options *raw, const GArray *outputs)
{
    for (char **path = raw->suppressions; path && *path; path++)
        for (guint i = 0; i < outputs->len; i++)
            if (is_same_file(g_array_index(outputs, struct output, i).file, *path))
                return !print_error("writing %s would lose its entries; append to it with >> instead", *path);
    return true;
}

bool read_known_leaks(char **suppressions, const char *baseline, struct analysis_settings *settings)
{
    g_autofree char *problem = NULL;
    settings->suppressions = suppressions ? suppressions_new() : NULL;
    for (char **path = suppressions; path && *path; path++)
        if (!suppressions_read(settings->suppressions, *path, &problem))
            return !print_error("%s", problem);
    return !baseline || (settings->baseline = baseline_read(baseline, &problem)) ||
           !print_error("%s", problem);
}

void analysis_settings_clear(struct analysis_settings *settings)
{
    g_strfreev(settings->allowed_untraced);
    suppressions_free(settings->suppressions);
    if (settings->baseline)
        g_ptr_array_unref(settings->baseline);
}

static bool read_gate(const struct raw_options *raw, struct analysis_settings *settings)
{
    for (char **growth = raw->growth; growth && *growth; growth++)
        if (!parse_growth_budget(*growth, settings->budgets))
            return !print_error("--max-growth %s is not valid; use " GROWTH_CHOICES, *growth);
    if (!read_peak("max-peak", raw->peak, &settings->budgets[BUDGET_PEAK]) ||
        !read_peak("max-gpu-peak", raw->gpu_peak, &settings->budgets[BUDGET_GPU_PEAK]))
        return false;
    progress_stage("reading what is known", 0);
    return read_known_leaks(raw->suppressions, raw->baseline, settings);
}

static void append_options(GArray *all, const GOptionEntry *options)
{
    for (; options && options->long_name; options++)
        g_array_append_vals(all, options, 1);
}

char **parse_request(const struct usage *usage, char **arguments, struct request *request)
{
    struct raw_options raw = {0};
    g_autofree char *format_help = g_strconcat("One of ", format_names, " (default text)", NULL);
    g_autofree char *measure_help =
        g_strconcat("What the text explains, or folded stacks weigh: ", measure_names, NULL);
    const GOptionEntry shared[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &raw.format, format_help, "F"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &raw.file, "Write the report to FILE", "FILE"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &request->analysis.list_unreleased,
         "Also list every process and accumulation, and all that was still held at the end", NULL},
        {"write", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw.further,
         "Also write it in format F to FILE; may be repeated", "F=FILE"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &request->strict,
         "Also fail for large growth that stopped, and is still held", NULL},
        {"max-growth", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw.growth,
         "The budget for all growth together: 1MiB, 4KiB/step or 1G/h", "SIZE"},
        {"max-peak", 0, 0, G_OPTION_ARG_FILENAME, &raw.peak,
         "The budget for any one process's resident memory", "SIZE"},
        {"max-gpu-peak", 0, 0, G_OPTION_ARG_FILENAME, &raw.gpu_peak, "The same for its memory on any one GPU",
         "SIZE"},
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw.suppressions,
         "Excuse what FILE's leak:PATTERN lines match; may be repeated", "FILE"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &raw.baseline,
         "Excuse the findings in FILE, a baseline or a JSON report", "FILE"},
        {"allow-untraced", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->analysis.allowed_untraced,
         "Pass the run though program NAME could not be traced; may be repeated", "NAME"},
        {"measure", 0, 0, G_OPTION_ARG_FILENAME, &raw.measure, measure_help, "M"},
        {"resource", 0, 0, G_OPTION_ARG_FILENAME, &raw.resource,
         "Keep pprof and folded stacks to one resource: heap, gpu, fd and so on", "R"},
        {"process", 0, 0, G_OPTION_ARG_FILENAME, &request->process,
         "The process that torch-snapshot shows: a pid, or rankN", "P"},
        {0}};
    g_autoptr(GArray) options = g_array_new(true, true, sizeof(GOptionEntry));
    append_options(options, usage->options);
    append_options(options, shared);
    struct usage whole = *usage;
    whole.options = (const GOptionEntry *)options->data;
    request->outputs = g_array_new(false, false, sizeof(struct output));
    g_auto(GStrv) operands = parse_arguments(&whole, arguments, &request->analysis);
    if (operands)
        progress_start();
    bool valid = operands && read_outputs(&raw, request) && spares_suppressions(&raw, request->outputs) &&
                 read_gate(&raw, &request->analysis);
    raw_options_clear(&raw);
    return valid ? g_steal_pointer(&operands) : NULL;
}

void request_clear(struct request *request)
{
    progress_stop();
    for (guint i = 0; i < request->outputs->len; i++)
        g_free(g_array_index(request->outputs, struct output, i).file);
    g_array_unref(request->outputs);
    g_free((char *)request->rendering.workspace);
    g_free(request->process);
    analysis_settings_clear(&request->analysis);
}
