add_library(mleak_cpython STATIC
    attributes.c containers.c dicts.c items.c known_types.c layout.c lines.c members.c names.c object_layout.c
    references.c resources.c roots.c scopes.c strings.c types.c)
