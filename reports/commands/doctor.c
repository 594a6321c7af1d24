/* mleak doctor. */
#include "reports/commands/commands.h"

int command_doctor(char **arguments)
{
    const GOptionEntry options[] = {{0}};
    struct usage usage = {"doctor", "[PYTHON_OR_LIBRARY]", "mleak doctor .venv/bin/python", options, false};
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, NULL);
    if (!operands)
        return STATUS_BAD_INPUT;
    if (operands[0] && operands[1])
        return complain("`mleak doctor` takes one Python or library, but was also given %s", operands[1]);
    return 0;
}
