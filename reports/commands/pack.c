/* mleak pack. */
#include "reports/pack/pack.h"
#include "reports/commands/reporting.h"
#include "reports/render/sentences.h"
#include "reports/support/progress.h"

#define DEFAULT_PACK "run.mleak.zst"

static bool write_pack(const struct run *run, const char *file, bool with_source)
{
    g_autofree char *problem = NULL;
    struct symbols *symbols = symbols_new(run);
    g_autoptr(GString) packed = pack_run(run, symbols, with_source, &problem);
    symbols_free(symbols);
    if (!packed)
        return !print_error("%s", problem);
    if (!emit(packed, file, stdout))
        return false;
    g_autofree char *count = SENTENCE(put_counted, run->processes->len, "process", "processes"),
                    *size = SENTENCE(put_bytes, (double)packed->len), *name = SENTENCE(put_untrusted, file);
    fprintf(stderr, "mleak: packed %s into %s (%s)\n", count, name, size);
    return true;
}

int command_pack(char **arguments)
{
    g_autofree char *file = NULL;
    gboolean without_source = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &file, "Write to FILE (default " DEFAULT_PACK ")", "FILE"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &without_source,
         "Leave out the lines of source, and the keys in keepers' names", NULL},
        {0}};
    struct usage usage = {"pack", "[DIR]", "mleak pack captures -o nightly.mleak.zst", options, false};
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, NULL);
    if (!operands || !is_one_run(usage.name, operands))
        return STATUS_BAD_INPUT;
    progress_start();
    struct run *run = open_run_for_pack(operands[0]);
    if (!run)
        return STATUS_BAD_INPUT;
    bool written = write_pack(run, file ? file : DEFAULT_PACK, !without_source);
    bool whole = check_all_readable(run);
    run_free(run);
    return written && whole ? 0 : STATUS_BAD_INPUT;
}
