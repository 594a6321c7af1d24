/* Under older libcurls, OpenSSL raises SIGPIPE when it writes to a connection that was dropped. */
#ifndef MLEAK_IO_REMOTE_PIPE_SIGNAL_H
#define MLEAK_IO_REMOTE_PIPE_SIGNAL_H

#include <signal.h>

void pipe_signal_block(sigset_t *before);
void pipe_signal_restore(const sigset_t *before);

#endif
