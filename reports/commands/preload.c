#include "reports/commands/preload.h"

#include "common/folder.h"
#include "reports/commands/commands.h"

#include <unistd.h>

#define BESIDE_SHIM MLEAK_SHIM_FROM_COMMAND "/../"

static const struct allocator {
    const char *name, *library, *package;
} allocators[] = {{"jemalloc", "libjemalloc.so.2", "libjemalloc2"},
                  {"tcmalloc", "libtcmalloc_minimal.so.4", "libtcmalloc-minimal4"}};

static char *own_path(void)
{
    char *command = g_file_read_link("/proc/self/exe", NULL);
    if (!command)
        print_error("cannot read /proc/self/exe; mleak needs /proc");
    return command;
}

static char *installed_library(const char *from_command)
{
    g_autofree char *command = own_path();
    if (!command)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(command);
    g_autofree char *path = g_canonicalize_filename(from_command, folder);
    if (access(path, R_OK) != 0)
        print_error("cannot find %s; the installation is incomplete", path);
    else if (strpbrk(path, " :"))
        print_error("%s cannot be preloaded, as its path has a space or a colon; install mleak elsewhere",
                    path);
    else
        return g_steal_pointer(&path);
    return NULL;
}

char *shim_path(void)
{
    return installed_library(MLEAK_SHIM_FROM_COMMAND);
}

/* The loader would refuse to start any program at all if the core were missing. */
static char *caching_allocator_paths(void)
{
    g_autofree char *core = installed_library(BESIDE_SHIM "libmleak_alloc.so");
    g_autofree char *soname =
        core ? installed_library(BESIDE_SHIM "libmleak_alloc.so." MLEAK_SOVERSION) : NULL;
    g_autofree char *cpu = soname ? installed_library(BESIDE_SHIM "libmleak_torch_cpu.so") : NULL;
    g_autofree char *cuda = cpu ? installed_library(BESIDE_SHIM "libmleak_torch_cuda.so") : NULL;
    return cuda ? g_strconcat(cpu, ":", cuda, NULL) : NULL;
}

/* Asks the loader to list what it would load. dlopen cannot tell: jemalloc's thread-local storage is too
 * large. */
static bool loader_finds(const char *command, const char *library)
{
    g_auto(GStrv) variables = g_environ_setenv(g_get_environ(), "LD_PRELOAD", library, true);
    variables = g_environ_setenv(variables, "LD_TRACE_LOADED_OBJECTS", "1", true);
    g_autofree char *listing = NULL;
    return g_spawn_sync(NULL, (char *[]){(char *)command, NULL}, variables, G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                        NULL, &listing, NULL, NULL, NULL) &&
           strstr(listing, library);
}

static char *find_allocator(const char *command, const char *name)
{
    if (!name || strcmp(name, "system") == 0)
        return g_strdup("");
    if (strcmp(name, "caching") == 0)
        return caching_allocator_paths();
    for (const struct allocator *allocator = allocators; allocator < allocators + G_N_ELEMENTS(allocators);
         allocator++) {
        if (strcmp(name, allocator->name) != 0)
            continue;
        if (loader_finds(command, allocator->library))
            return g_strdup(allocator->library);
        print_error("cannot find %s; install it (on Debian, %s) or add its folder to LD_LIBRARY_PATH",
                    allocator->library, allocator->package);
        return NULL;
    }
    print_error("--allocator %s is not valid; use one of " ALLOCATOR_CHOICES, name);
    return NULL;
}

char *preload_list(const char *allocator, bool with_gfile)
{
    g_autofree char *command = own_path();
    if (!command)
        return NULL;
    g_autofree char *library = find_allocator(command, allocator);
    g_autofree char *shim = library ? shim_path() : NULL;
    if (!shim)
        return NULL;
    g_autofree char *gfile = with_gfile ? installed_library(BESIDE_SHIM "libmleak_gfile.so") : g_strdup("");
    if (!gfile)
        return NULL;
    GString *list = g_string_new(shim);
    g_autofree char *rest = g_strconcat(library, ":", gfile, ":", variable("LD_PRELOAD"), NULL);
    g_auto(GStrv) entries = g_strsplit_set(rest, " :", -1);
    for (char **entry = entries; *entry; entry++)
        if (**entry && !g_str_has_suffix(*entry, "libmleak.so")) /* two copies would count everything twice */
            g_string_append_printf(list, ":%s", *entry);
    return g_string_free(list, false);
}
