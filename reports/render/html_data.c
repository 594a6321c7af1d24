/* What the page's script reads: the JSON report with more to draw from, and the call tree. */
#include "reports/model/native_names.h"
#include "reports/render/accumulations.h"
#include "reports/render/json.h"
#include "reports/render/keepers.h"
#include "reports/render/text.h"

enum { MOST_FINDINGS = 200 };

static const char *const category_labels[CATEGORY_COUNT] = {[CATEGORY_LEAKS] = "Leaks",
                                                            [CATEGORY_LIVE] = "In use",
                                                            [CATEGORY_RETAINED] = "Freed, but kept",
                                                            [CATEGORY_MAPPED] = "Private mappings",
                                                            [CATEGORY_COPIED] = "Copied after fork",
                                                            [CATEGORY_SHARED] = "Shared memory",
                                                            [CATEGORY_FILES] = "Code and mapped files",
                                                            [CATEGORY_TRACKER] = "mleak",
                                                            [CATEGORY_OTHER] = "Other"};

static json_t *excerpt_json(const struct trace *trace)
{
    json_t *lines = json_array();
    for (int offset = -EXCERPT_RADIUS; trace->file && offset <= EXCERPT_RADIUS; offset++) {
        unsigned number = trace->culprit->line + (unsigned)offset;
        const char *text = g_hash_table_lookup(trace->file->lines, GUINT_TO_POINTER(number));
        if (text)
            json_array_append_new(lines, json_pack("[Io]", (json_int_t)number, text_json(text)));
    }
    return lines;
}

/* [label, enum code_kind, whether Python, full name, where] */
static json_t *frame_json(const void *item)
{
    const struct location *location = item;
    const struct module *module = location->frame->module;
    const char *where = location->path ? location->path : module ? module->path : "";
    return json_pack(
        "[oiboo]", taken_json(SENTENCE(put_location, location)), (int)location->kind, location->frame->python,
        location->function ? taken_json(readable_function(location)) : json_string(""), text_json(where));
}

/* [name, type] for each step */
static json_t *path_json(const struct seen_keeper *keeper)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < keeper->length; i++)
        json_array_append_new(steps, json_pack("[oo]", taken_json(SENTENCE(put_step_name, &keeper->path[i])),
                                               taken_json(SENTENCE(put_step_type, &keeper->path[i]))));
    return steps;
}

static json_t *keeper_card_json(const void *item)
{
    const struct keeper *keeper = item;
    const struct location *line = keeper->line.culprit;
    json_t *card =
        json_pack("{sosfsfsosIso}", "words", taken_json(SENTENCE(put_keeper_in_full, keeper)), "share",
                  keeper->share, "seconds", keeper->seconds, "path", path_json(keeper->seen), "named",
                  (json_int_t)keeper->seen->named, "excerpt", excerpt_json(&keeper->line));
    put_field(card, "at", line ? frame_json(line) : NULL);
    put_field(card, "line", line ? json_integer(line->line) : NULL);
    return card;
}

static void add_cards(json_t *cards, GPtrArray *findings, const struct report *report)
{
    for (guint i = 0; i < MIN(findings->len, MOST_FINDINGS); i++) {
        const struct finding *finding = findings->pdata[i];
        guint culprit;
        json_t *card = finding_json(finding);
        put_field(card, "stack", array_json(finding->trace.stack, frame_json));
        put_field(card, "culprit",
                  g_ptr_array_find(finding->trace.stack, finding->trace.culprit, &culprit)
                      ? json_integer(culprit)
                      : NULL);
        put_field(card, "excerpt", excerpt_json(&finding->trace));
        put_field(card, "line", finding->trace.culprit ? json_integer(finding->trace.culprit->line) : NULL);
        put_field(card, "keepers", array_json(finding->keepers, keeper_card_json));
        put_field(card, "why", finding->excuse ? taken_json(SENTENCE(put_excuse, finding)) : NULL);
        if (finding->kind == KIND_ACCUMULATION) {
            put_field(card, "explanation", taken_json(SENTENCE(put_reason, report, finding)));
            put_field(card, "fails", json_boolean(fails_strict(report, finding)));
        }
        g_autoptr(GString) facts = g_string_new(NULL);
        if (finding->request.culprit) {
            put_location(
                g_string_append(facts, INDENT "Allocated on a library's own thread, while this line ran: "),
                finding->request.culprit);
            g_string_append_c(facts, '\n');
        }
        write_facts(facts, finding, report->run);
        put_field(card, "facts", text_json(facts->str));
        json_array_append_new(cards, card);
    }
}

static json_t *timeline_json(const struct timeline *timeline, guint process)
{
    json_t *x = json_array(), *series = json_array();
    for (size_t i = 0; i < timeline->count; i++)
        json_array_append_new(x, json_real(timeline->x[i]));
    for (int category = 0; category < CATEGORY_COUNT; category++) {
        json_t *kibibytes = json_array();
        size_t used = timeline->count;
        while (used && !timeline->bytes[category][used - 1])
            used--;
        for (size_t i = 0; i < used; i++)
            json_array_append_new(kibibytes, whole_json(timeline->bytes[category][i] / 1024));
        json_array_append_new(series, kibibytes);
    }
    return json_pack("{sisisbsoso}", "process", (int)process, "device", timeline->device, "inSteps",
                     timeline->in_steps, "x", x, "kibibytes", series);
}

