/* The HTTP server of `mleak export`. */
#ifndef MLEAK_COMMANDS_METRICS_SERVER_H
#define MLEAK_COMMANDS_METRICS_SERVER_H

#include "reports/commands/scrape.h"

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_ADDRESS DEFAULT_HOST ":19190"

/* Listens on `address`, as it was typed, prints its URL, and serves until SIGTERM or SIGINT. Returns false
 * after printing an error. */
bool serve_metrics(const char *address, struct scraper *scraper);

#endif
