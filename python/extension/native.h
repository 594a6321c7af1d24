/* mleak.gfile._native: libmleak_io for Python. One build loads on every CPython from 3.9. */
#ifndef MLEAK_PYTHON_NATIVE_H
#define MLEAK_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000
#include <Python.h>
#include <mleak/io.h>

/* Buffers joined the stable interface in 3.11, with the layout and the functions that 3.9 already had. */
struct view {
    void *data;
    PyObject *owner;
    Py_ssize_t size, item_size;
    int is_read_only, dimensions;
    void *unused[5];
};
enum { VIEW_READABLE, VIEW_WRITABLE };
int view_acquire(PyObject *object, struct view *view, int flags) __asm__("PyObject_GetBuffer");
void view_release(struct view *view) __asm__("PyBuffer_Release");

/* Not Py_RETURN_NONE, which in the headers of 3.12 and later forgets the reference that 3.9 needs. */
static inline PyObject *none(void)
{
    Py_INCREF(Py_None);
    return Py_None;
}

/* Between these, other threads run, and Python's signal handlers run whenever the library asks. */
void release_interpreter(void);
void resume_interpreter(void);
bool run_signal_handlers(void);
bool has_released_interpreter(void); /* this thread, by release_interpreter */

#define BLOCKING(statement)    \
    do {                       \
        release_interpreter(); \
        statement;             \
        resume_interpreter();  \
    } while (0)

/* What an exception is, besides one of gfile.errors. */
enum error_kind { ONLY_OP_ERROR, ALSO_OS_ERROR, ALSO_VALUE_ERROR };

/* Both return NULL. An exception from a signal handler is left as it is. */
PyObject *raise_error(const struct mleak_io_error *error, enum error_kind kind);
PyObject *raise_misuse(mleak_io_code code, const char *path, const char *reason);
PyObject *set_error_factory(PyObject *module, PyObject *factory);

/* Puts the path into the exception that is set, if that is a UnicodeError. Returns NULL. */
PyObject *raise_text_error(PyObject *path);
PyObject *set_text_error_factory(PyObject *module, PyObject *factory);

/* A new bytes object from a str, bytes or PathLike. */
PyObject *encode_path(PyObject *path);

/* A list of bytes: the files that this process has open for writing. */
PyObject *paths_of_writers(PyObject *module, PyObject *unused);

/* Each returns -1 with an exception set if it fails. */
int add_file_type(PyObject *module);
int add_cursor_type(PyObject *module);
int add_path_functions(PyObject *module);
int add_credentials_functions(PyObject *module);

/* Takes over the reference to `object`, which may be NULL after a failure. */
int add_object(PyObject *module, const char *name, PyObject *object);

#endif
