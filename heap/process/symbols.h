/* The names of native things: variables from symbol tables, and classes from C++ type information. */
#ifndef MLEAK_HEAP_PROCESS_SYMBOLS_H
#define MLEAK_HEAP_PROCESS_SYMBOLS_H

#include "heap/process/memory.h"

/* The writable data of one program or library, with the part that starts as zeros. */
struct data_segment {
    uintptr_t start, end;
    const char *path;
};

struct variable {
    uintptr_t start, end;
    const char *name; /* demangled, such as "plans::cache" */
    const char *type; /* from debugging information, or NULL */
};

/* Owns the strings that it returns. Files are opened only when a name in them is wanted. */
struct native_names;

struct native_names *native_names_open(struct memory *memory);
void native_names_close(struct native_names *names);

const struct data_segment *native_data_segments(struct native_names *names, size_t *count);

/* Returns false if no symbol covers the address. */
bool native_variable_at(struct native_names *names, uintptr_t address, struct variable *variable);

/* The class whose objects begin with this word, or NULL if it is no pointer to a virtual table. Cached. For
 * the control block of a std::make_shared, the class within. */
const char *native_class_of(struct native_names *names, uintptr_t first_word);

#endif
