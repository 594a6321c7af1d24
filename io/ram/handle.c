/* Open files of ram://. */
#include "io/base/buffer.h"
#include "io/ram/ram.h"
#include "io/ram/tree.h"

#include <stdlib.h>
#include <string.h>

struct ram_handle {
    struct handle handle;
    const char *path;
    unsigned flags;
    struct node *node;
};

static struct ram_handle *ram(struct handle *handle)
{
    return (struct ram_handle *)handle;
}

static void trim(struct node *node)
{
    if (!node->size) {
        free(node->bytes);
        node->bytes = NULL;
        node->capacity = 0;
    } else if (node->size < node->capacity) {
        char *bytes = realloc(node->bytes, node->size);
        if (bytes) {
            node->bytes = bytes;
            node->capacity = node->size;
        }
    }
}

static int find_file(const struct ram_handle *self, bool make_parents, struct place *place)
{
    int number = tree_find(self->path, make_parents, place);
    if (number || !place->node)
        return number;
    return self->flags & MLEAK_IO_EXCLUSIVE ? EEXIST : place->node->is_directory ? EISDIR : 0;
}

static int attach(struct ram_handle *self)
{
    struct place place;
    bool is_atomic = self->flags & MLEAK_IO_ATOMIC, creates = (self->flags & MLEAK_IO_CREATE) && !is_atomic;
    int number = find_file(self, creates, &place);
    if (is_atomic && (!number || number == ENOENT))
        return (self->node = node_new(false)) ? 0 : ENOMEM;
    if (!number && !place.node)
        number = creates ? tree_create(&place, false) : ENOENT;
    if (number)
        return number;
    self->node = place.node;
    self->node->references++;
    if (self->flags & MLEAK_IO_TRUNCATE) {
        self->node->size = 0;
        trim(self->node);
        node_touch(self->node);
    }
    return 0;
}

static mleak_io_code open_file(const char *path, unsigned flags, struct handle **handle,
                               struct mleak_io_error *error)
{
    struct ram_handle *self = malloc(sizeof *self);
    if (!self)
        return io_fail_memory(error, path);
    *self = (struct ram_handle){{.buffers_reads = true, .buffers_writes = true}, path, flags, NULL};
    tree_lock();
    int number = attach(self);
    if (number)
        free(self);
    else
        *handle = &self->handle;
    return tree_leave(path, number, error);
}

static mleak_io_code read_at(struct handle *handle, uint64_t offset, void *buffer, size_t size, size_t *count,
                             struct mleak_io_error *error)
{
    const struct node *node = ram(handle)->node;
    tree_lock();
    *count = offset < node->size ? smaller(size, node->size - offset) : 0;
    if (*count)
        memcpy(buffer, node->bytes + offset, *count);
    return tree_leave(ram(handle)->path, 0, error);
}

/* Makes room up to `end`, with zeros from the old end up to `start`. */
static int extend(struct node *node, uint64_t start, uint64_t end)
{
    if (end > PTRDIFF_MAX)
        return EFBIG;
    if (end > node->capacity) {
        size_t capacity = larger(end, node->capacity + node->capacity / 2);
        char *bytes = realloc(node->bytes, capacity);
        if (!bytes)
            return ENOMEM;
        node->bytes = bytes;
        node->capacity = capacity;
    }
    if (start > node->size)
        memset(node->bytes + node->size, 0, start - node->size);
    node->size = larger(node->size, end);
    node_touch(node);
    return 0;
}

static mleak_io_code write_at(struct handle *handle, uint64_t offset, const void *data, size_t size,
                              struct mleak_io_error *error)
{
    struct ram_handle *self = ram(handle);
    tree_lock();
    if (self->flags & MLEAK_IO_APPEND)
        offset = self->node->size;
    int number = extend(self->node, offset, offset + size);
    if (!number)
        memcpy(self->node->bytes + offset, data, size);
    return tree_leave(self->path, number, error);
}

static mleak_io_code size_of(struct handle *handle, uint64_t *size, struct mleak_io_error *error)
{
    tree_lock();
    *size = ram(handle)->node->size;
    return tree_leave(ram(handle)->path, 0, error);
}

static mleak_io_code truncate_to(struct handle *handle, uint64_t size, struct mleak_io_error *error)
{
    struct node *node = ram(handle)->node;
    tree_lock();
    int number = extend(node, size, size);
    if (!number) {
        node->size = size;
        trim(node);
    }
    return tree_leave(ram(handle)->path, number, error);
}

static void discard(struct handle *handle)
{
    struct ram_handle *self = ram(handle);
    tree_lock();
    if (self->flags & MLEAK_IO_WRITE)
        trim(self->node);
    node_release(self->node);
    tree_unlock();
    free(self);
}

static mleak_io_code close_file(struct handle *handle, struct mleak_io_error *error)
{
    struct ram_handle *self = ram(handle);
    mleak_io_code code = MLEAK_IO_OK;
    if (self->flags & MLEAK_IO_ATOMIC) {
        struct place place;
        tree_lock();
        int number = find_file(self, true, &place);
        code = tree_leave(self->path, number ? number : tree_put(&place, self->node), error);
    }
    discard(handle);
    return code;
}

const struct filesystem ram_filesystem = {
    .open = open_file,
    .read = read_at,
    .read_at = read_at,
    .write = write_at,
    .size = size_of,
    .truncate = truncate_to,
    .close = close_file,
    .discard = discard,
    .stat = ram_stat,
    .exists = ram_exists,
    .list = ram_list,
    .mkdir = ram_mkdir,
    .remove = ram_remove,
    .rmtree = ram_rmtree,
    .rename = ram_rename,
};
