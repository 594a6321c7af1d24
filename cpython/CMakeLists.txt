add_library(mleak_cpython STATIC
    attributes.c containers.c counters.c depths.c dicts.c drops.c instructions.c items.c iterators.c known_types.c
    layout.c lines.c loops.c members.c names.c object_layout.c opcodes.c queues.c references.c resources.c roots.c scopes.c
    strings.c types.c)
