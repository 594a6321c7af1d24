#include "reports/gate/identity.h"

static char *digest(const GString *text, size_t digits)
{
    char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
    hex[digits] = '\0';
    return hex;
}

/* An inlined function may come without its scope and its template's arguments, so both are dropped. */
static void add_bare_function(GString *place, const char *function)
{
    size_t start = place->len;
    for (int depth = 0; *function; function++) {
        depth += *function == '<';
        if (!depth && *function == ':')
            g_string_truncate(place, start);
        else if (!depth)
            g_string_append_c(place, *function);
        depth -= *function == '>' && depth;
    }
}

static void add_place(GString *place, const struct location *culprit)
{
    const struct module *module = culprit->frame->module;
    g_autofree char *stem = library_stem(module ? module->path : "");
    g_string_append_printf(place, "\n%s\n", culprit->file ? last_part(culprit->file) : stem);
    if (culprit->frame->python)
        g_string_append(place, culprit->function);
    else if (culprit->function)
        add_bare_function(place, culprit->function);
}

/* Neither spaces nor a comment at its end make it another line. */
static void add_code(GString *code, const char *source, bool python)
{
    for (const char *at = source; *at; at++) {
        bool opens_comment = python ? *at == '#' : at[0] == '/' && (at[1] == '/' || at[1] == '*');
        if (opens_comment && at > source && g_ascii_isspace(at[-1]))
            break;
        if (!g_ascii_isspace(*at))
            g_string_append_c(code, *at);
    }
}

static char *identify_by(const struct finding *finding, const struct location *culprit, const char *source)
{
    g_autoptr(GString) place = g_string_new(finding_kind_name(finding->kind)), code = g_string_new(NULL);
    g_string_append_printf(place, "\n%s", resources[finding->resource].name);
    /* The line that is shown for growth in a total is a guess, which may differ from run to run. */
    culprit = is_of_blocks(finding) ? culprit : NULL;
    if (culprit)
        add_place(place, culprit);
    if (!culprit || !source)
        return digest(place, PLACE_DIGITS);
    add_code(code, source, culprit->frame->python);
    g_autofree char *first = digest(place, PLACE_DIGITS), *second = digest(code, LINE_DIGITS);
    return g_strconcat(first, "-", second, NULL);
}

char *identify(const struct finding *finding)
{
    return identify_by(finding, finding->trace.culprit, finding->trace.source);
}

char *identify_as_formerly(const struct finding *finding)
{
    if (!finding->trace.former)
        return identify(finding);
    struct location former = *finding->trace.former;
    former.file = former.frame->sent_as ? former.frame->sent_as : former.file;
    return identify_by(finding, &former, former.frame->sent_as ? NULL : finding->trace.former_source);
}

bool is_valid_id(const char *id)
{
    static const char hex[] = "0123456789abcdef";
    if (strspn(id, hex) != PLACE_DIGITS)
        return false;
    const char *rest = id + PLACE_DIGITS;
    return !*rest || (*rest == '-' && strspn(rest + 1, hex) == LINE_DIGITS && !rest[1 + LINE_DIGITS]);
}

/* Pairs those that are still free and whose first `length` and `other_length` letters are equal. */
static void pair_by_prefix(GPtrArray *ids, size_t length, GPtrArray *others, size_t other_length,
                           int *partners, bool *taken)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < others->len; i++) {
        g_autofree char *key = g_strndup(others->pdata[i], other_length);
        GQueue *queue = g_hash_table_lookup(waiting, key);
        if (!queue)
            g_hash_table_insert(waiting, g_steal_pointer(&key), queue = g_queue_new());
        if (!taken[i])
            g_queue_push_tail(queue, GUINT_TO_POINTER(i));
    }
    for (guint i = 0; i < ids->len; i++) {
        g_autofree char *key = g_strndup(ids->pdata[i], length);
        GQueue *queue = g_hash_table_lookup(waiting, key);
        if (partners[i] < 0 && queue && queue->length) {
            partners[i] = GPOINTER_TO_INT(g_queue_pop_head(queue));
            taken[partners[i]] = true;
        }
    }
}

int *pair_ids(GPtrArray *ids, GPtrArray *others)
{
    enum { WHOLE = PLACE_DIGITS + 1 + LINE_DIGITS };
    int *partners = g_new(int, ids->len + 1);
    g_autofree bool *taken = g_new0(bool, others->len + 1);
    for (guint i = 0; i <= ids->len; i++)
        partners[i] = -1;
    pair_by_prefix(ids, WHOLE, others, WHOLE, partners, taken);
    pair_by_prefix(ids, WHOLE, others, PLACE_DIGITS, partners, taken);
    pair_by_prefix(ids, PLACE_DIGITS, others, WHOLE, partners, taken);
    return partners;
}
