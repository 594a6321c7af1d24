/* Reads the flat XML of object stores, on Expat. */
#ifndef MLEAK_IO_REMOTE_XML_H
#define MLEAK_IO_REMOTE_XML_H

#include "io/remote/base/text.h"

#include <stdint.h>
#include <time.h>

/* Called at the end of each element, with a path such as "ListBucketResult/Contents/Key" and the text since
 * the last tag. Returning false stops the reading. */
typedef bool xml_visitor(void *context, const char *path, const char *value);

/* False if the document is malformed or cut short, has a DOCTYPE, or was stopped. */
bool xml_read(const struct text *document, xml_visitor *visit, void *context);

/* Copies the text of the element at `path`. False if the document is bad, lacks it, or it does not fit. */
bool xml_find(const struct text *document, const char *path, char *value, size_t size);

void xml_add_escaped(struct text *text, const char *string);

bool parse_decimal(const char *text, uint64_t *number); /* digits only, and below 2^63 */
bool parse_iso_time(const char *text, time_t *time);    /* 2025-01-20T14:49:07, in UTC; the rest is ignored */

#endif
