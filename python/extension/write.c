/* Writing, and moving about in a file. */
#include "python/extension/file.h"

typedef mleak_io_code (*writer)(struct mleak_io_file *, const void *, size_t, struct mleak_io_error *);

static PyObject *write_view(struct file *self, const struct view *view, writer write_to, size_t frame)
{
    if (!file_enter(self))
        return NULL;
    size_t size = (size_t)view->size;
    struct mleak_io_error error;
    mleak_io_code code;
    if (size + frame <= mleak_io_room(self->open))
        code = write_to(self->open, view->data, size, &error);
    else
        BLOCKING(code = write_to(self->open, view->data, size, &error));
    return code ? file_fail(self, &error) : file_leave(self, PyLong_FromSize_t(size));
}

static PyObject *write_object(struct file *self, PyObject *data, writer write_to, size_t frame)
{
    struct view view;
    if (view_acquire(data, &view, VIEW_READABLE) < 0)
        return NULL;
    PyObject *result = write_view(self, &view, write_to, frame);
    view_release(&view);
    return result;
}

PyObject *file_write(struct file *self, PyObject *data)
{
    return write_object(self, data, mleak_io_write, 0);
}

PyObject *file_write_record(struct file *self, PyObject *data)
{
    return write_object(self, data, mleak_io_write_record, MLEAK_IO_RECORD_FRAME);
}

PyObject *file_flush(struct file *self, PyObject *durable)
{
    if (!file_enter(self))
        return NULL;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = (durable == Py_True ? mleak_io_sync : mleak_io_flush)(self->open, &error));
    return code ? file_fail(self, &error) : file_leave(self, none());
}

PyObject *file_truncate(struct file *self, PyObject *argument)
{
    Py_ssize_t size = PyNumber_AsSsize_t(argument, PyExc_OverflowError);
    if (size < 0 && !PyErr_Occurred())
        raise_misuse(MLEAK_IO_INVALID_ARGUMENT, PyBytes_AsString(self->path), "negative size");
    if (size < 0 || !file_enter(self))
        return NULL;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_truncate(self->open, (uint64_t)size, &error));
    return code ? file_fail(self, &error) : file_leave(self, PyLong_FromSsize_t(size));
}

static PyObject *leave_with_position(struct file *self)
{
    return file_leave(self, PyLong_FromUnsignedLongLong(mleak_io_tell(self->open)));
}

PyObject *file_seek(struct file *self, PyObject *arguments)
{
    long long offset;
    int whence = SEEK_SET;
    if (!PyArg_ParseTuple(arguments, "L|i", &offset, &whence) || !file_enter(self))
        return NULL;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_seek(self->open, offset, whence, &error));
    if (code != MLEAK_IO_UNIMPLEMENTED)
        return code ? file_fail(self, &error) : leave_with_position(self);
    /* zipfile tries a seek, and takes an OSError to mean that it must write a stream. */
    file_leave(self, NULL);
    return raise_error(&error, ALSO_OS_ERROR);
}

PyObject *file_tell(struct file *self, PyObject *unused)
{
    (void)unused;
    return file_enter(self) ? leave_with_position(self) : NULL;
}

PyObject *file_size(struct file *self, PyObject *unused)
{
    (void)unused;
    if (!file_enter(self))
        return NULL;
    uint64_t size;
    struct mleak_io_error error;
    mleak_io_code code;
    BLOCKING(code = mleak_io_size(self->open, &size, &error));
    return code ? file_fail(self, &error) : file_leave(self, PyLong_FromUnsignedLongLong(size));
}

PyObject *file_seekable(struct file *self, PyObject *unused)
{
    (void)unused;
    return file_enter(self) ? file_leave(self, PyBool_FromLong(mleak_io_seekable(self->open))) : NULL;
}
