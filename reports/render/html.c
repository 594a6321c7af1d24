/* The page: one file, with the report as data and the script in page/ that draws it. */
#include "reports/render/json.h"
#include "reports/render/text.h"

/* The build makes these from the files in page/. */
extern const unsigned char page_body[], page_style[], page_script[];

static char *policy_hash(const unsigned char *asset)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, asset, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

static void put_escaped(GString *out, const char *before, char *text, const char *after)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(g_string_append(g_string_append(out, before), escaped), after);
    g_free(text);
}

static void put_remarks(GString *out, const struct report *report)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    write_summary(&(struct printer){summary, false}, report);
    g_auto(GStrv) lines = g_strsplit(summary->str, "\n", -1);
    for (char **line = lines + 1; *line && **line; line++) {
        char *remark = g_strdup(*line + strlen("mleak: "));
        remark[0] = g_ascii_toupper(remark[0]);
        put_escaped(out, "<p class=\"remark\">", remark, "</p>\n");
    }
}

/* The verdict and the text report need no script, for CI servers that allow none. */
void render_html(const struct report *report, G_GNUC_UNUSED const struct render_settings *settings,
                 GString *out)
{
    g_autofree char *style_hash = policy_hash(page_style), *script_hash = policy_hash(page_script);
    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "style-src 'sha256-%s'; script-src 'sha256-%s'\">\n<link rel=\"icon\" href=\"data:,\">\n",
        style_hash, script_hash);
    put_escaped(out, "<title>mleak: ", SENTENCE(put_verdict, report), "</title>\n");
    g_string_append_printf(out, "<style>%s</style>\n</head>\n<body>\n<header class=\"%s\">\n", page_style,
                           fails_gate(report)     ? "bad"
                           : is_all_clear(report) ? "good"
                                                  : "doubtful");
    put_escaped(out, "<h1><span>mleak</span> ", SENTENCE(put_verdict, report), "</h1>\n");
    put_escaped(out, "<p id=\"job\">", SENTENCE(put_job, report), "</p>\n");
    put_remarks(out, report);
    put_escaped(out, "</header>\n<pre id=\"plain\">", SENTENCE(put_text_report, report), "</pre>\n");
    g_string_append_printf(out, "%s<script type=\"application/json\" id=\"data\">", page_body);
    put_page_data(out, report);
    g_string_append_printf(out, "</script>\n<script type=\"module\">%s</script>\n</body>\n</html>\n",
                           page_script);
}
