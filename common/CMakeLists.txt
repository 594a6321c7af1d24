add_library(mleak_common STATIC folder.c system.c values.c)
