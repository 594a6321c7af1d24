/* mleak doctor. */
#include "common/cuda_types.h"
#include "reports/commands/commands.h"
#include "reports/doctor/diagnosis.h"
#include "reports/doctor/loader.h"
#include "reports/render/words.h"

#include <stdlib.h>

G_GNUC_PRINTF(3, 4) static void write_row(GString *out, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(out, "   %-22s ", label);
    put_untrusted(out, text);
    g_string_append_c(out, '\n');
}

static void write_gpus(GString *out, const struct machine *machine)
{
    static const char *const variables[] = {DEVICE_VARIABLES};
    const struct gpus *gpus = machine->visible;
    g_string_append(out, "This machine\n");
    if (gpus->state == DRIVER_ABSENT)
        write_row(out, "Driver", "none, so no GPU can be used (%s)", gpus->path);
    else
        write_row(out, "Driver", "%s, for CUDA up to %d.%d", gpus->path, gpus->version / 1000,
                  gpus->version % 1000 / 10);
    if (gpus->state != DRIVER_ABSENT && gpus->count < MAX(machine->all->count, 1))
        write_row(out, "GPUs", "%d of %d visible%s", gpus->count, machine->all->count,
                  gpus->count ? ", and numbered from 0; a higher number is an invalid device ordinal" : "");
    for (int i = 0; i < gpus->count; i++) {
        g_autofree char *label = g_strdup_printf("GPU %d", i);
        g_autoptr(GString) memory = g_string_new(NULL);
        put_bytes(memory, (double)gpus->each[i].memory);
        write_row(out, label, "%s, compute capability %d.%d, %s", gpus->each[i].name,
                  gpus->each[i].capability / 10, gpus->each[i].capability % 10, memory->str);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            write_row(out, variables[i], "%s",
                      g_getenv(variables[i])[0] ? g_getenv(variables[i]) : "(empty)");
}

/* One file goes by several names, of which the shortest with a version is the one that programs ask for. */
static void write_family(GString *out, GHashTable *on_path, enum family family, const char *title)
{
    g_autoptr(GList) names = sorted_names(on_path);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (int versioned = 1; versioned >= 0; versioned--) {
        for (GList *name = names; name; name = name->next) {
            const char *path = g_hash_table_lookup(on_path, name->data);
            char *file = family_of(name->data) == family && !strstr(name->data, ".so.") == !versioned
                             ? realpath(path, NULL)
                             : NULL;
            if (file && g_hash_table_add(shown, file))
                write_row(out, g_hash_table_size(shown) == 1 ? title : "", "%s", path);
        }
    }
    if (!g_hash_table_size(shown))
        write_row(out, title, "not found");
}

static void write_needs(GString *out, GHashTable *needs, GHashTable *except, const char *remark)
{
    g_autoptr(GList) names = sorted_names(needs);
    for (GList *name = names; name; name = name->next)
        if (!except || !g_hash_table_contains(except, name->data))
            write_row(out, name->data, "%s%s", (char *)g_hash_table_lookup(needs, name->data) ?: "not found",
                      remark);
}

static void write_client(GString *out, const struct client *client)
{
    g_string_append_c(out, '\n');
    put_untrusted(out, client->name);
    if (!client_uses_cuda(client)) {
        g_string_append(out, " does not use CUDA\n");
        return;
    }
    if (client->toolkit)
        g_string_append_printf(out, ", built for CUDA %d", client->toolkit / 1000);
    if (client->toolkit && !client->only_major)
        g_string_append_printf(out, ".%d", client->toolkit % 1000 / 10);
    g_string_append(out, client->toolkit ? ", needs\n" : " needs\n");
    write_needs(out, client->linked, NULL, "");
    write_needs(out, client->on_demand, client->linked, " (opened on demand)");
    g_autofree char *code = describe_code(&client->code);
    if (code[0])
        write_row(out, "Compute capability", "%s", code);
}

static void write_problems(GString *out, GPtrArray *problems)
{
    g_string_append(out, problems->len ? "\nProblems\n" : "\nNo problem found.\n");
    for (guint i = 0; i < problems->len; i++) {
        const struct problem *problem = problems->pdata[i];
        g_string_append_printf(out, "%u. ", i + 1);
        put_untrusted(out, problem->symptom);
        g_string_append(out, "\n   Remedy: ");
        put_untrusted(out, problem->remedy);
        g_string_append_c(out, '\n');
    }
}

static int examine(GPtrArray *clients, const char *subject)
{
    g_autofree struct gpus *visible = ask_driver(false),
                           *all = g_getenv("CUDA_VISIBLE_DEVICES") ? ask_driver(true) : NULL;
    g_autoptr(GHashTable) on_path = libraries_on_path(), elsewhere = libraries_elsewhere(on_path);
    struct machine machine = {visible, all ? all : visible, on_path, elsewhere, clients};
    g_autoptr(GString) out = g_string_new(NULL);
    write_gpus(out, &machine);
    g_string_append(out, "\nThe loader would find\n");
#define X(id, stem, title) write_family(out, on_path, FAMILY_##id, title);
    FAMILIES(X)
#undef X
    FOR_EACH (const struct client, client, clients)
        write_client(out, client);
    if (subject && !clients->len) {
        g_string_append_c(out, '\n');
        put_untrusted(out, subject);
        g_string_append(out, " has none of PyTorch, TensorFlow, JAX and CuPy\n");
    }
    g_autoptr(GPtrArray) problems = diagnose(&machine);
    write_problems(out, problems);
    fputs(out->str, stdout);
    return problems->len ? 1 : 0;
}

int command_doctor(char **arguments)
{
    const GOptionEntry options[] = {{0}};
    struct usage usage = {"doctor", "[PYTHON_OR_LIBRARY]", "mleak doctor .venv/bin/python", options, false};
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, NULL);
    if (!operands)
        return STATUS_BAD_INPUT;
    if (operands[0] && operands[1])
        return print_error("`mleak doctor` takes one Python or library, but was also given %s", operands[1]);
    g_autofree char *problem = NULL;
    const char *subject = operands[0] ? operands[0] : "python3";
    g_autoptr(GPtrArray) clients = find_clients(subject, &problem);
    if (!clients && operands[0])
        return print_error("%s", problem);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    return examine(clients ? clients : none, clients ? subject : NULL);
}
