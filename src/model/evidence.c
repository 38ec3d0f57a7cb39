#include "model/evidence.h"

static const char *const evidence_keywords[] = {"none", "guide", "reports", "measured"};

const char *evidence_get_keyword(EvidenceKind kind)
{
    return evidence_keywords[kind];
}

GKeyFile *evidence_open_file(Arena *arena, const EmbeddedFile *files, const char *name)
{
    const char *file_name = arena_printf(arena, "%s.ini", name);
    while (files->name && g_ascii_strcasecmp(files->name, file_name) != 0)
        files++;
    if (!files->name)
        return NULL;
    GKeyFile *file = arena_adopt(arena, g_key_file_new(), (GDestroyNotify)g_key_file_unref);
    GError *error = NULL;
    g_key_file_load_from_data(file, files->data, files->bytes, G_KEY_FILE_NONE, &error);
    g_assert_no_error(error);
    return file;
}

EvidencedValue evidence_read_entry(Arena *arena, GKeyFile *file, const char *group, const char *key)
{
    g_autofree char *text = g_key_file_get_value(file, group, key, NULL);
    if (!text)
        return (EvidencedValue){};
    char **fields = arena_adopt(arena, g_strsplit(text, "; ", 3), (GDestroyNotify)g_strfreev);
    g_assert(fields[0] && fields[1]);
    char *kind; /* Follows the optional count, as in "3 reports". */
    Evidence evidence = {.report_count = (uint32_t)g_ascii_strtoull(fields[1], &kind, 10),
                         .citation = fields[2] ? fields[2] : ""};
    while (!g_str_equal(g_strchug(kind), evidence_keywords[evidence.kind]))
        if (evidence.kind++ == EVIDENCE_MEASURED)
            g_assert_not_reached();
    return (EvidencedValue){fields[0], evidence};
}
