/* fuzz_reports SEED ROUNDS FILE feeds damaged copies of FILE to a target, for compilers without libFuzzer. */
#include "tests/reports/fuzz/fuzz_targets.h"

#include <glib.h>
#include <stdio.h>

static void damage(GRand *random, GString *input)
{
    static const char telling[] = "\0\1\x7f\x80\xff\n*:\"#";
    size_t at = (size_t)g_rand_int_range(random, 0, (gint32)input->len);
    int choice = g_rand_int_range(random, 0, 20);
    if (choice == 0 && at)
        g_string_truncate(input, at);
    else if (choice == 1)
        g_string_insert_len(input, (gssize)at, input->str + at / 2, (gssize)MIN(at / 2, 16));
    else if (choice < 10)
        input->str[at] = telling[g_rand_int_range(random, 0, sizeof telling - 1)];
    else
        input->str[at] = (char)(input->str[at] ^ 1 << g_rand_int_range(random, 0, 8));
}

int main(int count, char **arguments)
{
    g_autofree char *original = NULL;
    gsize length = 0;
    if (count != 4 || !g_file_get_contents(arguments[3], &original, &length, NULL) || !length) {
        fputs("Usage: fuzz_reports SEED ROUNDS FILE\n", stderr);
        return 2;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_ascii_strtoull(arguments[1], NULL, 10));
    for (guint64 round = g_ascii_strtoull(arguments[2], NULL, 10); round--;) {
        g_autoptr(GString) input = g_string_new_len(original, (gssize)length);
        for (int changes = g_rand_int_range(random, 1, 5); changes--;)
            damage(random, input);
        LLVMFuzzerTestOneInput((const uint8_t *)input->str, input->len);
    }
    printf("%u\n", fuzz_accepted);
    return 0;
}
