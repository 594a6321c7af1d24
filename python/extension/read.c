/* Reading by the byte. A read that fails leaves the position where it was, wherever the file allows that. */
#include "python/extension/file.h"

#include <sys/mman.h>

enum {
    THROUGH_BUFFER = 16 << 10, /* reads up to this size are cut from the file's buffer */
    TAKEN_ON_TRUST = 16 << 20, /* for a larger one, the size of the file is asked before memory is */
    UNSIZED_STEP = 1 << 20,
    HUGE_PAGE = 2 << 20,
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Where the kernel gives huge pages only on request, faults would take most of a large read's time. */
static void ask_for_huge_pages(char *data, size_t size)
{
    size_t skipped = -(uintptr_t)data % HUGE_PAGE;
    if (size >= 16 * (size_t)HUGE_PAGE)
        madvise(data + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static PyObject *fail_back_to(struct file *self, uint64_t position, const struct mleak_io_error *error)
{
    /* Going back in a compressed file means starting over, which is worth it only if the file may yet grow.
     */
    if (!mleak_io_compression_of(self->open) || (error && error->code == MLEAK_IO_DATA_LOSS))
        BLOCKING(mleak_io_seek(self->open, (int64_t)position, SEEK_SET, NULL));
    return error ? file_fail(self, error) : file_leave(self, NULL);
}

static mleak_io_code peek(struct file *self, size_t wanted, const char **data, size_t *size,
                          struct mleak_io_error *error)
{
    mleak_io_code code = MLEAK_IO_OK;
    if ((*size = mleak_io_buffered(self->open, data)) < wanted)
        BLOCKING(code = mleak_io_peek(self->open, wanted, data, size, error));
    return code;
}

/* At most `most` of the bytes that there are once `wanted` have been waited for. */
static PyObject *read_from_buffer(struct file *self, size_t wanted, size_t most)
{
    const char *data;
    size_t size;
    struct mleak_io_error error;
    if (peek(self, wanted, &data, &size, &error))
        return file_fail(self, &error);
    size = smaller(size, most);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes && mleak_io_read(self->open, PyBytes_AsString(bytes), size, &size, &error)) {
        Py_DECREF(bytes);
        return file_fail(self, &error);
    }
    return file_leave(self, bytes);
}

/*
 * How much to ask for next: 0 at the end. The peek comes first, since an object store learns the size from
 * it. Without the interpreter's lock.
 */
static mleak_io_code expect_more(struct mleak_io_file *file, size_t *expected, struct mleak_io_error *error)
{
    const char *data;
    uint64_t size = 0, position = mleak_io_tell(file);
    mleak_io_code code = mleak_io_peek(file, 1, &data, expected, error);
    if (code || !*expected)
        return code;
    if (!mleak_io_compression_of(file))
        code = mleak_io_size(file, &size, error);
    *expected = size > position ? size - position : UNSIZED_STEP;
    return code;
}

static PyObject *cut_to(PyObject *bytes, size_t size)
{
    if ((size_t)PyBytes_Size(bytes) == size)
        return bytes;
    PyObject *shorter = PyBytes_FromStringAndSize(PyBytes_AsString(bytes), (Py_ssize_t)size);
    Py_DECREF(bytes);
    return shorter;
}

static PyObject *read_large(struct file *self, size_t left)
{
    uint64_t start = mleak_io_tell(self->open);
    struct mleak_io_error error;
    mleak_io_code code = MLEAK_IO_OK;
    size_t expected = left;
    if (left > TAKEN_ON_TRUST)
        BLOCKING(code = expect_more(self->open, &expected, &error));
    PyObject *result = PyBytes_FromStringAndSize(NULL, 0);
    while (result && !code && expected) {
        size_t size = smaller(expected, left), count;
        PyObject *part = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
        if (part) {
            char *data = PyBytes_AsString(part);
            release_interpreter();
            ask_for_huge_pages(data, size);
            code = mleak_io_read(self->open, data, size, &count, &error);
            left -= count;
            expected = 0;
            if (!code && left && count == size)
                code = expect_more(self->open, &expected, &error);
            resume_interpreter();
            part = cut_to(part, count);
        }
        PyBytes_ConcatAndDel(&result, part); /* in place */
        if (!code && expected && result && PyErr_CheckSignals() < 0)
            Py_CLEAR(result);
    }
    if (result && !code)
        return file_leave(self, result);
    Py_XDECREF(result);
    return fail_back_to(self, start, code ? &error : NULL);
}

/* A negative size means no bound. */
static bool enter_with_size(struct file *self, PyObject *argument, size_t *size)
{
    Py_ssize_t given = PyNumber_AsSsize_t(argument, NULL);
    *size = given < 0 ? SIZE_MAX : (size_t)given;
    return (given != -1 || !PyErr_Occurred()) && file_enter(self);
}

PyObject *file_read(struct file *self, PyObject *argument)
{
    size_t size;
    if (!enter_with_size(self, argument, &size))
        return NULL;
    return size <= THROUGH_BUFFER ? read_from_buffer(self, size, size) : read_large(self, size);
}

PyObject *file_read_some(struct file *self, PyObject *argument)
{
    size_t size;
    return enter_with_size(self, argument, &size) ? read_from_buffer(self, smaller(size, 1), size) : NULL;
}

PyObject *file_peek(struct file *self, PyObject *argument)
{
    size_t wanted, size;
    const char *data;
    struct mleak_io_error error;
    if (!enter_with_size(self, argument, &wanted))
        return NULL;
    if (peek(self, smaller(wanted, THROUGH_BUFFER), &data, &size, &error))
        return file_fail(self, &error);
    return file_leave(self, PyBytes_FromStringAndSize(data, (Py_ssize_t)smaller(size, THROUGH_BUFFER)));
}

static PyObject *read_into(struct file *self, char *data, size_t size)
{
    const char *held;
    size_t count;
    struct mleak_io_error error;
    mleak_io_code code;
    uint64_t start = mleak_io_tell(self->open);
    if (size <= mleak_io_buffered(self->open, &held))
        code = mleak_io_read(self->open, data, size, &count, &error);
    else
        BLOCKING(code = mleak_io_read(self->open, data, size, &count, &error));
    return code ? fail_back_to(self, start, &error) : file_leave(self, PyLong_FromSize_t(count));
}

PyObject *file_read_into(struct file *self, PyObject *buffer)
{
    struct view view;
    if (view_acquire(buffer, &view, VIEW_WRITABLE) < 0)
        return NULL;
    PyObject *count = file_enter(self) ? read_into(self, view.data, (size_t)view.size) : NULL;
    view_release(&view);
    return count;
}

PyObject *file_read_at(struct file *self, PyObject *arguments)
{
    Py_ssize_t size, offset;
    if (!PyArg_ParseTuple(arguments, "nn", &size, &offset))
        return NULL;
    if (size < 0 || offset < 0)
        return raise_misuse(MLEAK_IO_INVALID_ARGUMENT, PyBytes_AsString(self->path),
                            "negative size or offset");
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    struct mleak_io_file *open = bytes ? file_share(self) : NULL;
    if (!open) {
        Py_XDECREF(bytes);
        return NULL;
    }
    char *data = PyBytes_AsString(bytes);
    size_t count;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_read_at(open, (uint64_t)offset, data, (size_t)size, &count, &error));
    file_unshare(self);
    if (!code)
        return cut_to(bytes, count);
    Py_DECREF(bytes);
    return raise_error(&error, self->error_kind);
}
