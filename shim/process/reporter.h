/* Symbols and analysis are the mleak command's work, in a process of its own. */
#ifndef MLEAK_PROCESS_REPORTER_H
#define MLEAK_PROCESS_REPORTER_H

/* Runs it with its output on stderr and waits; failing that, says what to run. */
void show_report(const char *folder);

#endif
