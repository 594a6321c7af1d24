#include "reports/doctor/client.h"

#include "reports/doctor/loader.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Importing a framework takes seconds, and fails on just the machines that need a doctor. */
static const char survey_script[] =
    "import glob, importlib.util, os, re, sys\n"
    "print('mleak')\n"
    "for folder in [sys.prefix + '/lib'] + [f for p in sys.path for f in glob.glob(glob.escape(p) + "
    "'/nvidia/*/lib')]:\n"
    "    print('folder', folder)\n"
    "for name in 'torch tensorflow jaxlib jax_cuda12_plugin jax_cuda13_plugin jax_plugins cupy "
    "'.split():\n"
    "    spec = importlib.util.find_spec(name)\n"
    "    for home in list(spec and spec.submodule_search_locations or [])[:1]:\n"
    "        found = glob.glob(glob.escape(home) + '*-*.*-info')\n"
    "        print('package', name, *[os.path.basename(f).split('-')[1].replace('.dist', '') for f in "
    "found[:1]])\n"
    "        for part in 'version.py', 'python/platform/build_info.py':\n"
    "            path = os.path.join(home, part)\n"
    "            text = open(path, errors='replace').read() if os.path.exists(path) else ''\n"
    "            for key, version in "
    "re.findall(r'\\b(cuda|cudnn)(?:_version\\w*)?\\W[^\\d\\n]{0,24}?[\\'\"](\\d[\\d.]*)', text):\n"
    "                print(key, version)\n"
    "            for kind, capability in re.findall(r'\\b(sm|compute)_(\\d+)', text):\n"
    "                print(kind, capability)\n"
    "        print('home', home)\n";

int parse_version(const char *text)
{
    char *rest;
    long major = strtol(text, &rest, 10), minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return major > 0 && major < 1000 && minor >= 0 && minor < 100 ? (int)(major * 1000 + minor * 10) : 0;
}

static void client_free(struct client *client)
{
    g_free(client->name);
    g_hash_table_unref(client->linked);
    g_hash_table_unref(client->on_demand);
    g_free(client);
}

static struct client *add_client(GPtrArray *clients, const char *name)
{
    struct client *client = g_new(struct client, 1);
    *client =
        (struct client){g_strdup(name), .linked = new_library_table(), .on_demand = new_library_table()};
    g_ptr_array_add(clients, client);
    return client;
}

static size_t shared_length(const char *one, const char *other)
{
    size_t length = 0;
    while (one[length] && one[length] == other[length])
        length++;
    return length;
}

/* A library that any of the client's files finds is then there for the others. Of two copies, the one nearer
 * to `file` is the client's own. */
static void add_need(GHashTable *needs, const char *name, const char *path, const char *file)
{
    const char *known = g_hash_table_lookup(needs, name);
    if (!known || (path && shared_length(path, file) > shared_length(known, file)))
        g_hash_table_insert(needs, g_strdup(name), path ? g_canonicalize_filename(path, NULL) : NULL);
}

static void add_linked(struct client *client, const char *file, bool with_their_code)
{
    g_autoptr(GHashTable) loaded = trace_loading(file, NULL), ignored = new_library_table();
    g_autoptr(GList) names = sorted_names(loaded);
    for (GList *name = names; name; name = name->next) {
        const char *path = g_hash_table_lookup(loaded, name->data);
        if (family_of(name->data) != FAMILY_NONE)
            add_need(client->linked, name->data, path, file);
        else if (path && with_their_code)
            read_binary(path, &client->code, ignored, &(bool){false});
    }
}

static bool add_file(struct client *client, const char *file, bool alone)
{
    g_autoptr(GHashTable) mentioned = new_library_table();
    bool links = false;
    if (!read_binary(file, &client->code, mentioned, &links))
        return false;
    if (links || alone)
        add_linked(client, file, alone);
    g_autoptr(GList) names = sorted_names(mentioned);
    for (GList *name = names; name; name = name->next) {
        g_autoptr(GHashTable) loaded = trace_loading(file, name->data);
        add_need(client->on_demand, name->data, g_hash_table_lookup(loaded, name->data), file);
    }
    return true;
}

static void add_package(struct client *client, const char *home)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(home));
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GDir) listing = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));) {
            g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
            if ((g_str_has_suffix(name, ".so") || strstr(name, ".so.")) && family_of(name) == FAMILY_NONE)
                add_file(client, path, false);
            else if (strcmp(name, "include") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR) &&
                     !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                g_ptr_array_add(folders, g_steal_pointer(&path));
        }
    }
}

