/* A Python function as the library's credentials callback. mleak/gfile/_credentials.py has the other half. */
#include "python/extension/native.h"

#include <mleak/io_credentials.h>

/* How this thread came to hold the interpreter's lock. */
struct visit {
    bool is_from_python; /* within a call of ours, which will raise any exception that is left set */
    PyGILState_STATE state;
};

/* False once the interpreter has begun to take its modules apart. */
static bool begin_visit(struct visit *visit)
{
    if (!Py_IsInitialized())
        return false;
    visit->is_from_python = has_released_interpreter();
    if (visit->is_from_python)
        resume_interpreter();
    else
        visit->state = PyGILState_Ensure(); /* other C code in the process uses the library too */
    return true;
}

static void end_visit(const struct visit *visit)
{
    if (visit->is_from_python)
        release_interpreter();
    else
        PyGILState_Release(visit->state);
}

static mleak_io_code fail(struct mleak_io_credentials_request *request, mleak_io_code code,
                          const char *reason)
{
    snprintf(request->reason, sizeof request->reason, "%s", reason);
    return code;
}

/* The function returns (code, reason, key_id, secret, token, expires). What it raises, as on Ctrl-C, stays
 * set. */
static mleak_io_code call_function(PyObject *function, struct mleak_io_credentials_request *request)
{
    PyObject *result =
        PyObject_CallFunction(function, "idyy", (int)request->was_refused, (double)request->timeout_ms / 1000,
                              request->source, request->origin);
    struct mleak_io_credentials credentials = {.struct_size = sizeof credentials};
    const char *reason;
    long long expires;
    int code;
    if (!result || !PyArg_ParseTuple(result, "iyzzzL", &code, &reason, &credentials.key_id,
                                     &credentials.secret, &credentials.token, &expires)) {
        Py_XDECREF(result);
        return MLEAK_IO_CANCELLED;
    }
    credentials.expires = expires;
    mleak_io_code outcome =
        code ? fail(request, (mleak_io_code)code, reason) : mleak_io_give_credentials(request, &credentials);
    Py_DECREF(result);
    return outcome;
}

static mleak_io_code fetch(void *function, struct mleak_io_credentials_request *request)
{
    struct visit visit;
    if (!begin_visit(&visit))
        return fail(request, MLEAK_IO_UNAUTHENTICATED, "Python is shutting down; close files before it does");
    /* One is set while the library cleans up after Ctrl-C, and it is the one to raise. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    mleak_io_code code = call_function(function, request);
    if (type || !visit.is_from_python)
        PyErr_Restore(type, value, traceback);
    end_visit(&visit);
    return code;
}

static void release(void *function)
{
    struct visit visit;
    if (begin_visit(&visit)) {
        Py_DECREF((PyObject *)function);
        end_visit(&visit);
    }
}

static PyObject *set_credentials(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *scheme;
    PyObject *function;
    int is_fallback;
    if (!PyArg_ParseTuple(arguments, "sOp", &scheme, &function, &is_fallback))
        return NULL;
    struct mleak_io_credentials_callback callback = {sizeof callback, function, fetch, release};
    const struct mleak_io_credentials_callback *given = function == Py_None ? NULL : &callback;
    struct mleak_io_error error;
    mleak_io_code code;
    Py_INCREF(function);
    BLOCKING(code = (is_fallback ? mleak_io_set_fallback_credentials
                                 : mleak_io_set_credentials)(scheme, given, &error));
    if (code || !given)
        Py_DECREF(function);
    return code ? raise_error(&error, ALSO_VALUE_ERROR) : none();
}

static PyObject *load_credentials(PyObject *module, PyObject *path)
{
    (void)module;
    const char *name = PyBytes_AsString(path);
    if (!name)
        return NULL;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_load_credentials(name, &error));
    return code ? raise_error(&error, ONLY_OP_ERROR) : none();
}

int add_credentials_functions(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"set_credentials", set_credentials, METH_VARARGS, NULL},
        {"load_credentials", load_credentials, METH_O, NULL},
        {"paths_of_writers", paths_of_writers, METH_NOARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
