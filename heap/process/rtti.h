/* Classes' names from the type information of the Itanium C++ ABI, which needs no symbols. */
#ifndef MLEAK_HEAP_PROCESS_RTTI_H
#define MLEAK_HEAP_PROCESS_RTTI_H

#include "heap/process/images.h"

/* As native_class_of, but the caller frees it. */
char *rtti_class_of(struct memory *memory, GArray *images, uintptr_t vtable);

#endif
