/* The clock behind timeouts, pauses and idleness. */
#ifndef MLEAK_IO_REMOTE_CLOCK_H
#define MLEAK_IO_REMOTE_CLOCK_H

#include <stdint.h>

int64_t now_ms(void); /* monotonic */

#endif
