/* SARIF 2.1.0, which code scanning shows beside the line. */
#include "reports/model/native_names.h"
#include "reports/render/accumulations.h"
#include "reports/render/json.h"
#include "reports/render/keepers.h"
#include "reports/render/text.h"

#define ROOT_ID "%SRCROOT%"

enum { MOST_FRAMES = 64 };

struct sarif {
    const struct report *report;
    const char *workspace;
    json_t *rules, *results;
    GHashTable *rule_numbers; /* id -> 1 + index */
};

/* In a message, brackets make links and braces make placeholders. Takes the text. */
static json_t *message_json(char *text)
{
    GString *escaped = g_string_new(NULL);
    for (const char *letter = text; *letter; letter++) {
        if (strchr("[]\\{}", *letter))
            g_string_append_c(escaped, *letter == '{' || *letter == '}' ? *letter : '\\');
        g_string_append_c(escaped, *letter);
    }
    g_free(text);
    return json_pack("{so}", "text", taken_json(g_strchomp(g_string_free(escaped, false))));
}

static const char *beneath(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    return length > 1 && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* Code scanning finds a file by its path in the repository. A pack may come from another checkout. */
static json_t *artifact_json(const struct sarif *sarif, const char *given, const struct process *process)
{
    g_autofree char *path = given[0] == '/' ? g_canonicalize_filename(given, NULL) : g_strdup(given);
    const char *relative = path[0] == '/' ? beneath(path, sarif->workspace) : path;
    if (!relative)
        relative = beneath(path, process->image->directory);
    g_autofree char *escaped = g_uri_escape_string(relative ? relative : path, "/", false);
    return relative ? json_pack("{ssss}", "uri", escaped, "uriBaseId", ROOT_ID)
                    : json_pack("{ss+}", "uri", "file://", escaped);
}

/* A result without a file is not shown at all, so the module or the program stands in. */
static json_t *place_json(const struct sarif *sarif, const struct location *location,
                          const struct process *process)
{
    const struct module *module = location ? location->frame->module : NULL;
    bool has_file = location && location->path && !location->frame->cell;
    const char *path = has_file ? location->path : module ? module->path : process->image->executable;
    json_t *physical = json_pack("{so}", "artifactLocation", artifact_json(sarif, path, process));
    json_t *object = json_pack("{so}", "physicalLocation", physical);
    if (!location)
        return object;
    if (has_file && location->line)
        put_field(physical, "region", json_pack("{sI}", "startLine", (json_int_t)location->line));
    if (location->function)
        put_field(object, "logicalLocations",
                  json_pack("[{soss}]", "fullyQualifiedName", taken_json(readable_function(location)), "kind",
                            "function"));
    put_field(object, "message", message_json(SENTENCE(put_location, location)));
    return object;
}

/* Takes the id and the description. */
static json_t *add_result(struct sarif *sarif, char *id, char *description, const char *level, char *message)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(sarif->rule_numbers, id));
    if (!number) {
        json_array_append_new(sarif->rules,
                              json_pack("{sss{ss}s{ss}s{ss}}", "id", id, "shortDescription", "text",
                                        description, "fullDescription", "text", description, "help", "text",
                                        "`mleak report --format html` shows how it grew."));
        number = (int)json_array_size(sarif->rules);
    }
    json_t *result = json_pack("{sssissso}", "ruleId", id, "ruleIndex", number - 1, "level", level, "message",
                               message_json(message));
    json_array_append_new(sarif->results, result);
    g_hash_table_insert(sarif->rule_numbers, id, GINT_TO_POINTER(number));
    g_free(description);
    return result;
}

/* Takes the message. */
static void add_related(const struct sarif *sarif, json_t *places, const struct location *location,
                        const struct finding *finding, char *message)
{
    json_t *place = place_json(sarif, location, finding->processes->pdata[0]);
    put_field(place, "id", json_integer((json_int_t)json_array_size(places) + 1));
    put_field(place, "message", message_json(message));
    json_array_append_new(places, place);
}

/* The other keepers' lines, and the allocating ones. */
static json_t *related_json(const struct sarif *sarif, const struct finding *finding)
{
    json_t *places = json_array();
    const struct location *shown = main_trace(finding)->culprit;
    FOR_EACH (const struct keeper, keeper, finding->keepers) {
        g_autofree char *name = SENTENCE(put_keeper, keeper);
        if (keeper->line.culprit && !is_same_line(keeper->line.culprit, shown))
            add_related(sarif, places, keeper->line.culprit, finding,
                        g_strconcat("Also kept by ", name, NULL));
    }
    g_autoptr(GArray) lines = allocating_lines(finding);
    for (guint i = 0; i < MIN(lines->len, MOST_FRAMES); i++) {
        const struct location *line = g_array_index(lines, struct allocating_line, i).at;
        if (!is_same_line(line, shown))
            add_related(sarif, places, line, finding, g_strdup("Allocated here"));
    }
    if (!json_array_size(places))
        g_clear_pointer(&places, json_decref);
    return places;
}

