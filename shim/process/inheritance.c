#include "shim/process/inheritance.h"

#include "common/folder.h"
#include "shim/base/options.h"
#include "shim/process/package.h"
#include "shim/tracker/state.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define SEPARATORS " :"

#define X(field, name, ...) name "=",
static const char *const names[] = {TREE_VARIABLE "=", MINE_VARIABLE "=", PACKAGE_VARIABLE "=", OPTIONS(X)};
#undef X

static struct {
    char shim[PATH_MAX];
    const char *file_name;
    char *entries[COUNT_OF(names)];
    char text[2 * PATH_MAX];
} own = {.file_name = ""};

static bool starts_with(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0;
}

/* The loader goes by the last, if there are several. */
static const char *entry_for(char *const *variables, const char *name)
{
    const char *found = NULL;
    for (; variables && *variables; variables++)
        found = starts_with(*variables, name) ? *variables : found;
    return found;
}

void inheritance_start(void)
{
    Dl_info self;
    if (!dladdr(&own, &self))
        return;
    own.file_name = basename(self.dli_fname);
    if (!options.keep_preload) /* nothing else needs the rest */
        return;
    if (!realpath(self.dli_fname, own.shim))
        own.shim[0] = '\0';
    char *next = own.text;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *entry = entry_for(environ, names[i]);
        if (entry && strlen(entry) < (size_t)(own.text + sizeof own.text - next))
            next = stpcpy(own.entries[i] = next, entry) + 1;
    }
}

/* Copies the libraries other than the shim to `out`, unless that is NULL. Returns whether the shim was there.
 */
static bool pass_over_shim(const char *entry, char *out)
{
    bool found = false;
    size_t name = strlen(own.file_name);
    for (const char *at = entry ? entry + strlen(PRELOAD) : ""; *at; at += strspn(at, SEPARATORS)) {
        size_t length = strcspn(at, SEPARATORS);
        bool is_shim = name && length >= name && memcmp(at + length - name, own.file_name, name) == 0;
        found |= is_shim;
        if (out && length && !is_shim) {
            out = out[-1] == '=' ? out : stpcpy(out, ":");
            *(out = mempcpy(out, at, length)) = '\0';
        }
        at += length;
    }
    return found;
}

bool passes_on_shim(char *const *variables)
{
    return pass_over_shim(entry_for(variables, PRELOAD), NULL) && entry_for(variables, TREE_VARIABLE "=");
}

static size_t pointers_needed(char *const *variables)
{
    size_t count = 0;
    while (variables && variables[count])
        count++;
    return count + COUNT_OF(names) + 2;
}

size_t inheritance_room(char *const *variables)
{
    const char *preload = entry_for(variables, PRELOAD);
    bool changes = tracker_is_confined ? pass_over_shim(preload, NULL)
                                       : options.keep_preload && own.shim[0] && !passes_on_shim(variables);
    return changes ? pointers_needed(variables) * sizeof *variables + strlen(preload ? preload : PRELOAD) +
                         strlen(own.shim) + sizeof ":"
                   : 0;
}

char *const *inheritance_amend(char *const *variables, void *room)
{
    char **next = room, *preload = (char *)(next + pointers_needed(variables));
    for (char *const *entry = variables; entry && *entry; entry++)
        if (!starts_with(*entry, PRELOAD))
            *next++ = *entry;
    for (size_t i = 0; i < COUNT_OF(names) && !tracker_is_confined; i++)
        if (own.entries[i] && !entry_for(variables, names[i]))
            *next++ = own.entries[i];
    pass_over_shim(entry_for(variables, PRELOAD),
                   stpcpy(stpcpy(preload, PRELOAD), tracker_is_confined ? "" : own.shim));
    *next++ = preload;
    *next = NULL;
    return room;
}
