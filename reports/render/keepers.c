#include "reports/render/keepers.h"

#include "reports/render/advice.h"

enum { STEPS_AT_EACH_END = 3, TYPES_SHOWN = 4 };

static void put_scope(GString *out, const char *lead, const struct path_step *root)
{
    if (!root->scope)
        return;
    g_string_append(out, lead);
    put_untrusted(out, root->scope);
    bool is_function = root->via != MLEAK_VIA_STATIC && root->via != MLEAK_VIA_GLOBAL &&
                       root->via != MLEAK_VIA_STACK && !g_str_has_suffix(root->scope, ">");
    g_string_append(out, is_function ? "()" : "");
}

static const char *kind_of(enum mleak_via via)
{
    static const char *const kinds[MLEAK_VIA_COUNT] = {[MLEAK_VIA_GLOBAL] = "a global",
                                                       [MLEAK_VIA_LOCAL] = "a local",
                                                       [MLEAK_VIA_TEMPORARY] = "a temporary",
                                                       [MLEAK_VIA_STATIC] = "a static variable",
                                                       [MLEAK_VIA_STACK] = "a thread's own variable",
                                                       [MLEAK_VIA_ATTRIBUTE] = "an attribute",
                                                       [MLEAK_VIA_CLOSURE] = "a closure's variable",
                                                       [MLEAK_VIA_DEFAULT] = "a default argument",
                                                       [MLEAK_VIA_KEY] = "an item",
                                                       [MLEAK_VIA_INDEX] = "an item",
                                                       [MLEAK_VIA_ITEM] = "an item",
                                                       [MLEAK_VIA_POINTER] = "a native block"};
    return kinds[via];
}

void put_nameless(GString *out, const struct keeper *keeper)
{
    const struct path_step *root = name_root(keeper->seen);
    g_string_append(out, kind_of(root->via));
    put_scope(out, " in ", root);
}

void put_keeper(GString *out, const struct keeper *keeper)
{
    const struct path_step *root = name_root(keeper->seen);
    if (!keeper->name) {
        put_nameless(out, keeper);
        return;
    }
    g_string_append_c(out, '`');
    put_untrusted(out, keeper->name);
    g_string_append_c(out, '`');
    if (root->via == MLEAK_VIA_CLOSURE)
        put_scope(out, " in the closure of ", root);
    else if (root->via == MLEAK_VIA_DEFAULT)
        put_scope(out, " in the default arguments of ", root);
    else if (root->via != MLEAK_VIA_GLOBAL)
        put_scope(out, " in ", root);
}

/* C++ names lose their templates' arguments, and their namespaces if those are nested. */
static void put_type(GString *out, const char *type)
{
    g_autoptr(GString) brief = g_string_new(NULL);
    put_native_name(brief, type);
    if (g_str_has_suffix(brief->str, "<>"))
        g_string_truncate(brief, brief->len - 2);
    const char *last = g_strrstr(brief->str, "::");
    g_string_append(out, last && last != strstr(brief->str, "::") ? last + 2 : brief->str);
}

static void put_contents(GString *out, const struct seen_keeper *seen)
{
    g_autoptr(GString) type = g_string_new(NULL);
    put_type(type, seen->type ? seen->type : "container");
    const char *word = type->str + strspn(type->str, "_");
    bool vowel = (*word && strchr("aeioAEIO", *word)) || g_ascii_strncasecmp(word, "un", 2) == 0;
    g_string_append_printf(out, ", %s %s", vowel ? "an" : "a", type->str);
    if (seen->items >= 0)
        put_counted(g_string_append(out, " of "), (double)seen->items, "item", "items");
    if (seen->bound >= 0)
        put_number(g_string_append(out, " with room for "), (double)seen->bound);
}

void put_keeper_in_full(GString *out, const struct keeper *keeper)
{
    const struct seen_keeper *seen = keeper->seen;
    const char *route = route_of(keeper->cause);
    put_keeper(out, keeper);
    if (seen->items >= 0 || seen->bound >= 0 || (seen->type && !route))
        put_contents(out, seen);
    if (route)
        g_string_append_printf(out, ", through %s", route);
    if (route && keeper->links > 1)
        put_counted(g_string_append(out, " of "), (double)keeper->links, "step", "steps");
}

