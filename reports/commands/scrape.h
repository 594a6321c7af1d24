/* Answers scrapes: judges the running jobs of a folder, and writes their metrics. */
#ifndef MLEAK_COMMANDS_SCRAPE_H
#define MLEAK_COMMANDS_SCRAPE_H

#include "reports/analysis/analyse.h"

struct scraper;

/* It borrows the settings. */
struct scraper *scraper_new(const char *directory, const struct analysis_settings *settings, guint most_runs);
void scraper_free(struct scraper *scraper);

/* Judges runs, the stalest first, until `seconds` have passed. The rest keep the metrics that they had. */
GBytes *scrape(struct scraper *scraper, double seconds);

#endif
