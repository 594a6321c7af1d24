/* Which CUDA libraries there are, and which the dynamic loader would find. */
#ifndef MLEAK_DOCTOR_LOADER_H
#define MLEAK_DOCTOR_LOADER_H

#include <glib.h>
#include <stdbool.h>

/* X(id, name before ".so", title) */
#define FAMILIES(X)                         \
    X(RUNTIME, "libcudart", "CUDA runtime") \
    X(CUBLAS, "libcublas", "cuBLAS")        \
    X(CUDNN, "libcudnn", "cuDNN")           \
    X(NCCL, "libnccl", "NCCL")              \
    X(CUPTI, "libcupti", "CUPTI")

enum family {
#define X(id, ...) FAMILY_##id,
    FAMILIES(X)
#undef X
        FAMILY_OTHER, /* the driver, and the rest of the toolkit */
    FAMILY_NONE
};

enum family family_of(const char *name);

/* The tables here map a library's name to its path, and are the caller's to free. */
GHashTable *new_library_table(void);

/* Adds the CUDA libraries in a folder, except for names that the table has. */
void add_libraries_in(GHashTable *table, const char *folder);

/* Those in LD_LIBRARY_PATH and the loader's cache. */
GHashTable *libraries_on_path(void);

/* Those in the usual homes of a toolkit, and in the CUPTI folders beside the libraries of `found`. */
GHashTable *libraries_elsewhere(GHashTable *found);

/* Asks the loader what it would load with a file, and with the library `extra` if that is not NULL. The path
 * is NULL for one that it cannot find. None of them is run. */
GHashTable *trace_loading(const char *file, const char *extra);

/* The table's names in order. The caller frees the list, and not the names. */
GList *sorted_names(GHashTable *table);

#endif
