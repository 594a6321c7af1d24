add_library(mleak_common STATIC folder.c outcome.c program.c system.c values.c)
