/* The installed package that a Python job is, which the workers that it spawns inherit. */
#ifndef MLEAK_PROCESS_PACKAGE_H
#define MLEAK_PROCESS_PACKAGE_H

#define PACKAGE_VARIABLE "MLEAK_PACKAGE"

/* Fills in `options.own.started`. `arguments` are main's. */
void package_find(char *const *arguments);

/* Tells the capture whose code is the user's. It must come before any frame. */
void package_note(void);

#endif
