add_library(mleak_cpython STATIC layout.c lines.c strings.c)