static json_t *stacks_json(const struct sarif *sarif, const struct finding *finding)
{
    json_t *frames = json_array();
    FOR_EACH (const struct location, location, finding->trace.stack)
        if (location->kind != CODE_PLUMBING && json_array_size(frames) < MOST_FRAMES)
            json_array_append_new(
                frames,
                json_pack("{so}", "location", place_json(sarif, location, finding->processes->pdata[0])));
    return json_pack("[{so}]", "frames", frames);
}

static char *result_text(const struct report *report, const struct finding *finding)
{
    GString *text = g_string_new(NULL);
    write_finding(&(struct printer){text, false}, finding, report->run);
    if (finding->kind == KIND_ACCUMULATION)
        put_reason(g_string_append(text, INDENT), report, finding);
    return g_string_free(text, false);
}

static void add_finding(struct sarif *sarif, const struct finding *finding)
{
    const struct resource *resource = &resources[finding->resource];
    const char *kind = finding_kind_name(finding->kind);
    json_t *result = add_result(
        sarif, g_strconcat(kind, "/", resource->name, NULL), g_strconcat(resource->title, ": ", kind, NULL),
        is_of_blocks(finding) ? "error" : "warning", result_text(sarif->report, finding));
    put_field(
        result, "locations",
        json_pack("[o]", place_json(sarif, main_trace(finding)->culprit, finding->processes->pdata[0])));
    put_field(result, "relatedLocations", related_json(sarif, finding));
    put_field(result, "stacks", stacks_json(sarif, finding));
    put_field(result, "partialFingerprints", json_pack("{ss}", "mleakId/v1", (char *)finding->ids->pdata[0]));
    if (sarif->report->has_baseline)
        put_field(result, "baselineState", json_string("new"));
    put_field(result, "suppressions", json_array());
    put_field(result, "properties",
              json_pack("{soso}", "bytes", whole_json(finding->bytes), "count", whole_json(finding->count)));
}

static void add_budget(struct sarif *sarif, enum budget_kind kind)
{
    json_t *result = add_result(sarif, g_strconcat("budget/", budget_name(kind), NULL),
                                g_strconcat("Over the budget for ", budget_name(kind), NULL), "error",
                                SENTENCE(put_budget, sarif->report, kind));
    put_field(result, "locations",
              json_pack("[o]", place_json(sarif, NULL, sarif->report->run->processes->pdata[0])));
    put_field(result, "suppressions", json_array());
    put_field(result, "baselineState", sarif->report->has_baseline ? json_string("new") : NULL);
}

static json_t *invocation_json(const struct report *report)
{
    json_t *notices = json_array();
    FOR_EACH (const struct remark, loss, report->losses)
        json_array_append_new(notices, json_pack("{ssso}", "level", "error", "message",
                                                 message_json(SENTENCE(put_remark, loss))));
    FOR_EACH (const struct remark, note, report->notes)
        json_array_append_new(notices, json_pack("{ssso}", "level", "note", "message",
                                                 message_json(SENTENCE(put_remark, note))));
    /* A result would be an open alert, though the gate passed. */
    FOR_EACH (const struct finding, accumulation, report->accumulations) {
        g_autofree char *line = SENTENCE(put_accumulation, report, accumulation);
        if (!fails_strict(report, accumulation))
            json_array_append_new(notices, json_pack("{ssso}", "level", "note", "message",
                                                     message_json(g_strconcat("accumulated ", line, NULL))));
    }
    FOR_EACH (const struct suppression, unused, report->unused_suppressions)
        json_array_append_new(notices, json_pack("{ssso}", "level", "note", "message",
                                                 message_json(SENTENCE(put_unused, unused))));
    return json_pack("{sbso}", "executionSuccessful", !report->losses->len, "toolExecutionNotifications",
                     notices);
}

void render_sarif(const struct report *report, const struct render_settings *settings, GString *out)
{
    g_autoptr(GHashTable) rule_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct sarif sarif = {report, settings->workspace, json_array(), json_array(), rule_numbers};
    /* GitHub ignores `suppressions`, so an excused finding would be an open alert. */
    FOR_EACH (const struct finding, finding, report->findings)
        add_finding(&sarif, finding);
    FOR_EACH (const struct finding, accumulation, report->accumulations)
        if (fails_strict(report, accumulation))
            add_finding(&sarif, accumulation);
    for (int kind = 0; kind < BUDGET_COUNT; kind++)
        if (is_exceeded(&report->budgets[kind]))
            add_budget(&sarif, kind);
    json_t *run =
        json_pack("{s{s{ssssso}}s[o]so}", "tool", "driver", "name", "mleak", "semanticVersion", MLEAK_VERSION,
                  "rules", sarif.rules, "invocations", invocation_json(report), "results", sarif.results);
    put_json(out,
             json_pack(
                 "{sssss[o]}", "$schema",
                 "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
                 "version", "2.1.0", "runs", run),
             true);
    g_string_append_c(out, '\n');
}
