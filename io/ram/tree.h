/*
 * The files of ram://, as a tree. A node lives while its directory or an open file refers to it. Parents are
 * made as they are needed, as in TensorFlow. One lock covers everything, and all below needs it held.
 */
#ifndef MLEAK_IO_RAM_TREE_H
#define MLEAK_IO_RAM_TREE_H

#include "io/base/filesystem.h"

struct child {
    char *name;
    struct node *node;
};

struct node {
    size_t references;
    bool is_directory;
    int64_t mtime_nsec;
    uint64_t inode;
    union {
        char *bytes;
        struct child *children; /* sorted by name */
    };
    size_t size, capacity; /* in bytes or in children */
};

/* Where a path is, or would be. The root has no directory. */
struct place {
    struct node *directory, *node;
    size_t index;
    const char *name; /* part of the path */
    size_t name_length;
};

void tree_lock(void);
void tree_unlock(void);

/* The functions that return an int give an errno. */
int tree_find(const char *path, bool make_parents, struct place *place);

/* Puts `node` at `place`, dropping what was there. It takes a reference of its own. */
int tree_put(struct place *place, struct node *node);
int tree_create(struct place *place, bool is_directory);
void tree_remove(struct place *place);

/* It has one reference. NULL if memory runs out. */
struct node *node_new(bool is_directory);
void node_release(struct node *node);
void node_touch(struct node *node);

/* These take the lock themselves. They are members of ram_filesystem. */
mleak_io_code ram_stat(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error);
mleak_io_code ram_exists(const char *path, bool *exists, struct mleak_io_error *error);
mleak_io_code ram_list(const char *path, const char *prefix, entry_visitor visit, void *context,
                       struct mleak_io_error *error);
mleak_io_code ram_mkdir(const char *path, bool parents, struct mleak_io_error *error);
mleak_io_code ram_remove(const char *path, struct mleak_io_error *error);
mleak_io_code ram_rmtree(const char *path, struct mleak_io_error *error);
mleak_io_code ram_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);

/* Unlocks, and turns an errno into a result. */
static inline mleak_io_code tree_leave(const char *path, int number, struct mleak_io_error *error)
{
    tree_unlock();
    return number ? io_fail_system(error, path, number) : MLEAK_IO_OK;
}

#endif
