/* A line on the terminal that says what a slow command is doing. A quick one never shows it. */
#ifndef MLEAK_SUPPORT_PROGRESS_H
#define MLEAK_SUPPORT_PROGRESS_H

/* Does nothing unless stderr is a terminal. It starts a thread, so stop it before forking. */
void progress_start(void);

/* Erases the line. Harmless if nothing was started. */
void progress_stop(void);

/* `name` must be a constant. A total of 0 means that the stage cannot be counted. */
void progress_stage(const char *name, unsigned total);
void progress_advance(void);

#endif
