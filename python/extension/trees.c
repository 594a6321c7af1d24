/* A tree or a scan is a capsule. Each belongs to one generator, which Python lets only one thread run. */
#include "python/extension/trees.h"

#define TREE "mleak_io_tree"
#define SCAN "mleak_io_scan"

static PyTypeObject *entry_type;

PyObject *names_of(const struct mleak_io_listing *listing, int kinds)
{
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && i < listing->count; i++) {
        const struct mleak_io_entry *entry = &listing->entries[i];
        if (!(kinds & (!entry->is_directory ? FILES : entry->is_link ? DIRECTORY_LINKS : DIRECTORIES)))
            continue;
        PyObject *name = PyUnicode_DecodeFSDefault(entry->name);
        if (!name || PyList_Append(names, name) < 0)
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

static void close_tree(PyObject *capsule)
{
    mleak_io_tree_close(PyCapsule_GetPointer(capsule, TREE));
}

static PyObject *open_tree(PyObject *module, PyObject *top)
{
    (void)module;
    if (!(top = encode_path(top)))
        return NULL;
    struct mleak_io_tree *tree;
    struct mleak_io_error error;
    PyObject *capsule = mleak_io_tree_open(PyBytes_AsString(top), &tree, &error)
                            ? raise_error(&error, ONLY_OP_ERROR)
                            : PyCapsule_New(tree, TREE, close_tree);
    if (!capsule)
        mleak_io_tree_close(tree);
    Py_DECREF(top);
    return capsule;
}

/* The directories, the files, and those of the directories that are links. */
static PyObject *list_in_tree(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *path;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &path))
        return NULL;
    struct mleak_io_tree *tree = PyCapsule_GetPointer(capsule, TREE);
    if (!tree || !(path = encode_path(path)))
        return NULL;
    const char *name = PyBytes_AsString(path);
    struct mleak_io_listing listing;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_tree_list(tree, name, &listing, &error));
    Py_DECREF(path);
    if (code)
        return raise_error(&error, ONLY_OP_ERROR);
    PyObject *directories = names_of(&listing, DIRECTORIES | DIRECTORY_LINKS);
    PyObject *files = directories ? names_of(&listing, FILES) : NULL;
    PyObject *links = files ? names_of(&listing, DIRECTORY_LINKS) : NULL;
    mleak_io_free_listing(&listing);
    return Py_BuildValue("NNN", directories, files, links);
}

static void close_scan(PyObject *capsule)
{
    mleak_io_scan_close(PyCapsule_GetPointer(capsule, SCAN));
}

static PyObject *open_scan(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *path;
    int recursive;
    if (!PyArg_ParseTuple(arguments, "Op", &path, &recursive) || !(path = encode_path(path)))
        return NULL;
    struct mleak_io_scan *scan;
    struct mleak_io_error error;
    PyObject *capsule = mleak_io_scan_open(PyBytes_AsString(path), recursive, &scan, &error)
                            ? raise_error(&error, ONLY_OP_ERROR)
                            : PyCapsule_New(scan, SCAN, close_scan);
    if (!capsule)
        mleak_io_scan_close(scan);
    Py_DECREF(path);
    return capsule;
}

static PyObject *new_entry(const struct mleak_io_scan_entry *entry)
{
    PyObject *result = PyStructSequence_New(entry_type);
    if (!result)
        return NULL;
    PyStructSequence_SetItem(result, 0, PyUnicode_DecodeFSDefault(entry->path));
    PyStructSequence_SetItem(result, 1, PyLong_FromUnsignedLongLong(entry->size));
    PyStructSequence_SetItem(result, 2, PyLong_FromLongLong(entry->mtime_nsec));
    PyStructSequence_SetItem(result, 3, PyBool_FromLong(entry->is_directory));
    PyStructSequence_SetItem(result, 4, PyBool_FromLong(entry->is_link));
    if (PyErr_Occurred())
        Py_CLEAR(result);
    return result;
}

static PyObject *next_entries(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct mleak_io_scan *scan = PyCapsule_GetPointer(capsule, SCAN);
    if (!scan)
        return NULL;
    const struct mleak_io_scan_entry *entries;
    size_t count;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_scan_next(scan, &entries, &count, &error));
    if (code)
        return raise_error(&error, ONLY_OP_ERROR);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *entry = new_entry(&entries[i]);
        if (!entry || PyList_SetItem(list, (Py_ssize_t)i, entry) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* `encoded` keeps the names alive. */
static PyObject *remove_encoded(PyObject *paths, Py_ssize_t count, PyObject *encoded, const char **names)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *name = encode_path(PyTuple_GetItem(paths, i));
        if (!name || PyTuple_SetItem(encoded, i, name) < 0)
            return NULL;
        names[i] = PyBytes_AsString(name);
    }
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_remove_all(names, (size_t)count, &error));
    return code ? raise_error(&error, ONLY_OP_ERROR) : none();
}

static PyObject *remove_all(PyObject *module, PyObject *paths)
{
    (void)module;
    Py_ssize_t count = PyTuple_Size(paths);
    PyObject *encoded = count < 0 ? NULL : PyTuple_New(count);
    if (!encoded)
        return NULL;
    const char **names = PyMem_Malloc((size_t)count * sizeof *names);
    PyObject *result = names ? remove_encoded(paths, count, encoded, names) : PyErr_NoMemory();
    PyMem_Free(names);
    Py_DECREF(encoded);
    return result;
}

int add_tree_functions(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"open_tree", open_tree, METH_O, NULL},       {"list_in_tree", list_in_tree, METH_VARARGS, NULL},
        {"open_scan", open_scan, METH_VARARGS, NULL}, {"next_entries", next_entries, METH_O, NULL},
        {"remove_all", remove_all, METH_O, NULL},     {0},
    };
    static PyStructSequence_Field fields[] = {{"path", "The whole path."},
                                              {"length", "The size in bytes."},
                                              {"mtime_nsec", "The last change, in nanoseconds since 1970."},
                                              {"is_directory", "Also true for a link to one."},
                                              {"is_link", NULL},
                                              {0}};
    static PyStructSequence_Desc description = {"mleak.gfile.Entry", "What scandir yields.", fields, 5};
    entry_type = PyStructSequence_NewType(&description);
    Py_XINCREF((PyObject *)entry_type);
    return add_object(module, "Entry", (PyObject *)entry_type) ? -1
                                                               : PyModule_AddFunctions(module, functions);
}
