/* Writes this process image's capture: a header of counters, then records that are only ever appended.
 * The file is mapped, so it is complete at every instant. Callers hold the tracker's lock. */
#ifndef MLEAK_WRITER_WRITER_H
#define MLEAK_WRITER_WRITER_H

#include "capture/format.h"

#include <stdbool.h>

/* Never NULL once capture_create has succeeded, and it never moves. */
extern struct mleak_header *capture;

#define RECORD(type, ref) ((struct mleak_##type *)((char *)capture + (ref)))
#define REF_OF(record) ((mleak_ref)((const char *)(record) - (const char *)capture))

/* Makes a capture in `folder` that readers pass over until capture_publish. Sets errno on failure. */
bool capture_create(const char *folder, size_t limit);
bool capture_publish(void);

/* In a forked child: stops sharing the parent's capture. Stray writes stay harmless. */
void capture_detach(void);

/* Appends a record, whose tag this fills in; `size` bytes are copied from `record` and the rest of `length`
 * is zero. Returns 0, and notes the loss, when there is no room. */
mleak_ref capture_append(enum mleak_record_type type, const void *record, size_t size, size_t length);

/* The same, but into the room that is kept spare, for a process that has given up its right to the file. */
mleak_ref capture_append_urgent(enum mleak_record_type type, const void *record, size_t size);

/* The same for a record that never changes: equal records are stored once. */
mleak_ref capture_intern(enum mleak_record_type type, const void *record, size_t size);
mleak_ref capture_string(const char *text, size_t length);

/* The next record of a type after `record`, or the first if that is NULL. NULL past the last. */
void *capture_next(enum mleak_record_type type, const void *record);

/* Marks the capture as incomplete, and tells the user the first time. */
void capture_note_loss(enum mleak_loss loss);

/* Writes the file, where it could not be mapped. `force` overrides the limit on how often. Runs on the side
 * stack. */
void capture_flush(bool force);

/* Adds the checksum and trims the file. Nothing may be written afterwards. Runs on the side stack. */
void capture_seal(void);

#endif
