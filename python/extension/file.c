/* The life of a _native.File. */
#include "python/extension/file.h"

PyTypeObject *file_type;
static unsigned forks;
static struct file *writers;

static void count_fork(void)
{
    forks++;
}

static void list_writer(struct file *self)
{
    self->next_writer = writers;
    if (writers)
        writers->link_to_writer = &self->next_writer;
    self->link_to_writer = &writers;
    writers = self;
}

static void unlist_writer(struct file *self)
{
    if (!self->link_to_writer)
        return;
    *self->link_to_writer = self->next_writer;
    if (self->next_writer)
        self->next_writer->link_to_writer = self->link_to_writer;
    self->link_to_writer = NULL;
}

/* Python never drops what a daemon thread holds. TensorFlow's writers are flushed at exit all the same. */
static void close_remaining_writers(void)
{
    for (struct file *file = writers; file; file = file->next_writer) {
        struct mleak_io_error error;
        if (file->is_busy || file->forks != forks)
            continue;
        if (file->flags & MLEAK_IO_ATOMIC)
            mleak_io_discard(file->open);
        else if (mleak_io_close(file->open, &error))
            fprintf(stderr, "mleak.gfile: %s\n", error.message);
        file->open = NULL;
    }
    writers = NULL;
}

PyObject *paths_of_writers(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    PyObject *paths = PyList_New(0);
    for (struct file *file = writers; file && paths; file = file->next_writer)
        if (file->forks == forks && PyList_Append(paths, file->path) < 0)
            Py_CLEAR(paths);
    return paths;
}

static bool wait_for_turn(struct file *self)
{
    while (self->is_busy) {
        if (self->forks != forks || pthread_equal(self->user, pthread_self())) {
            PyErr_Format(PyExc_RuntimeError, "%s; %s", PyBytes_AsString(self->path),
                         self->forks != forks
                             ? "another thread was using the file when this process was forked"
                             : "the file was used from within a call on it");
            return false;
        }
        self->waiters++;
        BLOCKING(sem_wait(&self->turn));
        self->waiters--;
        if (PyErr_CheckSignals() < 0) {
            sem_post(&self->turn); /* the turn, if it had come, goes to the next */
            return false;
        }
    }
    self->is_busy = true;
    self->user = pthread_self();
    self->forks = forks;
    return true;
}

static void raise_closed(const struct file *self)
{
    raise_misuse(MLEAK_IO_FAILED_PRECONDITION, PyBytes_AsString(self->path), "I/O operation on closed file");
}

bool file_enter(struct file *self)
{
    if (!wait_for_turn(self))
        return false;
    if (self->open)
        return true;
    file_leave(self, NULL);
    raise_closed(self);
    return false;
}

struct mleak_io_file *file_share(struct file *self)
{
    if (self->flags & MLEAK_IO_WRITE)
        return file_enter(self) ? self->open : NULL;
    if (self->open)
        self->sharers++;
    else
        raise_closed(self);
    return self->open;
}

void file_unshare(struct file *self)
{
    if (self->flags & MLEAK_IO_WRITE) {
        file_leave(self, NULL);
    } else if (!--self->sharers && self->closing) {
        struct mleak_io_file *closing = self->closing;
        self->closing = NULL;
        BLOCKING(mleak_io_discard(closing));
    }
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {
        "path",        "flags",        "item",     "error_kind", "limit",       "compression", "level",
        "window_bits", "memory_level", "strategy", "flush_mode", "buffer_size", "strict",      NULL};
    struct mleak_io_options options = MLEAK_IO_OPTIONS_INIT;
    PyObject *path;
    long long limit = MLEAK_IO_DEFAULT_LIMIT;
    int flags, item = LINES, kind = ONLY_OP_ERROR, compression = MLEAK_IO_PLAIN, buffer_size = 0,
               strict = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "Oi|iiLiiiiiiip", names, &path, &flags, &item,
                                     &kind, &limit, &compression, &options.level, &options.window_bits,
                                     &options.memory_level, &options.strategy, &options.flush_mode,
                                     &buffer_size, &strict))
        return NULL;
    if (limit < 0 || buffer_size < 0)
        return PyErr_Format(PyExc_ValueError, "a limit or a buffer size cannot be negative");
    options.limit = (uint64_t)limit;
    options.compression = compression;
    options.buffer_size = (uint32_t)buffer_size;
    options.strict = strict;

    struct file *self = (struct file *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    sem_init(&self->turn, 0, 0);
    self->flags = (unsigned)flags;
    self->item = item;
    self->error_kind = kind;
    self->forks = forks;
    if ((self->path = encode_path(path))) {
        const char *name = PyBytes_AsString(self->path);
        struct mleak_io_error error;
        BLOCKING(mleak_io_open(name, self->flags, &options, &self->open, &error));
        if (self->open && (self->flags & MLEAK_IO_WRITE))
            list_writer(self);
        if (self->open)
            return &self->base;
        raise_error(&error, self->error_kind);
    }
    Py_DECREF(&self->base);
    return NULL;
}

