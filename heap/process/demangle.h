/* C++ names, as a programmer would write them. The caller frees what is returned. */
#ifndef MLEAK_HEAP_PROCESS_DEMANGLE_H
#define MLEAK_HEAP_PROCESS_DEMANGLE_H

enum { LONGEST_MANGLED_NAME = 1024 }; /* libiberty refuses more */

/* Takes a symbol, or the name in a std::type_info. Returns NULL if it is neither. */
char *demangle_briefly(const char *mangled);

/* Without inline namespaces and the standard library's default template arguments. */
char *shorten_cxx_name(const char *name);

/* The length of the template argument that begins here. */
unsigned template_argument_length(const char *argument);

#endif
