/* The folder of one traced process tree, as its captures' headers describe it, and which trees make a run. */
#ifndef MLEAK_LOAD_TREES_H
#define MLEAK_LOAD_TREES_H

#include "capture/format.h"
#include "reports/model/run.h"

#define TREE_PREFIX "run-"

struct tree {
    char *folder;
    GPtrArray *files;
    GHashTable *members; /* the ranks that it holds, or else its host */
    char name[MLEAK_RUN_SIZE];
    uint64_t started, ended;
    bool readable, running; /* some capture is */
    bool damaged;           /* the folder or some header cannot be read */
    bool silent;            /* a process on another machine has stopped writing, and may only be idle */
};

/* Returns NULL, with a message for the caller to free, if the folder cannot be read. */
GDir *open_listing(const char *path, char **problem);

struct tree *survey_tree(const char *folder);
void tree_free(struct tree *tree);

/* Oldest first. */
void sort_trees(GPtrArray *trees);

/* Takes sorted trees. Returns a list of them for each run, oldest first, for the caller to free. */
GPtrArray *group_into_runs(GPtrArray *trees);

/* Appends copies of its files' paths. */
void add_tree_files(GPtrArray *files, const struct tree *tree);

#endif
