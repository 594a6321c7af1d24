/* Turns frames into locations. Files are opened only when a frame in them is asked for. */
#ifndef MLEAK_SYMBOLS_SYMBOLS_H
#define MLEAK_SYMBOLS_SYMBOLS_H

#include "reports/model/report.h"

struct symbols;

struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

/* Appends struct location pointers, innermost first. They last as long as `symbols`. */
void symbols_add_frame(struct symbols *symbols, const struct frame *frame, GPtrArray *locations);
void symbols_add_stack(struct symbols *symbols, const struct stack *stack, GPtrArray *locations);

/* The native frame that asked for the resource: the innermost that is not plumbing. If all those beneath the
 * Python frames are plumbing, the innermost of them. NULL if there are none. Reads no debugging information.
 */
const struct frame *symbols_origin(struct symbols *symbols, const struct stack *stack);

/* Appends a message for each file whose names could not be trusted. */
void symbols_add_notes(const struct symbols *symbols, GPtrArray *notes);

/* The text of the location's line, for the caller to free. NULL if the file has changed since `since_ns`. */
char *source_line(const struct location *location, uint64_t since_ns);

#endif