void put_step_name(GString *out, const struct path_step *step)
{
    g_autofree char *name = step->name ? step_name(step) : NULL;
    if (step->via != MLEAK_VIA_POINTER)
        put_untrusted(out, name ? name : kind_of(step->via));
}

void put_step_type(GString *out, const struct path_step *step)
{
    if (step->type || step->via == MLEAK_VIA_POINTER || step->repeats > 1)
        put_type(out, step->type ? step->type : "native block");
    if (step->repeats > 1)
        put_number(g_string_append(out, " x "), (double)step->repeats);
}

static void put_step(GString *out, const struct path_step *step)
{
    g_autoptr(GString) name = g_string_new(NULL), type = g_string_new(NULL);
    put_step_name(name, step);
    put_step_type(type, step);
    g_string_append_printf(out, name->len && type->len ? "%s (%s)" : "%s%s", name->str, type->str);
}

/* The first step, the last two, and those that tell most: the keeper, the one before it, and chains. */
static bool is_shown(const struct seen_keeper *keeper, size_t index)
{
    return keeper->length <= 2 * STEPS_AT_EACH_END || !index || index + 2 >= keeper->length ||
           (index < keeper->named && index + STEPS_AT_EACH_END >= keeper->named) ||
           keeper->path[index].repeats > 1;
}

void put_path(GString *out, const struct seen_keeper *keeper)
{
    for (size_t i = 0; i < keeper->length; i++) {
        if (is_shown(keeper, i))
            put_step(g_string_append(out, i ? " > " : ""), &keeper->path[i]);
        else if (is_shown(keeper, i - 1))
            g_string_append(out, " > ...");
    }
}

void put_share(GString *out, double share)
{
    g_string_append_printf(out, share < 0.005 ? "under 1%%" : "%.0f%%", share * 100);
}

static const char *const reasons[NO_KEEPER_COUNT] = {
    [NO_KEEPER_GC_CYCLE] = "Nothing keeps it: it is garbage in a reference cycle",
    [NO_KEEPER_NATIVE_CYCLE] = "No variable keeps it: it is in a reference cycle through native code",
    [NO_KEEPER_REFCOUNT] = "No variable keeps it: its objects count more references than there are",
    [NO_KEEPER_UNREFERENCED] =
        "No variable or object was seen to lead to it. If it is yours, release it where it was acquired. "
        "If a library took it, suspect that library's cache, or follow where this line's results go",
    [NO_KEEPER_SCATTERED] = "No one keeper has much of it. Follow where this line's results go",
    [NO_KEEPER_WEAK_EVIDENCE] =
        "Its keeper is not known, as the evidence for each was too weak. Follow where "
        "this line's results go",
    [NO_KEEPER_TOO_LARGE] = "Its keeper is not known, as the heap was too large to search. Run the job with "
                            "less data",
    [NO_KEEPER_ALLOCATOR] =
        "Its keeper is not known, as mleak cannot tell this malloc's blocks apart. Run the "
        "job with glibc's",
    [NO_KEEPER_TOO_EARLY] =
        "Its keeper is not known, as no snapshot saw enough of the growth. Let the job run "
        "longer",
    [NO_KEEPER_NO_ROOM] = "Its keeper is not known, as there was too little free memory for a snapshot. Run "
                          "the job with more memory or less data",
    [NO_KEEPER_FAILED] = "Its keeper is not known, as a snapshot could not be taken or read. A sandbox or a "
                         "limit on processes can prevent that",
    [NO_KEEPER_UNREADABLE] = "Its keeper is not known, as the file of keepers could not be read"};

void put_no_keeper(GString *out, const struct no_keeper *no_keeper)
{
    const char *const *types = no_keeper->types;
    const char *words = reasons[no_keeper->reason];
    size_t first = strcspn(words, "."), count = 0;
    g_string_append_len(out, words, (gssize)first);
    for (; types && types[count] && count < TYPES_SHOWN; count++)
        put_type(g_string_append(out, count ? ", " : " ("), types[count]);
    g_string_append_printf(out, "%s%s.", !count ? "" : types[count] ? ", ...)" : ")", words + first);
}
