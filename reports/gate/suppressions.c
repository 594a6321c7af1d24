#include "reports/gate/suppressions.h"

#include "reports/model/native_names.h"
#include "reports/support/files.h"

enum { LARGEST_FILE_MIB = 1, MOST_ENTRIES = 10000, LONGEST_PATTERN = 4096 };

/* Sampling and temporaries leave a little of every leak without a keeper. More could be another leak. */
static const double MOST_OF_A_LEAK = 0.75;

/* The patterns are globs, in which only `*` is special. */
struct entry {
    struct suppression shown;
    bool is_of_keeper;
    char *anywhere;
    char *file, *in_folder, *place; /* of FILE:FUNCTION and FILE:LINE; otherwise NULL */
    bool used;
};

struct suppressions {
    GPtrArray *entries;
    /* location -> the entries that it matches, as a caller of the blamed line and as no caller of it */
    GHashTable *matches[2];
};

static void entry_free(struct entry *entry)
{
    g_free(entry->shown.file);
    g_free(entry->shown.text);
    g_free(entry->anywhere);
    g_free(entry->file);
    g_free(entry->in_folder);
    g_free(entry->place);
    g_free(entry);
}

struct suppressions *suppressions_new(void)
{
    struct suppressions *suppressions = g_new(struct suppressions, 1);
    suppressions->entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    for (size_t i = 0; i < G_N_ELEMENTS(suppressions->matches); i++)
        suppressions->matches[i] = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return suppressions;
}

void suppressions_free(struct suppressions *suppressions)
{
    if (!suppressions)
        return;
    g_ptr_array_unref(suppressions->entries);
    for (size_t i = 0; i < G_N_ELEMENTS(suppressions->matches); i++)
        g_hash_table_unref(suppressions->matches[i]);
    g_free(suppressions);
}

/* LeakSanitizer's patterns match any part of a name unless ^ or $ ties them to an end. Its C++ names have
 * parameter lists, and ours do not. */
static char *glob_for_anywhere(const char *pattern, bool is_of_keeper)
{
    bool from_start = pattern[0] == '^';
    pattern += from_start;
    size_t length = strcspn(pattern, "$");
    for (size_t i = 1; !is_of_keeper && i < length; i++)
        if (pattern[i] == '(' && (g_ascii_isalnum(pattern[i - 1]) || pattern[i - 1] == '_') &&
            !(i >= strlen("operator") && g_str_has_prefix(pattern + i - strlen("operator"), "operator")))
            length = i;
    return g_strdup_printf("%s%.*s%s", from_start ? "" : "*", (int)length, pattern,
                           pattern[length] ? "" : "*");
}

static const char *lone_colon(const char *pattern)
{
    for (const char *colon = pattern; (colon = strchr(colon, ':')); colon += strspn(colon, ":"))
        if (colon[1] != ':')
            return colon;
    return NULL;
}

static void add_entry(struct suppressions *suppressions, const char *path, unsigned number,
                      const char *pattern, bool is_of_keeper)
{
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){
        {g_strdup(path), number, g_strconcat(is_of_keeper ? "keeper:" : "leak:", pattern, NULL)},
        is_of_keeper,
        .anywhere = glob_for_anywhere(pattern, is_of_keeper)};
    const char *colon = lone_colon(pattern);
    if (colon) {
        entry->file = g_strstrip(g_strndup(pattern, (size_t)(colon - pattern)));
        entry->in_folder =
            g_strconcat("*/", entry->file + (g_str_has_prefix(entry->file, "./") ? 2 : 0), NULL);
        entry->place = g_strstrip(g_strdup(colon + 1));
    }
    g_ptr_array_add(suppressions->entries, entry);
}

/* Text pasted from a web page has no-break spaces, and files joined by cat have marks in the middle. */
static char *without_comment(char *line)
{
    static const char *const spaces[] = {"\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b"};
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        for (char *space = line; (space = strstr(space, spaces[i]));)
            memset(space, ' ', strlen(spaces[i]));
    for (char *hash = line; (hash = strchr(hash, '#')); hash++)
        if (hash == line || g_ascii_isspace(hash[-1])) {
            *hash = '\0';
            break;
        }
    return g_strstrip(line);
}

/* What follows "WORD:", or NULL. */
static const char *pattern_after(const char *line, const char *word)
{
    if (g_ascii_strncasecmp(line, word, strlen(word)) != 0)
        return NULL;
    const char *colon = line + strlen(word) + strspn(line + strlen(word), " \t");
    return *colon == ':' ? colon + 1 + strspn(colon + 1, " \t") : NULL;
}

