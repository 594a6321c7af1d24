/* The storage beneath a capture: a shared mapping of a file, or, where the file system refuses that, private
 * memory that is written out now and then. No descriptor stays open, and no failure raises a signal. */
#ifndef MLEAK_WRITER_FILE_H
#define MLEAK_WRITER_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Maps `limit` bytes, of which `length` may be touched. Returns NULL and sets errno on failure. */
void *file_create(const char *folder, size_t limit, size_t length);

/* Gives the file its final name. */
bool file_publish(size_t length);

enum reservation { RESERVED, OVER_LIMIT, REFUSED };

/* Makes the first `length` bytes safe to touch. */
enum reservation file_reserve(size_t length);

const char *file_path(void);
size_t file_reserved(void);

/* Unmaps what lies past the records. */
void file_release_room(void);

bool file_is_mapped(void);
bool file_write(size_t length);
void file_finish(size_t length);
void file_detach(void);

#endif
