/* This process's place in a traced tree, and the tree's place in a job. */
#ifndef MLEAK_PROCESS_TREE_H
#define MLEAK_PROCESS_TREE_H

#include <stdbool.h>
#include <stddef.h>

/* Takes up the tree that the environment names. Returns false if there is none, and this is a new root. */
bool tree_join(void);

/* Makes a new tree, which this process's descendants will join. On failure they record nothing. */
void tree_create(void);

/* Puts "NAME=VALUE", which must last, into the environment that this process's descendants get. */
void tree_export(char *entry);

bool tree_is_root(void);

/* Empty if there is nowhere to record. */
const char *tree_folder(void);

/* What the launcher calls this job, or "". */
void tree_run_name(char *name, size_t size);

/* -1 if no launcher gave one. */
int tree_rank(void);

#endif