/* Returns what is wrong with the line, or NULL. */
static const char *read_line(struct suppressions *suppressions, const char *path, unsigned number, char *line)
{
    if (strlen(line) > LONGEST_PATTERN)
        return "is longer than the limit of 4,096 bytes";
    if (!*without_comment(line))
        return NULL;
    const char *of_keeper = pattern_after(line, "keeper");
    const char *pattern = of_keeper ? of_keeper : pattern_after(line, "leak");
    if (!pattern)
        return "is not a suppression; write leak:PATTERN or keeper:PATTERN, or begin a comment with #";
    if (!pattern[strspn(pattern, "^$")])
        return of_keeper ? "has no pattern; name a variable after keeper:"
                         : "has no pattern; name a function, a file or a library after leak:";
    if (suppressions->entries->len == MOST_ENTRIES)
        return "is past the limit of 10,000 suppressions";
    add_entry(suppressions, path, number, pattern, of_keeper != NULL);
    return NULL;
}

bool suppressions_read(struct suppressions *suppressions, const char *path, char **problem)
{
    g_autofree char *text = read_text(path, LARGEST_FILE_MIB, problem);
    char *rest = text;
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        const char *fault = read_line(suppressions, path, number, line);
        if (fault) {
            *problem = g_strdup_printf("%s:%u: `%.60s` %s", path, number, line, fault);
            return false;
        }
    }
    return text != NULL;
}

/* Not GPatternSpec, which needs valid UTF-8 and gives `?` a meaning. */
static bool glob_matches(const char *glob, const char *text)
{
    const char *after_star = NULL, *retry = NULL;
    while (text && *text) {
        if (*glob == '*')
            after_star = ++glob, retry = text;
        else if (*glob == *text)
            glob++, text++;
        else if (after_star)
            glob = after_star, text = ++retry;
        else
            return false;
    }
    return text && !glob[strspn(glob, "*")];
}

static bool is_the_file(const struct entry *entry, const char *path)
{
    return glob_matches(entry->file, path) || glob_matches(entry->in_folder, path);
}

/* Rust's match as they are stored, as JSON gives them, and as the text does. */
static bool function_matches(const char *glob, const struct location *location)
{
    if (glob_matches(glob, location->function))
        return true;
    g_autofree char *brief =
        location->function && !location->frame->python ? brief_rust_name(location->function) : NULL;
    g_autofree char *full = brief ? readable_function(location) : NULL;
    return glob_matches(glob, brief) || glob_matches(glob, full);
}

static bool entry_matches(const struct entry *entry, const struct location *location, bool is_caller)
{
    const char *module = location->frame->module ? location->frame->module->path : NULL;
    if (function_matches(entry->anywhere, location) || glob_matches(entry->anywhere, location->path) ||
        glob_matches(entry->anywhere, module))
        return true;
    if (!entry->file || is_caller || !(is_the_file(entry, location->path) || is_the_file(entry, module)))
        return false;
    char line[16];
    g_snprintf(line, sizeof line, "%u", location->line);
    return function_matches(entry->place, location) || glob_matches(entry->place, line);
}

static GPtrArray *entries_for(struct suppressions *suppressions, const struct location *location,
                              bool is_caller)
{
    GPtrArray *entries = g_hash_table_lookup(suppressions->matches[is_caller], location);
    if (entries)
        return entries;
    g_hash_table_insert(suppressions->matches[is_caller], (void *)location, entries = g_ptr_array_new());
    FOR_EACH (struct entry, entry, suppressions->entries)
        if (!entry->is_of_keeper && entry_matches(entry, location, is_caller))
            g_ptr_array_add(entries, entry);
    return entries;
}

const struct suppression *suppressions_match(struct suppressions *suppressions, const struct trace *trace)
{
    const struct suppression *first = NULL;
    bool is_caller = false;
    FOR_EACH (const struct location, location, trace->stack) {
        GPtrArray *entries = entries_for(suppressions, location, is_caller);
        FOR_EACH (struct entry, entry, entries) {
            entry->used = true;
            first = first ? first : &entry->shown;
        }
        is_caller |= location == trace->culprit;
    }
    return first;
}

const struct suppression *suppressions_match_keepers(struct suppressions *suppressions, GPtrArray *keepers)
{
    const struct suppression *first = NULL;
    bool all_match = true;
    double share = 0;
    FOR_EACH (const struct keeper, keeper, keepers) {
        bool matches = false;
        FOR_EACH (struct entry, entry, suppressions->entries) {
            if (entry->is_of_keeper && glob_matches(entry->anywhere, keeper->name)) {
                entry->used = matches = true;
                first = first ? first : &entry->shown;
            }
        }
        all_match &= matches;
        share += keeper->share;
    }
    return all_match && share >= MOST_OF_A_LEAK ? first : NULL;
}

void suppressions_add_unused(const struct suppressions *suppressions, GPtrArray *unused)
{
    FOR_EACH (struct entry, entry, suppressions->entries)
        if (!entry->used)
            g_ptr_array_add(unused, &entry->shown);
}