/* TensorFlow puts these names together at run time. */
static void add_implied(struct client *client, int cudnn)
{
    int major = client->toolkit / 1000, minor = client->toolkit % 1000 / 10;
    if (!client->toolkit || g_hash_table_size(client->linked))
        return;
    g_autofree char *version =
        major >= 12 ? g_strdup_printf("%d", major) : g_strdup_printf("%d.%d", major, minor);
    g_hash_table_insert(client->on_demand, g_strconcat("libcudart.so.", major == 11 ? "11.0" : version, NULL),
                        NULL);
    g_hash_table_insert(client->on_demand, g_strconcat("libcupti.so.", version, NULL), NULL);
    if (cudnn)
        g_hash_table_insert(client->on_demand, g_strdup_printf("libcudnn.so.%d", cudnn / 1000), NULL);
}

static void fill_in(GHashTable *needs, GHashTable *available)
{
    g_autoptr(GList) names = sorted_names(available);
    for (GList *name = names; name; name = name->next)
        if (g_hash_table_contains(needs, name->data))
            add_need(needs, name->data, g_hash_table_lookup(available, name->data), "");
}

/* The runtime's name gives the toolkit's version exactly before 11, and only its first number since. */
static void infer_toolkit(struct client *client)
{
    g_autoptr(GList) names = sorted_names(client->linked);
    for (GList *name = names; name && !client->toolkit; name = name->next)
        if (family_of(name->data) == FAMILY_RUNTIME && strstr(name->data, ".so."))
            client->toolkit = parse_version(strstr(name->data, ".so.") + 4),
            client->only_major = client->toolkit >= 11000;
}

static void read_survey(GPtrArray *clients, char **lines)
{
    /* Frameworks load what their wheels or their conda environment bring. */
    g_autoptr(GHashTable) available = libraries_on_path();
    struct client *client = NULL;
    int cudnn = 0;
    for (char **line = lines; *line; line++) {
        char *key = *line, *value = strchr(key, ' ');
        if (!value)
            continue;
        *value++ = '\0';
        size_t capability = strtoul(value, NULL, 10) % CAPABILITIES;
        if (strcmp(key, "folder") == 0) {
            add_libraries_in(available, value);
        } else if (strcmp(key, "package") == 0) {
            client = add_client(clients, value);
            cudnn = 0;
        } else if (client && strcmp(key, "home") == 0) {
            add_package(client, value);
            add_implied(client, cudnn);
            infer_toolkit(client);
            fill_in(client->linked, available);
            fill_in(client->on_demand, available);
        } else if (client) {
            client->toolkit = strcmp(key, "cuda") == 0 ? parse_version(value) : client->toolkit;
            cudnn = strcmp(key, "cudnn") == 0 ? parse_version(value) : cudnn;
            client->code.machine[capability] |= strcmp(key, "sm") == 0;
            client->code.portable[capability] |= strcmp(key, "compute") == 0;
        }
    }
}

static char *survey_python(GPtrArray *clients, const char *python)
{
    g_autofree char *output = NULL, *errors = NULL;
    g_autoptr(GError) error = NULL;
    int status;
    /* From the root, so that the files of the current folder are not imported. */
    if (!g_spawn_sync("/", (char *[]){(char *)python, "-c", (char *)survey_script, NULL}, NULL, 0, NULL, NULL,
                      &output, &errors, &status, &error))
        return g_strdup_printf("cannot run %s: %s", python, error->message);
    if (status || !strstr(output, "mleak\n"))
        return g_strdup_printf("%s did not run as Python 3 does: %s", python, g_strstrip(errors));
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    read_survey(clients, lines);
    return NULL;
}

GPtrArray *find_clients(const char *python_or_library, char **problem)
{
    g_autoptr(GPtrArray) clients = g_ptr_array_new_with_free_func((GDestroyNotify)client_free);
    bool is_path = strchr(python_or_library, '/') || g_file_test(python_or_library, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = is_path ? g_canonicalize_filename(python_or_library, NULL)
                                    : g_find_program_in_path(python_or_library);
    g_autofree char *name = g_path_get_basename(python_or_library);
    if (!path || access(path, R_OK) != 0) {
        *problem =
            g_strdup_printf("cannot read %s: %s", python_or_library, g_strerror(path ? errno : ENOENT));
    } else if (g_str_has_prefix(name, "python") && !strstr(name, ".so")) {
        *problem = survey_python(clients, path);
    } else if (add_file(add_client(clients, name), path, true)) {
        ((struct client *)clients->pdata[0])->is_one_file = true;
        infer_toolkit(clients->pdata[0]);
    } else {
        *problem = g_strdup_printf("%s is neither a Python nor an ELF library or program", python_or_library);
    }
    return *problem ? NULL : g_steal_pointer(&clients);
}
