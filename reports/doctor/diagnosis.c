#include "reports/doctor/diagnosis.h"

#include "common/cuda_types.h"
#include "common/folder.h"
#include "reports/doctor/loader.h"
#include "reports/model/run.h"

#include <stdlib.h>

#define VERSION(number) (number) / 1000, (number) % 1000 / 10
#define CAPABILITY(number) (number) / 10, (number) % 10

static void problem_free(struct problem *problem)
{
    g_free(problem->symptom);
    g_free(problem->remedy);
    g_free(problem);
}

/* Takes the remedy. */
G_GNUC_PRINTF(3, 4) static void add_problem(GPtrArray *problems, char *remedy, const char *symptom, ...)
{
    va_list arguments;
    va_start(arguments, symptom);
    struct problem *problem = g_new(struct problem, 1);
    *problem = (struct problem){g_strdup_vprintf(symptom, arguments), remedy};
    va_end(arguments);
    g_ptr_array_add(problems, problem);
}

char *describe_code(const struct gpu_code *code)
{
    GString *list = g_string_new(NULL);
    for (int capability = 0; capability < CAPABILITIES; capability++)
        if (code->machine[capability])
            g_string_append_printf(list, "%s%d.%d", list->len ? ", " : "", CAPABILITY(capability));
    for (int capability = 0; capability < CAPABILITIES; capability++)
        if (code->portable[capability])
            g_string_append_printf(list, "%sPTX for %d.%d", list->len ? ", " : "", CAPABILITY(capability));
    return g_string_free(list, false);
}

bool client_uses_cuda(const struct client *client)
{
    g_autofree char *code = describe_code(&client->code);
    return client->toolkit || g_hash_table_size(client->linked) || code[0] ||
           (client->is_one_file && g_hash_table_size(client->on_demand));
}

static const char *first_of_family(GHashTable *table, enum family family, bool only_found)
{
    g_autoptr(GList) names = g_list_reverse(sorted_names(table));
    for (GList *name = names; name; name = name->next)
        if (family_of(name->data) == family && (!only_found || g_hash_table_lookup(table, name->data)))
            return name->data;
    return NULL;
}

static char *remedy_for_missing(const struct machine *machine, const char *name)
{
    const char *path = g_hash_table_lookup(machine->elsewhere, name);
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    if (strcmp(name, DRIVER_SONAME) == 0 || g_str_has_prefix(name, "libnvidia-"))
        return g_strdup(
            "It comes with NVIDIA's driver: install that, or start the container with --gpus all.");
    if (folder)
        return g_strdup_printf("It is in %s. Add that folder to LD_LIBRARY_PATH.", folder);
    enum family family = family_of(name);
    const char *other = family < FAMILY_OTHER ? first_of_family(machine->on_path, family, true) : NULL;
    g_autofree char *instead =
        other ? g_strdup_printf("This machine has %s, which cannot stand in for it. ", other) : NULL;
    return g_strdup_printf(
        "%sInstall the version that has %s and add its folder to LD_LIBRARY_PATH, or install a build "
        "that is made for what this machine has.",
        instead ? instead : "", name);
}

static void add_missing(GPtrArray *problems, const struct machine *machine, const char *user,
                        const char *name, bool linked)
{
    if (family_of(name) == FAMILY_CUPTI && !linked)
        add_problem(
            problems, remedy_for_missing(machine, name),
            "CUPTI is not found: %s cannot open %s, so its profiler will be silently empty of GPU activity.",
            user, name);
    else
        add_problem(problems, remedy_for_missing(machine, name),
                    "%s needs %s, which the loader cannot find%s: \"%s: cannot open shared object file\".",
                    user, family_of(name) == FAMILY_CUPTI ? "CUPTI" : "a library",
                    linked ? "" : " when it is first used", name);
}

