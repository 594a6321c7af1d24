/* The parts of the text report. */
#ifndef MLEAK_RENDER_TEXT_H
#define MLEAK_RENDER_TEXT_H

#include "reports/render/render.h"
#include "reports/render/words.h"

#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define PLAIN "0"

struct page {
    GString *out;
    bool colour;
};

static inline void set_style(const struct page *page, const char *style)
{
    if (page->colour)
        g_string_append_printf(page->out, "\033[%sm", style);
}

void write_finding(const struct page *page, const struct finding *finding, const struct run *run);

/* Innermost first, without plumbing. */
void write_plain_stack(const struct page *page, GPtrArray *stack);

/* Whether a child ended in a way that the user should hear of. */
bool has_notable_death(const struct run *run);

void write_processes(const struct page *page, const struct run *run, bool all);

#endif
