#include "shim/stack/python.h"

#include "common/folder.h"
#include "cpython/types.h"
#include "shim/base/executable.h"
#include "shim/base/symbols.h"
#include "shim/base/thread.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

struct python python;

static int (*is_initialized)(void);
static const char *(*this_thread_state)(void);
static const char *(*main_interpreter)(void);
static void (*get_arguments)(int *, void *);
static struct code_range evaluator;
static bool has_run;

static void find_evaluator(void)
{
    void *function = find_symbol(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (function && dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        evaluator = (struct code_range){(uintptr_t)function, (uintptr_t)function + symbol->st_size};
}

/* An interpreter's main is a call to one of these. A program that has Python linked in defines them too. */
static bool can_run_pythons_main(void)
{
    return executable_names("Py_BytesMain") || executable_names("Py_Main") ||
           executable_names("_Py_UnixMain") || executable_names("Py_RunMain");
}

void python_find(void)
{
    const char *(*get_version)(void) = (__typeof__(get_version))find_symbol(RTLD_DEFAULT, "Py_GetVersion");
    if (!get_version)
        return;
    char *rest;
    memcpy(python.release, get_version(), MIN(strcspn(get_version(), " "), sizeof python.release - 1));
    unsigned long major = strtoul(python.release, &rest, 10);
    python.version = (unsigned)(major * 100 + strtoul(rest + 1, NULL, 10));
    get_arguments = (__typeof__(get_arguments))find_symbol(RTLD_DEFAULT, "Py_GetArgcArgv");
    python.may_be_the_program = get_arguments && can_run_pythons_main();
    python.build.code_type = (uintptr_t)find_symbol(RTLD_DEFAULT, "PyCode_Type");
    is_initialized = (__typeof__(is_initialized))find_symbol(RTLD_DEFAULT, "Py_IsInitialized");
    this_thread_state =
        (__typeof__(this_thread_state))find_symbol(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    main_interpreter = (__typeof__(main_interpreter))find_symbol(RTLD_DEFAULT, "PyInterpreterState_Main");
    /* Before 3.13, Py_TRACE_REFS puts two more words at the front of every object. */
    bool shifted = python.version < 313 && find_symbol(RTLD_DEFAULT, "_Py_ForgetReference");
    python.readable =
        python.build.code_type && is_initialized && this_thread_state && !shifted &&
        cpython_layout_for(python.version, &(struct cpython_memory){0},
                           (uintptr_t)find_symbol(RTLD_DEFAULT, "_PyRuntime"), &python.build.layout);
    if (python.readable)
        find_evaluator();
    const char *allocator = variable("PYTHONMALLOC");
    python.uses_mimalloc =
        python.build.layout.longer_head || (allocator && strncmp(allocator, "mimalloc", 8) == 0);
}

bool python_settle_role(void)
{
    int count = 0;
    void *arguments;
    get_arguments(&count, &arguments);
    python.is_the_program = count > 0;
    python.may_be_the_program = !python.is_the_program && python_phase() == PYTHON_STARTING;
    return python.is_the_program;
}

enum python_phase python_phase(void)
{
    if (!is_initialized)
        return PYTHON_ABSENT;
    if (!is_initialized())
        return has_run ? PYTHON_FINALIZING : PYTHON_STARTING;
    has_run = true;
    return PYTHON_RUNNING;
}

uintptr_t python_thread_state(void)
{
    /* Finalization frees the states of daemon threads that are still running. */
    return python.readable && python_phase() != PYTHON_FINALIZING ? (uintptr_t)this_thread_state() : 0;
}

uintptr_t python_interpreter(void)
{
    bool can_be_read = python.readable && python.version >= CPYTHON_FIRST_WITH_KEEPERS && main_interpreter;
    return can_be_read && python_phase() == PYTHON_RUNNING ? (uintptr_t)main_interpreter() : 0;
}

struct code_range python_evaluator(void)
{
    return evaluator;
}
