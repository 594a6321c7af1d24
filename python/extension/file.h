/*
 * _native.File, an open file of the library.
 *
 * The interpreter's lock covers every field. A thread that may drop that lock while it uses the file marks
 * the file busy first, so taking turns costs no atomic operation until two threads really meet.
 */
#ifndef MLEAK_PYTHON_FILE_H
#define MLEAK_PYTHON_FILE_H

#include "python/extension/native.h"

#include <pthread.h>
#include <semaphore.h>

/* What iterating over a file yields. Text is UTF-8. */
enum item { LINES, TEXT_LINES, RECORDS };

struct file {
    PyObject base;
    struct mleak_io_file *open; /* NULL once closed */
    PyObject *path;             /* bytes */
    unsigned flags;
    enum item item;
    enum error_kind error_kind;

    struct file *next_writer, **link_to_writer; /* in the list of files that are open for writing */

    /* Positional reads of a read-only file need no turn. The last of them releases what was closed meanwhile.
     */
    unsigned sharers;
    struct mleak_io_file *closing;

    bool is_busy;
    pthread_t user;
    unsigned waiters;
    sem_t turn;
    unsigned forks; /* the process's count of them, when the file was last used */
};

extern PyTypeObject *file_type;

/* Waits for the file's turn. False, with an exception set, if it is closed or cannot be had. */
bool file_enter(struct file *self);

/* In place of entering and leaving, for mleak_io_read_at. NULL, with an exception set, if it cannot be had.
 */
struct mleak_io_file *file_share(struct file *self);
void file_unshare(struct file *self);

static inline PyObject *file_leave(struct file *self, PyObject *result)
{
    self->is_busy = false;
    if (self->waiters)
        sem_post(&self->turn);
    return result;
}

static inline PyObject *file_fail(struct file *self, const struct mleak_io_error *error)
{
    file_leave(self, NULL);
    return raise_error(error, self->error_kind);
}

PyObject *file_next(struct file *self);
PyObject *file_read(struct file *self, PyObject *size);
PyObject *file_read_some(struct file *self, PyObject *size);
PyObject *file_read_into(struct file *self, PyObject *buffer);
PyObject *file_read_line(struct file *self, PyObject *most);
PyObject *file_read_at(struct file *self, PyObject *arguments);
PyObject *file_peek(struct file *self, PyObject *size);

PyObject *file_write(struct file *self, PyObject *data);
PyObject *file_write_record(struct file *self, PyObject *data);
PyObject *file_flush(struct file *self, PyObject *durable);
PyObject *file_truncate(struct file *self, PyObject *size);
PyObject *file_seek(struct file *self, PyObject *arguments);
PyObject *file_tell(struct file *self, PyObject *unused);
PyObject *file_size(struct file *self, PyObject *unused);
PyObject *file_seekable(struct file *self, PyObject *unused);

#endif
