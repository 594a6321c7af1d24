/* Reads the death notes and child notes that lie beside captures. */
#ifndef MLEAK_LOAD_NOTES_H
#define MLEAK_LOAD_NOTES_H

#include "reports/model/run.h"

/* Each returns NULL, or why the file cannot be used; the caller frees that. */
char *load_death_note(struct run *run, const char *path);
char *load_child_note(struct run *run, const char *path);

/* These take notes laid end to end, as in a pack. Each returns false if they make no sense. */
bool add_death_notes(struct run *run, const void *bytes, size_t length);
bool add_child_notes(struct run *run, const void *bytes, size_t length);

/* Notes what a process of this machine has used so far, if it is there. */
void note_running_child(struct run *run, int pid);

#endif
