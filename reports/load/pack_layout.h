/* A pack is one zstd frame of a prefix and a little-endian GVariant. A change needs a new PACK_VERSION. */
#ifndef MLEAK_LOAD_PACK_LAYOUT_H
#define MLEAK_LOAD_PACK_LAYOUT_H

#include <stdint.h>

#define PACK_MAGIC "MLEAKPAK"

enum { PACK_VERSION = 3, LARGEST_PACK_MIB = 4096 };

struct pack_prefix {
    char magic[8];
    uint32_t version, unused;
};

/* Names may hold any bytes, so each is a NUL-terminated "ay", and empty where it is unknown. */
#define PACK_CAPTURES "a(aybay)" /* file name, whether its process was running, contents */
#define PACK_MESSAGES "aay"
#define PACK_LOCATIONS "a(ayayuy)"            /* function, file, line, enum code_kind; innermost first */
#define PACK_FRAMES "a(t" PACK_LOCATIONS ")"  /* by address */
#define PACK_MODULES "a(ayay" PACK_FRAMES ")" /* path, its record in a capture */
#define PACK_LINES "a(uay)"
#define PACK_SOURCES "a(ayt" PACK_LINES ")" /* path, when it was last changed */
#define PACK_KEEPERS "amay"                 /* for each capture, the file beside it if there is one */

enum pack_part {
    PART_CAPTURES,
    PART_DEATHS,
    PART_UNREADABLE,
    PART_UNRECORDED,
    PART_NOTES,
    PART_MODULES,
    PART_SOURCES,
    PART_CHILD_NOTES, /* from version 2 */
    PART_KEEPERS,     /* from version 3 */
    PART_COUNT
};

#define PACK_PARTS_1 PACK_CAPTURES "ay" PACK_MESSAGES PACK_MESSAGES PACK_MESSAGES PACK_MODULES PACK_SOURCES
#define PACK_PARTS_2 PACK_PARTS_1 "ay"
#define PACK_PARTS_3 PACK_PARTS_2 PACK_KEEPERS
#define PACK_TYPE(version) \
    ((version) == 1 ? "(" PACK_PARTS_1 ")" : (version) == 2 ? "(" PACK_PARTS_2 ")" : "(" PACK_PARTS_3 ")")

#endif