static json_t *band_json(const struct phase *phase, guint process)
{
    json_t *band = json_pack("{sisssf}", "process", (int)process, "kind", phase_kind_name(phase->kind),
                             "steps", phase->steps);
    put_field(band, "from", json_real(phase->from_x));
    put_field(band, "until", json_real(phase->until_x));
    put_field(band, "loop", phase->loop ? taken_json(SENTENCE(put_file_and_line, phase->loop)) : NULL);
    put_field(band, "unit", json_string(phase->step.kind == STEP_REQUEST ? "request" : "step"));
    return band;
}

/* Processes are named by their place in the list, as a pid may come twice. */
static void add_processes(json_t *page, const struct report *report)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    json_t *tree = json_array(), *timelines = json_array(), *bands = json_array();
    FOR_EACH (struct process, process, report->run->processes) {
        int parent = process->parent ? GPOINTER_TO_INT(g_hash_table_lookup(numbers, process->parent)) : -1;
        g_hash_table_insert(numbers, process, GUINT_TO_POINTER(g_hash_table_size(numbers)));
        json_array_append_new(tree, json_pack("{sisoso}", "parent", parent, "brief",
                                              taken_json(SENTENCE(put_command, process->image->command)),
                                              "ending", taken_json(SENTENCE(put_end, process))));
    }
    FOR_EACH (const struct timeline, timeline, report->timelines)
        if (timeline->count > 1)
            json_array_append_new(
                timelines,
                timeline_json(timeline, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, timeline->process))));
    FOR_EACH (const struct phase, phase, report->phases)
        json_array_append_new(
            bands, band_json(phase, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, phase->process))));
    put_field(page, "phases", bands);
    put_field(page, "tree", tree);
    put_field(page, "timelines", timelines);
}

/* printf would take longer than all the rest of a large page. */
static void put_cell(GString *column, guint64 number)
{
    char digits[24], *end = digits + sizeof digits, *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    *--start = ',';
    start += !column->len;
    g_string_append_len(column, start, end - start);
}

/* Columns, as there may be a million calls. A caller is counted from 1; a root has 0, and its resource for a
 * frame. Amounts are rows of a call's index and its measures. */
static void put_calls(GString *out, GPtrArray *calls)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) callers = g_string_new(NULL), frame_of = g_string_new(NULL),
                       amounts = g_string_new(NULL);
    g_string_append(out, "{\"frames\":[");
    FOR_EACH (const struct call, call, calls) {
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, call->location));
        if (call->location && !number) {
            number = g_hash_table_size(numbers) + 1;
            g_hash_table_insert(numbers, (void *)call->location, GUINT_TO_POINTER(number));
            put_json(g_string_append(out, number > 1 ? "," : ""), frame_json(call->location), false);
        }
        put_cell(callers, call->caller ? call->caller->index + 1 : 0);
        put_cell(frame_of, call->location ? number - 1 : call->resource);
        if (!call->own[MEASURE_HELD] && !call->own[MEASURE_GROWTH] && !call->own[MEASURE_PEAK])
            continue;
        put_cell(amounts, call->index);
        for (int measure = 0; measure < MEASURE_COUNT; measure++)
            put_cell(amounts, (guint64)MIN(call->own[measure], 0x1p62));
    }
    g_string_append_printf(out, "],\"callers\":[%s],\"frameOf\":[%s],\"amounts\":[%s]}", callers->str,
                           frame_of->str, amounts->str);
}

static void add_vocabulary(json_t *page)
{
    json_t *categories = json_array(), *measures = json_array(), *kinds = json_array();
    for (int category = 0; category < CATEGORY_COUNT; category++)
        json_array_append_new(categories, json_string(category_labels[category]));
#define X(id, name) json_array_append_new(measures, json_string(name));
    MEASURES(X)
#undef X
    for (const struct resource *resource = resources; resource < resources + MLEAK_RESOURCE_COUNT; resource++)
        json_array_append_new(kinds, json_pack("{sssssb}", "name", resource->name, "title", resource->title,
                                               "inBytes", (int)(resource->judged_by & MLEAK_BY_BYTES)));
    put_field(page, "causes", categories);
    put_field(page, "measures", measures);
    put_field(page, "resources", kinds);
}

void put_page_data(GString *out, const struct report *report)
{
    json_t *page = report_json(report), *cards = json_array(), *accumulations = json_array();
    g_autoptr(GPtrArray) ordered = accumulations_in_order(report);
    add_cards(cards, report->findings, report);
    add_cards(cards, report->excused, report);
    add_cards(accumulations, ordered, report);
    put_field(page, "omittedAccumulations",
              json_integer(ordered->len - (json_int_t)json_array_size(accumulations)));
    put_field(page, "accumulations", accumulations);
    put_field(page, "findings", cards);
    json_object_del(page, "excused");
    put_field(
        page, "omitted",
        json_integer(report->findings->len + report->excused->len - (json_int_t)json_array_size(cards)));
    add_processes(page, report);
    add_vocabulary(page);
    g_autoptr(GString) data = g_string_new(NULL), text = g_string_new(NULL);
    write_failures(&(struct printer){text, false}, report, true);
    put_field(page, "failures", text_json(text->str));
    write_peaks(&(struct printer){g_string_truncate(text, 0), false}, report, PEAKS_HIGHEST);
    put_field(page, "peaks", text_json(text->str));
    put_json(g_string_append_c(data, '['), page, false);
    put_calls(g_string_append_c(data, ','), report->calls);
    g_string_append_c(data, ']');
    /* Without a less-than sign, nothing in it can end the element. */
    for (const char *rest = data->str, *sign; *rest; rest = *sign ? sign + 1 : sign) {
        sign = strchrnul(rest, '<');
        g_string_append(g_string_append_len(out, rest, sign - rest), *sign ? "\\u003c" : "");
    }
}
