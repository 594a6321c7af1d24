/* Where walks begin. Each function adds nodes beneath the graph's root, and appends their numbers to an
 * array. */
#ifndef MLEAK_HEAP_GRAPH_ROOTS_H
#define MLEAK_HEAP_GRAPH_ROOTS_H

#include "heap/graph/graph.h"

/* Modules and running frames. The user's come in the order in which their names are best known: __main__,
 * each thread's frames from the outermost in, and then other modules. */
void roots_of_python(struct graph *graph, GArray *users, GArray *libraries);

/* The words of programs' and libraries' data that point at something not yet in the graph. */
void roots_of_statics(struct graph *graph, bool interpreters, GArray *statics);

void roots_of_stacks(struct graph *graph, GArray *stacks);

/* Makes each word of a static variable that leads to a seed a child of the first, so that a variable is one
 * keeper. */
void roots_join_statics(struct graph *graph);

#endif
