/* Lines and records. One that is already in the buffer is served without dropping the interpreter's lock. */
#include "python/extension/file.h"

#include <endian.h>
#include <structmember.h>

static mleak_io_code next_line(struct file *self, size_t most, const char **data, size_t *size,
                               struct mleak_io_error *error)
{
    if ((*size = mleak_io_read_buffered_line(self->open, most, data)))
        return MLEAK_IO_OK;
    mleak_io_code code;
    BLOCKING(code = mleak_io_read_line(self->open, most, data, size, error));
    return code;
}

static PyObject *read_record_slowly(struct file *self, bool has_header)
{
    bool found;
    size_t size;
    struct mleak_io_error error;
    mleak_io_code code;
    if (has_header)
        code = mleak_io_peek_record(self->open, &found, &size, &error);
    else
        BLOCKING(code = mleak_io_peek_record(self->open, &found, &size, &error));
    if (code)
        return file_fail(self, &error);
    PyObject *record = found ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size) : NULL;
    if (!record)
        return file_leave(self, NULL);
    char *data = PyBytes_AsString(record);
    BLOCKING(code = mleak_io_read_record_into(self->open, data, size, &error));
    if (!code)
        return file_leave(self, record);
    Py_DECREF(record);
    return file_fail(self, &error);
}

static PyObject *read_record(struct file *self)
{
    const char *data;
    size_t size = mleak_io_buffered(self->open, &data);
    if (size < MLEAK_IO_RECORD_FRAME)
        return read_record_slowly(self, false);
    uint64_t length;
    memcpy(&length, data, sizeof length);
    if (le64toh(length) > size - MLEAK_IO_RECORD_FRAME)
        return read_record_slowly(self, le64toh(length) <= MLEAK_IO_TRUSTED_RECORD);
    struct mleak_io_error error;
    if (mleak_io_read_record(self->open, &data, &size, &error))
        return file_fail(self, &error);
    return file_leave(self, PyBytes_FromStringAndSize(data, (Py_ssize_t)size));
}

static PyObject *decode(const struct file *self, const char *data, size_t size)
{
    PyObject *text = PyUnicode_DecodeUTF8(data, (Py_ssize_t)size, NULL);
    return text ? text : raise_text_error(self->path);
}

static PyObject *decode_line(const struct file *self, const char *data, size_t size)
{
    if (size < 2 || memcmp(data + size - 2, "\r\n", 2) != 0)
        return decode(self, data, size);
    PyObject *line = decode(self, data, size - 1);
    if (!line)
        return NULL;
    /* A longer string is new, and so may still be changed. */
    Py_ssize_t length = PyUnicode_GetLength(line);
    if (length > 1 && PyUnicode_WriteChar(line, length - 1, '\n') == 0)
        return line;
    Py_DECREF(line);
    return length > 1 ? NULL : PyUnicode_FromOrdinal('\n');
}

static PyObject *make_line(const struct file *self, const char *data, size_t size)
{
    return self->item == TEXT_LINES ? decode_line(self, data, size)
                                    : PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
}

static __attribute__((noinline)) PyObject *next_in_turn(struct file *self)
{
    if (!file_enter(self))
        return NULL;
    if (self->item == RECORDS)
        return read_record(self);
    const char *data;
    size_t size;
    struct mleak_io_error error;
    if (next_line(self, SIZE_MAX, &data, &size, &error))
        return file_fail(self, &error);
    return file_leave(self, size ? make_line(self, data, size) : NULL);
}

PyObject *file_next(struct file *self)
{
    /* A buffered line needs no turn: no other thread can run until it has been copied. */
    const char *data;
    size_t size = 0;
    if (self->item != RECORDS && self->open && !self->is_busy)
        size = mleak_io_read_buffered_line(self->open, SIZE_MAX, &data);
    return size ? make_line(self, data, size) : next_in_turn(self);
}

PyObject *file_read_line(struct file *self, PyObject *argument)
{
    Py_ssize_t most = PyNumber_AsSsize_t(argument, NULL);
    if ((most == -1 && PyErr_Occurred()) || !file_enter(self))
        return NULL;
    const char *data;
    size_t size;
    struct mleak_io_error error;
    if (next_line(self, most < 0 ? SIZE_MAX : (size_t)most, &data, &size, &error))
        return file_fail(self, &error);
    return file_leave(self, PyBytes_FromStringAndSize(data, (Py_ssize_t)size));
}

/*
 * _native.Cursor lets a class that is written in Python iterate at the speed of C. It yields the items of the
 * File in `_ready`, and asks `_prepare()` for a File while there is none. If `_items` is set, it is an
 * iterator that reads that File, and the items are its own.
 */
struct cursor {
    PyObject base;
    PyObject *ready, *items;
};

static PyObject *cursor_next(struct cursor *self)
{
    PyObject *file = self->ready;
    if (file && Py_TYPE(file) == file_type)
        Py_INCREF(file);
    else if (!(file = PyObject_CallMethod(&self->base, "_prepare", NULL)))
        return NULL;
    if (self->items) {
        Py_DECREF(file);
        file = self->items;
        Py_INCREF(file);
    }
    PyObject *item = Py_TYPE(file) == file_type ? file_next((struct file *)file) : PyIter_Next(file);
    Py_DECREF(file);
    return item;
}

static void cursor_destroy(struct cursor *self)
{
    PyTypeObject *type = Py_TYPE(&self->base);
    Py_CLEAR(self->ready);
    Py_CLEAR(self->items);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

int add_cursor_type(PyObject *module)
{
    static PyMemberDef members[] = {
        {"_ready", T_OBJECT, offsetof(struct cursor, ready), 0, NULL},
        {"_items", T_OBJECT, offsetof(struct cursor, items), 0, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, cursor_destroy},
        {Py_tp_iter, PyObject_SelfIter},
        {Py_tp_iternext, cursor_next},
        {Py_tp_members, members},
        {0},
    };
    static PyType_Spec spec = {"mleak.gfile._native.Cursor", sizeof(struct cursor), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    return add_object(module, "Cursor", PyType_FromSpec(&spec));
}