static void check_libraries(GPtrArray *problems, const struct machine *machine, const struct client *client)
{
    g_autoptr(GList) names = sorted_names(client->linked);
    for (GList *name = names; name; name = name->next)
        if (!g_hash_table_lookup(client->linked, name->data))
            add_missing(problems, machine, client->name, name->data, true);
    for (enum family family = 0; family < FAMILY_OTHER; family++) {
        const char *wanted = first_of_family(client->on_demand, family, false);
        if (wanted && !first_of_family(client->on_demand, family, true) &&
            !first_of_family(client->linked, family, false))
            add_missing(problems, machine, client->name, wanted, false);
    }
}

/* With no client to ask, a toolkit whose CUPTI lies off the path is the trap that profilers fall into. */
static void check_toolkit(GPtrArray *problems, const struct machine *machine)
{
    const char *cupti = first_of_family(machine->elsewhere, FAMILY_CUPTI, true);
    if (first_of_family(machine->on_path, FAMILY_RUNTIME, true) &&
        !first_of_family(machine->on_path, FAMILY_CUPTI, true))
        add_missing(problems, machine, "a framework", cupti ? cupti : "libcupti.so", false);
}

static int first_toolkit_for(int capability)
{
    static const struct {
        int capability, toolkit;
    } firsts[] = {{121, 12090}, {120, 12080}, {110, 13000}, {103, 12090}, {100, 12080}, {89, 11080},
                  {86, 11010},  {80, 11000},  {75, 10000},  {70, 9000},   {60, 8000},   {0, 0}};
    size_t i = 0;
    while (capability < firsts[i].capability)
        i++;
    return firsts[i].toolkit;
}

/* Machine code runs on later GPUs of its own generation. Returns whether there is any code at all. */
static bool examine_code(const struct gpu_code *code, int capability, bool *runs, bool *compiles, int *newest)
{
    for (int built = 0; built < CAPABILITIES; built++) {
        *runs |= code->machine[built] && built <= capability && built / 10 == capability / 10;
        *compiles |= code->portable[built] && built <= capability;
        *newest = code->machine[built] || code->portable[built] ? built : *newest;
    }
    return *newest != 0;
}

static bool check_gpu(GPtrArray *problems, const struct client *client, const struct gpu *gpu)
{
    bool runs = false, compiles = false;
    int newest = 0, needed = first_toolkit_for(gpu->capability);
    int generation_needs = first_toolkit_for(gpu->capability / 10 * 10);
    bool has_code = examine_code(&client->code, gpu->capability, &runs, &compiles, &newest);
    bool toolkit_is_old =
        client->toolkit && client->toolkit + (client->only_major ? 999 : 0) < generation_needs;
    if (has_code ? runs || (compiles && !toolkit_is_old) : !toolkit_is_old)
        return false;
    g_autofree char *code = describe_code(&client->code);
    g_autofree char *built = has_code ? g_strconcat("has code for ", code, NULL)
                                      : g_strdup_printf("was built for CUDA %d.%d", VERSION(client->toolkit));
    bool newer = newest < gpu->capability;
    char *remedy = newer
                       ? g_strdup_printf("Install a build for CUDA %d.%d or later, or rebuild it for sm_%d.",
                                         VERSION(needed), gpu->capability)
                       : g_strdup_printf("Install a build that includes sm_%d, or rebuild it for that.",
                                         gpu->capability);
    add_problem(
        problems, remedy, "%s (compute capability %d.%d) is %s %s was built for: it %s. Expect %s.",
        gpu->name, CAPABILITY(gpu->capability),
        newer ? "newer than the toolkit that" : "not among the GPUs that", client->name, built,
        compiles
            ? "a wait of minutes while PTX is compiled, and failures or wrong results from cuBLAS and cuDNN"
            : "\"no kernel image is available for execution on the device\"");
    return true;
}

static void check_client(GPtrArray *problems, const struct machine *machine, const struct client *client)
{
    const struct gpus *gpus = machine->visible;
    check_libraries(problems, machine, client);
    for (int i = 0; i < gpus->count && !check_gpu(problems, client, &gpus->each[i]); i++)
        continue;
    if (gpus->version && gpus->version / 1000 < client->toolkit / 1000)
        add_problem(
            problems,
            g_strdup_printf("Update the driver, or install a build for CUDA %d.", gpus->version / 1000),
            "%s was built for CUDA %d, but the driver supports only %d.%d: \"CUDA driver version is "
            "insufficient "
            "for CUDA runtime version\".",
            client->name, client->toolkit / 1000, VERSION(gpus->version));
}

