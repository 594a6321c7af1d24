/* A capture has the lines of a notebook's cells, as no file does. */
#ifndef MLEAK_LOAD_CELLS_H
#define MLEAK_LOAD_CELLS_H

#include <glib.h>

/* A copy of a capture that has been loaded, in which those lines are blank. */
GBytes *capture_without_cells(GBytes *capture);

#endif
