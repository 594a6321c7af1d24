/* Native functions' names for people. A location keeps its function as the C++ demangler leaves it, since
 * ids, stored suppressions and packs depend on that spelling. The caller frees what is returned. */
#ifndef MLEAK_MODEL_NATIVE_NAMES_H
#define MLEAK_MODEL_NATIVE_NAMES_H

#include "reports/model/names.h"

/* The function in full, with Rust's names demangled and without their hash. NULL if it has none. */
char *readable_function(const struct location *location);

/* A Rust function without generic arguments, and as a method of its type: `<a::B<T> as c::D>::e` is
 * `a::B::e`. NULL if the name is not Rust's. */
char *brief_rust_name(const char *function);

/* Whether a brief name is of Rust's standard library, or of a crate that only serves other code. */
bool is_rust_plumbing(const char *brief);

/* The scopes with which a C++ symbol begins, for one that was too long to demangle. NULL for any other. */
char *start_of_cxx_symbol(const char *function);

#endif
