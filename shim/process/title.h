/* The titles that a process gives itself for ps to show. A Ray worker's name the actor that it runs. */
#ifndef MLEAK_PROCESS_TITLE_H
#define MLEAK_PROCESS_TITLE_H

/* Takes the argument of PR_SET_NAME, which need not be a valid address. */
void title_note(const char *name);

#endif
