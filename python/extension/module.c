#include "python/extension/file.h"

int add_object(PyObject *module, const char *name, PyObject *object)
{
    if (object && PyModule_AddObject(module, name, object) == 0)
        return 0;
    Py_XDECREF(object);
    return -1;
}

static int add_constants(PyObject *module)
{
#define FROM_LIBRARY(name) {#name, MLEAK_IO_##name},
#define FROM_HERE(name) {#name, name},
    static const struct {
        const char *name;
        long value;
    } constants[] = {
        // clang-format off
        FROM_LIBRARY(READ) FROM_LIBRARY(WRITE) FROM_LIBRARY(CREATE) FROM_LIBRARY(APPEND) FROM_LIBRARY(REPLACE)
        FROM_LIBRARY(EXCLUSIVE) FROM_LIBRARY(ATOMIC) FROM_LIBRARY(DEFAULT) FROM_LIBRARY(DEFAULT_LIMIT)
        FROM_LIBRARY(PLAIN) FROM_LIBRARY(ZLIB) FROM_LIBRARY(GZIP) FROM_LIBRARY(ZSTD) FROM_LIBRARY(BY_SUFFIX)
        FROM_HERE(LINES) FROM_HERE(TEXT_LINES) FROM_HERE(RECORDS)
        FROM_HERE(ONLY_OP_ERROR) FROM_HERE(ALSO_OS_ERROR) FROM_HERE(ALSO_VALUE_ERROR)
        // clang-format on
    };
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return -1;
    return 0;
}

static PyObject *memory(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyLong_FromSize_t(mleak_io_memory());
}

/* Raises what File.write would for an object that holds no plain bytes. */
static PyObject *check_buffer(PyObject *module, PyObject *data)
{
    (void)module;
    struct view view;
    if (view_acquire(data, &view, VIEW_READABLE) < 0)
        return NULL;
    view_release(&view);
    return none();
}

static PyMethodDef functions[] = {
    {"check_buffer", check_buffer, METH_O, NULL},
    {"set_error_factory", set_error_factory, METH_O, NULL},
    {"set_text_error_factory", set_text_error_factory, METH_O, NULL},
    {"memory", memory, METH_NOARGS, NULL},
    {0},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "mleak.gfile._native", .m_size = -1,
                                        .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void); // NOLINT(bugprone-reserved-identifier): Python chooses the name

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && (add_constants(module) || add_file_type(module) || add_cursor_type(module) ||
                   add_path_functions(module) || add_credentials_functions(module)))
        Py_CLEAR(module);
    mleak_io_set_interrupt_handler(run_signal_handlers);
    return module;
}
