/* Which certificate authorities are trusted where nothing names any. */
#ifndef MLEAK_IO_REMOTE_CERTIFICATES_H
#define MLEAK_IO_REMOTE_CERTIFICATES_H

/* The file of the distribution's, or NULL where libcurl is the system's and knows it. */
const char *system_certificates(void);

#endif
