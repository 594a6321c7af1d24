/* What every call into the library needs: paths, the interpreter's lock, and exceptions. */
#include "python/extension/native.h"

static _Thread_local PyThreadState *released;
static PyObject *error_factory, *text_error_factory;

void release_interpreter(void)
{
    released = PyEval_SaveThread();
}

void resume_interpreter(void)
{
    PyThreadState *state = released;
    released = NULL;
    PyEval_RestoreThread(state);
}

bool has_released_interpreter(void)
{
    return released;
}

bool run_signal_handlers(void)
{
    if (!released)
        return false;
    resume_interpreter();
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    release_interpreter();
    return raised;
}

static PyObject *replace(PyObject **kept, PyObject *object)
{
    PyObject *old = *kept;
    Py_INCREF(object);
    *kept = object;
    Py_XDECREF(old);
    return none();
}

PyObject *set_error_factory(PyObject *module, PyObject *factory)
{
    (void)module;
    return replace(&error_factory, factory);
}

PyObject *set_text_error_factory(PyObject *module, PyObject *factory)
{
    (void)module;
    return replace(&text_error_factory, factory);
}

/* Consumes `exception`, which is NULL if making it has raised another. */
static PyObject *raise_made(PyObject *exception)
{
    if (exception) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_DECREF(exception);
    }
    return NULL;
}

PyObject *raise_error(const struct mleak_io_error *error, enum error_kind kind)
{
    if (PyErr_Occurred())
        return NULL;
    return raise_made(PyObject_CallFunction(error_factory, "iNii", (int)error->code,
                                            PyUnicode_DecodeFSDefault(error->message), error->system_error,
                                            (int)kind));
}

PyObject *raise_text_error(PyObject *path)
{
    if (!PyErr_ExceptionMatches(PyExc_UnicodeError))
        return NULL;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return raise_made(PyObject_CallFunction(text_error_factory, "NO", value, path));
}

PyObject *raise_misuse(mleak_io_code code, const char *path, const char *reason)
{
    struct mleak_io_error error = {.code = code};
    snprintf(error.message, sizeof error.message, "%.800s; %s", path, reason);
    return raise_error(&error, ALSO_VALUE_ERROR);
}

PyObject *encode_path(PyObject *path)
{
    PyObject *name = PyOS_FSPath(path);
    if (name && !PyBytes_Check(name)) {
        PyObject *text = name;
        name = PyUnicode_EncodeFSDefault(text);
        Py_DECREF(text);
    }
    if (name && strlen(PyBytes_AsString(name)) != (size_t)PyBytes_Size(name)) {
        raise_misuse(MLEAK_IO_INVALID_ARGUMENT, PyBytes_AsString(name),
                     "the path has a null byte after this");
        Py_CLEAR(name);
    }
    return name;
}
