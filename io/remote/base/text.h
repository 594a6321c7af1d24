/* A growing string. Running out of memory sets `failed` and makes later additions do nothing, so a caller
 * builds the whole string and checks once. A zeroed struct is an empty string. */
#ifndef MLEAK_IO_REMOTE_TEXT_H
#define MLEAK_IO_REMOTE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

struct text {
    char *data;
    size_t length, capacity;
    bool failed;
};

const char *text_string(const struct text *text); /* never NULL */
void text_append(struct text *text, const void *data, size_t length);
void text_add(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Percent-encodes all but the unreserved characters of RFC 3986 and those in `keep`. */
void text_add_encoded(struct text *text, const char *string, const char *keep);

void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

/* Decodes %XX and + in place. False if an escape is malformed or stands for NUL. */
bool form_decode(char *string);

/* False, leaving `to` empty, if `from` does not fit. */
bool copy_string(char *to, size_t size, const char *from);

static inline const char *first_of(const char *value, const char *other)
{
    return value ? value : other;
}

bool has_prefix(const char *string, const char *prefix);
bool consists_of(const char *string,
                 const char *punctuation); /* ASCII letters, digits and these; not empty */
bool is_header_value(const char *string);  /* visible ASCII, and not empty */
char *trim(char *string);

/* Replaces each occurrence of `secret`, which may be NULL, with stars. */
void redact(char *words, const char *secret);

/* Replaces control characters, so that a server's words cannot command a terminal. Returns the string. */
const char *make_printable(struct text *text);

#endif
