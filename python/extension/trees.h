/* Walks, scans and removals of many paths. */
#ifndef MLEAK_PYTHON_TREES_H
#define MLEAK_PYTHON_TREES_H

#include "python/extension/native.h"

enum { FILES = 1, DIRECTORIES = 2, DIRECTORY_LINKS = 4, EVERYTHING = FILES | DIRECTORIES | DIRECTORY_LINKS };

/* A new list of the names of those kinds. */
PyObject *names_of(const struct mleak_io_listing *listing, int kinds);

int add_tree_functions(PyObject *module);

#endif
