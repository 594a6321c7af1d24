/* libmleak_gfile.so. When preloaded, it has Python call mleak.gfile.install() as it starts.
 *
 * It adds a built-in module named sitecustomize, which Python imports in place of the job's own, and which
 * then runs that. Unlike a folder in PYTHONPATH, this outlasts `python -I` and launchers that set the path.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define NOT_SERVED "mleak: --gfile does not reach %s: "

/* It ends in the error that Python expects when there is no sitecustomize, or in the job's own module's. */
static const char script[] =
    "import importlib.machinery, importlib.util, os, sys\n"
    "def load(spec):\n"
    "    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)\n"
    "    try:\n"
    "        spec.loader.exec_module(module)\n"
    "    except BaseException:\n"
    "        sys.modules.pop(spec.name, None)\n"
    "        raise\n"
    "def install():\n"
    "    if not getattr(importlib.util.find_spec('mleak'), 'origin', None):\n"
    "        folder = os.path.dirname(os.path.realpath(os.fsdecode(library)))\n"
    "        path = os.path.normpath(os.path.join(folder, '" PACKAGE_FROM_LIBRARIES "', '__init__.py'))\n"
    "        load(importlib.util.spec_from_file_location('mleak', path))\n"
    "    importlib.import_module('mleak.gfile').install()\n"
    "try:\n"
    "    if own := importlib.machinery.PathFinder.find_spec('sitecustomize'):\n"
    "        load(own)\n"
    "finally:\n"
    "    try:\n"
    "        install()\n"
    "    except Exception as error:\n"
    "        print('" NOT_SERVED "%s' % (sys.executable, error), file=sys.stderr)\n"
    "raise ModuleNotFoundError('No module named sitecustomize', name='sitecustomize')\n";

static void *python(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    dlerror();
    return symbol;
}

/* Making no module spares us the layout of a module's definition, which differs between builds. */
static void *import_sitecustomize(void)
{
    enum { FILE_INPUT = 257 };
    void *(*build)(const char *, ...) = python("Py_BuildValue");
    void *(*builtins)(void) = python("PyEval_GetBuiltins");
    void *(*run)(const char *, int, void *, void *, void *) = python("PyRun_StringFlags");
    void (*release)(void *) = python("Py_DecRef");
    Dl_info self = {.dli_fname = ""};
    dladdr(script, &self);
    void *names = build("{sysO}", "library", self.dli_fname, "__builtins__", builtins());
    if (names)
        run(script, FILE_INPUT, names, names, NULL);
    release(names);
    return NULL;
}

static __attribute__((constructor)) void add_module(void)
{
    const char *(*version_text)(void) = python("Py_GetVersion");
    int (*is_running)(void) = python("Py_IsInitialized");
    int (*add)(const char *, void *(*)(void)) = python("PyImport_AppendInittab");
    if (!version_text || !is_running || !add)
        return;
    char *rest;
    long major = strtol(version_text(), &rest, 10), minor = strtol(rest + 1, NULL, 10);
    if (major * 100 + minor < 309)
        fprintf(stderr, NOT_SERVED "it has Python %ld.%ld, and gfile needs 3.9\n", program_invocation_name,
                major, minor);
    else if (is_running() || add("sitecustomize", import_sitecustomize) != 0)
        fprintf(stderr, NOT_SERVED "its Python has started already\n", program_invocation_name);
}