static PyObject *release(struct file *self, bool commit)
{
    if (!wait_for_turn(self))
        return NULL;
    struct mleak_io_file *open = self->open;
    struct mleak_io_error error;
    mleak_io_code code = MLEAK_IO_OK;
    self->open = NULL;
    unlist_writer(self);
    if (open && self->sharers)
        self->closing = open;
    else if (open && commit)
        BLOCKING(code = mleak_io_close(open, &error));
    else if (open)
        BLOCKING(mleak_io_discard(open));
    return code ? file_fail(self, &error) : file_leave(self, none());
}

static PyObject *close_file(struct file *self, PyObject *unused)
{
    (void)unused;
    return release(self, true);
}

static PyObject *discard(struct file *self, PyObject *unused)
{
    (void)unused;
    return release(self, false);
}

/* A dropped file is closed, unless it is half of a replacement, or a forked worker's copy of its parent's. */
static void release_dropped(struct file *self)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    bool is_inherited = self->forks != forks, is_atomic = self->flags & MLEAK_IO_ATOMIC;
    Py_XDECREF(release(self, !is_inherited && !is_atomic));
    if (is_atomic && !is_inherited && !PyErr_Occurred())
        PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s was not replaced, since the file was never closed",
                         PyBytes_AsString(self->path));
    if (PyErr_Occurred())
        PyErr_WriteUnraisable(self->path);
    PyErr_Restore(type, value, traceback);
}

static void destroy(struct file *self)
{
    if (self->open && !self->is_busy)
        release_dropped(self);
    unlist_writer(self);
    sem_destroy(&self->turn);
    Py_XDECREF(self->path);
    PyObject_Free(self);
    Py_DECREF((PyObject *)file_type);
}

static PyObject *is_closed(struct file *self, void *unused)
{
    (void)unused;
    return PyBool_FromLong(!self->open);
}

static PyObject *compression_of(struct file *self, PyObject *unused)
{
    (void)unused;
    return file_enter(self) ? file_leave(self, PyLong_FromLong(mleak_io_compression_of(self->open))) : NULL;
}

static PyMethodDef methods[] = {
    {"read", (PyCFunction)file_read, METH_O, NULL},
    {"read_some", (PyCFunction)file_read_some, METH_O, NULL},
    {"read_into", (PyCFunction)file_read_into, METH_O, NULL},
    {"read_line", (PyCFunction)file_read_line, METH_O, NULL},
    {"read_at", (PyCFunction)file_read_at, METH_VARARGS, NULL},
    {"peek", (PyCFunction)file_peek, METH_O, NULL},
    {"write", (PyCFunction)file_write, METH_O, NULL},
    {"write_record", (PyCFunction)file_write_record, METH_O, NULL},
    {"flush", (PyCFunction)file_flush, METH_O, NULL},
    {"truncate", (PyCFunction)file_truncate, METH_O, NULL},
    {"seek", (PyCFunction)file_seek, METH_VARARGS, NULL},
    {"tell", (PyCFunction)file_tell, METH_NOARGS, NULL},
    {"size", (PyCFunction)file_size, METH_NOARGS, NULL},
    {"seekable", (PyCFunction)file_seekable, METH_NOARGS, NULL},
    {"compression", (PyCFunction)compression_of, METH_NOARGS, NULL},
    {"close", (PyCFunction)close_file, METH_NOARGS, NULL},
    {"discard", (PyCFunction)discard, METH_NOARGS, NULL},
    {0},
};

int add_file_type(PyObject *module)
{
    static PyGetSetDef properties[] = {{.name = "closed", .get = (getter)is_closed}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, create},
        {Py_tp_dealloc, destroy},
        {Py_tp_iter, PyObject_SelfIter},
        {Py_tp_iternext, file_next},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    static PyType_Spec spec = {"mleak.gfile._native.File", sizeof(struct file), 0, Py_TPFLAGS_DEFAULT, slots};
    pthread_atfork(NULL, NULL, count_fork);
    Py_AtExit(close_remaining_writers);
    PyObject *type = PyType_FromSpec(&spec);
    Py_XINCREF(type);
    file_type = (PyTypeObject *)type;
    return add_object(module, "File", type) || PyModule_AddIntConstant(module, "RANDOM", MLEAK_IO_RANDOM) ? -1
                                                                                                          : 0;
}
