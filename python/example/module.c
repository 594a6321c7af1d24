/* mleak.gfile._native_example: what data sets do for each record. It reaches NumPy only through Python's
 * calls. */
#include "python/example/example.h"
#include "python/extension/native.h"

struct numpy {
    PyObject *empty, *float32, *int64;
};

/* These return NULL with an exception set, or with a fault in the example. */
static PyObject *make_array(struct example *example, const struct feature *feature, const struct numpy *numpy)
{
    PyObject *type = feature->kind == FEATURE_FLOAT ? numpy->float32 : numpy->int64;
    PyObject *count = PyLong_FromSize_t(feature->count);
    PyObject *array = count ? PyObject_CallFunctionObjArgs(numpy->empty, count, type, NULL) : NULL;
    Py_XDECREF(count);
    struct view view;
    if (array && view_acquire(array, &view, VIEW_WRITABLE) == 0) {
        bool is_sound = feature_read(example, feature, view.data);
        view_release(&view);
        if (is_sound)
            return array;
    }
    Py_XDECREF(array);
    return NULL;
}

static PyObject *make_list(struct example *example, const struct feature *feature)
{
    struct span *values = PyMem_New(struct span, feature->count);
    if (!values)
        return PyErr_NoMemory();
    PyObject *list = feature_read(example, feature, values) ? PyList_New((Py_ssize_t)feature->count) : NULL;
    for (size_t i = 0; list && i < feature->count; i++) {
        PyObject *bytes = PyBytes_FromStringAndSize((const char *)values[i].at, values[i].end - values[i].at);
        if (!bytes || PyList_SetItem(list, (Py_ssize_t)i, bytes) < 0)
            Py_CLEAR(list);
    }
    PyMem_Free(values);
    return list;
}

static PyObject *make_value(struct example *example, struct feature *feature, const struct numpy *numpy)
{
    if (!feature_measure(example, feature))
        return NULL;
    if (feature->kind == FEATURE_UNSET)
        return none();
    return feature->kind == FEATURE_BYTES ? make_list(example, feature) : make_array(example, feature, numpy);
}

static bool add_feature(PyObject *result, struct example *example, struct feature *feature, PyObject *wanted,
                        const struct numpy *numpy)
{
    PyObject *name =
        PyUnicode_DecodeUTF8((const char *)feature->name.at, feature->name.end - feature->name.at, NULL);
    if (!name)
        return false;
    int is_wanted = wanted == Py_None ? 1 : PySequence_Contains(wanted, name);
    PyObject *value = is_wanted > 0 ? make_value(example, feature, numpy) : NULL;
    bool succeeded = !is_wanted || (value && PyDict_SetItem(result, name, value) == 0);
    Py_XDECREF(value);
    Py_DECREF(name);
    return succeeded;
}

/* Only bytes will do: a record is read twice, and must not change in between. */
static PyObject *parse(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *record, *wanted;
    struct numpy numpy;
    if (!PyArg_ParseTuple(arguments, "SO(OOO)", &record, &wanted, &numpy.empty, &numpy.float32, &numpy.int64))
        return NULL;
    const uint8_t *start = (const uint8_t *)PyBytes_AsString(record);
    struct example example = {.rest = {start, start + PyBytes_Size(record)}};
    PyObject *result = PyDict_New();
    for (struct feature feature; result && example_next(&example, &feature);)
        if (!add_feature(result, &example, &feature, wanted, &numpy))
            Py_CLEAR(result);
    if (!example.fault)
        return result;
    Py_XDECREF(result);
    return PyErr_Format(PyExc_ValueError, "the field at byte %zd is malformed or cut short",
                        (Py_ssize_t)(example.fault - start));
}

static PyObject *crc32c(PyObject *module, PyObject *data)
{
    (void)module;
    struct view view;
    if (view_acquire(data, &view, VIEW_READABLE) < 0)
        return NULL;
    uint32_t crc = mleak_io_crc32c(0, view.data, (size_t)view.size);
    view_release(&view);
    return PyLong_FromUnsignedLong(crc);
}

static PyMethodDef functions[] = {
    {"parse", parse, METH_VARARGS, NULL},
    {"crc32c", crc32c, METH_O, NULL},
    {0},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "mleak.gfile._native_example",
                                        .m_methods = functions};

PyMODINIT_FUNC PyInit__native_example(void); // NOLINT(bugprone-reserved-identifier): Python chooses the name

PyMODINIT_FUNC PyInit__native_example(void)
{
    return PyModule_Create(&definition);
}
