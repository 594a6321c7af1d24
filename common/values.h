/* Values as people type them in options and variables. Nothing here allocates. */
#ifndef MLEAK_COMMON_VALUES_H
#define MLEAK_COMMON_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#define SIZE_CHOICES "a size such as 4096, 512KiB, 1 mb or 1.5G"
#define COUNT_CHOICES "a whole number above 0"
#define SWITCH_CHOICES "0 or 1"

enum { DEFAULT_FLOOR_BYTES = 1 << 20, DEFAULT_FLOOR_COUNT = 32 };

/* Each returns false, and leaves the result alone, if the text is not of its kind. */
bool parse_size(const char *text, uint64_t *bytes); /* K, M, G and T are powers of 1024 */
bool parse_count(const char *text, uint64_t *count);
bool parse_switch(const char *text, uint64_t *on);

#endif