static void check_selection(GPtrArray *problems, const char *selection, int present)
{
    g_auto(GStrv) entries = g_strsplit(selection, ",", -1);
    for (char **entry = entries; *entry; entry++) {
        char *end, *name = g_strstrip(*entry);
        long index = strtol(name, &end, 10);
        bool repeated = false, is_uuid = g_str_has_prefix(name, "GPU-") || g_str_has_prefix(name, "MIG-");
        for (char **earlier = entries; earlier < entry; earlier++)
            repeated |= strcmp(*earlier, name) == 0;
        /* -1 is the usual way to hide them all. */
        if (!repeated && (is_uuid || !name[0] || (end > name && index < present)))
            continue;
        add_problem(problems,
                    g_strdup_printf("List each GPU once, by a number from 0 to %d. A program then numbers "
                                    "the chosen ones from 0.",
                                    present - 1),
                    "CUDA_VISIBLE_DEVICES=%s names GPU %s%s, so %s lost: \"invalid device ordinal\".",
                    selection, name, repeated ? " twice" : ", which this machine lacks",
                    repeated ? "all are" : "it and all after it are");
        return;
    }
}

static void check_ordinals(GPtrArray *problems, const struct machine *machine)
{
    static const char *const sources[] = {"LOCAL_RANK", "LOCAL_WORLD_SIZE"};
    if (variable("CUDA_VISIBLE_DEVICES") && machine->all->count)
        check_selection(problems, variable("CUDA_VISIBLE_DEVICES"), machine->all->count);
    for (size_t i = 0; i < G_N_ELEMENTS(sources) && machine->all->count; i++) {
        long last = variable(sources[i]) ? strtol(variable(sources[i]), NULL, 10) - (long)i : -1;
        if (last < machine->visible->count)
            continue;
        add_problem(
            problems,
            g_strdup("Start no more ranks on a host than it has visible GPUs, and number the visible ones "
                     "from 0."),
            "%s=%s asks for GPU %ld, but the count of visible GPUs is %d: \"invalid device ordinal\".",
            sources[i], variable(sources[i]), last, machine->visible->count);
        return;
    }
}

static void check_driver(GPtrArray *problems, const struct gpus *gpus)
{
    if (gpus->state == DRIVER_DIED)
        add_problem(
            problems,
            g_strdup("See what nvidia-smi and dmesg say, and reinstall the driver or restart the machine."),
            "The driver, %s, crashed or hung while starting.", gpus->path);
    else if (gpus->result == DRIVER_IS_STUB)
        add_problem(problems,
                    g_strdup("Take the stubs folder out of LD_LIBRARY_PATH: it is only for linking."),
                    "%s is the toolkit's stub, and not a driver.", gpus->path);
    else if (gpus->result == DRIVER_MISMATCH)
        add_problem(
            problems,
            g_strdup(
                "Restart the machine after updating the driver. In a container, use the host's libcuda."),
            "%s does not match the kernel's driver module.", gpus->path);
    else if (gpus->result != DRIVER_SUCCESS && gpus->result != DRIVER_NO_DEVICE)
        add_problem(problems,
                    g_strdup("See what nvidia-smi and dmesg say, and check the permissions of /dev/nvidia*."),
                    "The driver does not start: cuInit gives error %u.", gpus->result);
}

GPtrArray *diagnose(const struct machine *machine)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func((GDestroyNotify)problem_free);
    bool has_client = false;
    check_driver(problems, machine->all);
    check_ordinals(problems, machine);
    FOR_EACH (const struct client, client, machine->clients) {
        if (client_uses_cuda(client)) {
            check_client(problems, machine, client);
            has_client = true;
        }
    }
    if (!has_client)
        check_toolkit(problems, machine);
    return problems;
}
