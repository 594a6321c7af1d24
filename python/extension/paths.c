/* The functions on paths. They all take (path[, other path][, flag]). */
#include "python/extension/trees.h"

static PyTypeObject *statistics_type;

struct call {
    const char *path, *other;
    int flag;
    struct mleak_io_stat stat;
    struct mleak_io_listing listing;
    bool answer;
    struct mleak_io_error error;
};

/* `act` runs without the interpreter's lock, and `result` with it. */
static PyObject *perform(PyObject *arguments, bool has_other, mleak_io_code (*act)(struct call *),
                         PyObject *(*result)(const struct call *))
{
    struct call call = {0};
    PyObject *path, *other = NULL, *returned = NULL;
    if (has_other ? !PyArg_ParseTuple(arguments, "OOp", &path, &other, &call.flag)
                  : !PyArg_ParseTuple(arguments, "O|p", &path, &call.flag))
        return NULL;
    if (!(path = encode_path(path)))
        return NULL;
    if (!has_other || (other = encode_path(other))) {
        call.path = PyBytes_AsString(path);
        call.other = other ? PyBytes_AsString(other) : NULL;
        mleak_io_code code;
        BLOCKING(code = act(&call));
        returned = code ? raise_error(&call.error, ONLY_OP_ERROR) : result(&call);
        mleak_io_free_listing(&call.listing);
        Py_XDECREF(other);
    }
    Py_DECREF(path);
    return returned;
}

static PyObject *nothing(const struct call *call)
{
    (void)call;
    return none();
}

static PyObject *answer(const struct call *call)
{
    return PyBool_FromLong(call->answer);
}

static PyObject *statistics(const struct call *call)
{
    PyObject *result = PyStructSequence_New(statistics_type);
    if (!result)
        return NULL;
    PyStructSequence_SetItem(result, 0, PyLong_FromUnsignedLongLong(call->stat.size));
    PyStructSequence_SetItem(result, 1, PyLong_FromLongLong(call->stat.mtime_nsec));
    PyStructSequence_SetItem(result, 2, PyBool_FromLong(call->stat.is_directory));
    if (PyErr_Occurred())
        Py_CLEAR(result);
    return result;
}

static PyObject *identity(const struct call *call)
{
    return Py_BuildValue("KK", (unsigned long long)call->stat.device, (unsigned long long)call->stat.inode);
}

static PyObject *all_names(const struct call *call)
{
    return names_of(&call->listing, EVERYTHING);
}

/* No, unless the file system failed to answer. */
static mleak_io_code ask_is_directory(struct call *call)
{
    mleak_io_code code = mleak_io_stat(call->path, &call->stat, &call->error);
    call->answer = !code && call->stat.is_directory;
    bool is_no = code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_FAILED_PRECONDITION ||
                 code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_INVALID_ARGUMENT ||
                 code == MLEAK_IO_UNIMPLEMENTED || call->error.system_error == ELOOP;
    return is_no ? MLEAK_IO_OK : code;
}

#define PATH_FUNCTIONS(X)                                                                          \
    X(stat, false, mleak_io_stat(call->path, &call->stat, &call->error), statistics)               \
    X(identity, false, mleak_io_stat(call->path, &call->stat, &call->error), identity)             \
    X(exists, false, mleak_io_exists(call->path, &call->answer, &call->error), answer)             \
    X(isdir, false, ask_is_directory(call), answer)                                                \
    X(listdir, false, mleak_io_list(call->path, &call->listing, &call->error), all_names)          \
    X(glob, false, mleak_io_glob(call->path, call->flag, &call->listing, &call->error), all_names) \
    X(mkdir, false, mleak_io_mkdir(call->path, call->flag, &call->error), nothing)                 \
    X(remove, false, mleak_io_remove(call->path, &call->error), nothing)                           \
    X(rmtree, false, mleak_io_rmtree(call->path, &call->error), nothing)                           \
    X(copy, true, mleak_io_copy(call->path, call->other, call->flag, &call->error), nothing)       \
    X(rename, true, mleak_io_rename(call->path, call->other, call->flag, &call->error), nothing)

#define DEFINE(name, has_other, action, result)                         \
    static mleak_io_code act_##name(struct call *call)                  \
    {                                                                   \
        return action;                                                  \
    }                                                                   \
    static PyObject *call_##name(PyObject *module, PyObject *arguments) \
    {                                                                   \
        (void)module;                                                   \
        return perform(arguments, has_other, act_##name, result);       \
    }
PATH_FUNCTIONS(DEFINE)

static PyObject *schemes(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    Py_ssize_t count = 0;
    while (mleak_io_scheme((size_t)count))
        count++;
    PyObject *names = PyTuple_New(count);
    for (Py_ssize_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(mleak_io_scheme((size_t)i));
        if (!name || PyTuple_SetItem(names, i, name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

int add_path_functions(PyObject *module)
{
#define DESCRIBE(name, has_other, action, result) {#name, call_##name, METH_VARARGS, NULL},
    static PyMethodDef functions[] = {PATH_FUNCTIONS(DESCRIBE){"schemes", schemes, METH_NOARGS, NULL}, {0}};
    static PyStructSequence_Field fields[] = {{"length", "The size in bytes."},
                                              {"mtime_nsec", "The last change, in nanoseconds since 1970."},
                                              {"is_directory", NULL},
                                              {0}};
    static PyStructSequence_Desc description = {"mleak.gfile.FileStatistics", "What stat returns.", fields,
                                                3};
    statistics_type = PyStructSequence_NewType(&description);
    Py_XINCREF((PyObject *)statistics_type);
    if (add_object(module, "FileStatistics", (PyObject *)statistics_type) || add_tree_functions(module))
        return -1;
    return PyModule_AddFunctions(module, functions);
}
