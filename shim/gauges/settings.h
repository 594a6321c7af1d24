/* Facts about the process's environment, by which two runs are compared. Callers hold the tracker's lock. */
#ifndef MLEAK_GAUGES_SETTINGS_H
#define MLEAK_GAUGES_SETTINGS_H

void settings_note(const char *name, const char *value);
void settings_note_variable(const char *name, const char *value);

/* From a fixed list: the rest of the environment may hold secrets. */
void settings_note_variables(void);

/* The versions of Python, glibc and the kernel, and the variables. */
void settings_note_environment(void);

#endif
