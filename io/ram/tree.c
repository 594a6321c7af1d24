#include "io/ram/tree.h"

#include "io/base/path.h"

#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct node root = {.references = 1, .is_directory = true, .inode = 1};
static uint64_t last_inode = 1;

void tree_lock(void)
{
    pthread_mutex_lock(&lock);
}

void tree_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked worker gets a whole tree, and a lock that is free. */
__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(tree_lock, tree_unlock, tree_unlock);
}

void node_touch(struct node *node)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    node->mtime_nsec = now.tv_sec * 1000000000 + now.tv_nsec;
}

struct node *node_new(bool is_directory)
{
    struct node *node = malloc(sizeof *node);
    if (node) {
        *node = (struct node){.references = 1, .is_directory = is_directory, .inode = ++last_inode};
        node_touch(node);
    }
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, with a small frame
void node_release(struct node *node)
{
    assert(node->references > 0);
    if (--node->references)
        return;
    for (size_t i = 0; node->is_directory && i < node->size; i++) {
        free(node->children[i].name);
        node_release(node->children[i].node);
    }
    free(node->bytes);
    free(node);
}

static void look_up(struct node *directory, const char *name, size_t length, struct place *place)
{
    *place = (struct place){.directory = directory, .name = name, .name_length = length};
    for (size_t end = directory->size; place->index < end;) {
        size_t middle = place->index + (end - place->index) / 2;
        const struct child *child = &directory->children[middle];
        int order = strncmp(child->name, name, length);
        if (order < 0) {
            place->index = middle + 1;
            continue;
        }
        end = middle;
        if (order == 0 && !child->name[length])
            place->node = child->node;
    }
}

int tree_find(const char *path, bool make_parents, struct place *place)
{
    if (strlen(path) >= PATH_MAX)
        return ENAMETOOLONG;
    *place = (struct place){.node = &root};
    size_t length;
    for (const char *part = path + scheme_length(path); *(part += strspn(part, "/")); part += length) {
        length = strcspn(part, "/");
        if (length == 1 && *part == '.')
            continue;
        if (length == 2 && strncmp(part, "..", 2) == 0)
            return EINVAL;
        int number = place->node ? 0 : make_parents ? tree_create(place, true) : ENOENT;
        if (number)
            return number;
        if (!place->node->is_directory)
            return ENOTDIR;
        look_up(place->node, part, length, place);
    }
    return 0;
}

static bool set_capacity(struct node *directory, size_t capacity)
{
    struct child *children = realloc(directory->children, capacity * sizeof *children);
    if (children) {
        directory->children = children;
        directory->capacity = capacity;
    }
    return children;
}

int tree_put(struct place *place, struct node *node)
{
    struct node *directory = place->directory, *old = place->node;
    if (!old) {
        char *name = strndup(place->name, place->name_length);
        if (!name ||
            (directory->size == directory->capacity && !set_capacity(directory, 2 * directory->size + 4))) {
            free(name);
            return ENOMEM;
        }
        assert(place->index == 0 || strcmp(directory->children[place->index - 1].name, name) < 0);
        assert(place->index == directory->size || strcmp(name, directory->children[place->index].name) < 0);
        struct child *slot = directory->children + place->index;
        memmove(slot + 1, slot, (directory->size++ - place->index) * sizeof *slot);
        slot->name = name;
    }
    node->references++;
    place->node = directory->children[place->index].node = node;
    node_touch(directory);
    if (old)
        node_release(old);
    return 0;
}

int tree_create(struct place *place, bool is_directory)
{
    struct node *node = node_new(is_directory);
    if (!node)
        return ENOMEM;
    int number = tree_put(place, node);
    if (number)
        node_release(node);
    else
        node->references--;
    return number;
}

void tree_remove(struct place *place)
{
    struct node *directory = place->directory;
    assert(directory->is_directory && place->index < directory->size);
    struct child *slot = directory->children + place->index, removed = *slot;
    memmove(slot, slot + 1, (--directory->size - place->index) * sizeof *slot);
    if (!directory->size) {
        free(directory->children);
        directory->children = NULL;
        directory->capacity = 0;
    } else if (directory->size < directory->capacity / 4) {
        set_capacity(directory, 2 * directory->size);
    }
    node_touch(directory);
    free(removed.name);
    node_release(removed.node);
}
