/* The library of include/stallcast.h: runs a command, and holds its JSON result. */
#include <math.h>
#include <stallcast.h>

#include "base/c_locale.h"
#include "clients/commands/dispatch.h"
#include "render/render.h"

struct StallcastAnswer {
    StallcastStatus status;
    char *json, *messages;
    json_t *root;
};

const char *stallcast_version(void)
{
    return STALLCAST_VERSION;
}

static ExitStatus run_command(Call *call, const char *const *arguments)
{
    /* The other commands write to the standard streams or install signal handlers. */
    static const char *const commands[] = {"sim",   "analyze", "estimate", "link",   "compile",
                                           "clock", "profile", "diff",     "boards", NULL};
    if (!arguments || !arguments[0] || !g_strv_contains(commands, arguments[0])) {
        g_autofree char *names = g_strjoinv(", ", (char **)commands);
        diag_fail(call->diags, NO_LOCATION, "the first argument must be one of %s", names);
        return EXIT_USAGE;
    }
    GPtrArray *line = arena_new_list(call->arena);
    for (const char *const *argument = arguments; *argument; argument++)
        g_ptr_array_add(line, (char *)*argument);
    if (g_str_equal(arguments[0], "sim"))
        g_ptr_array_insert(line, 1, (char *)"--advice=none");
    g_ptr_array_insert(line, 1, (char *)"--json");
    return dispatch_command(call, (char **)line->pdata, line->len);
}

StallcastAnswer *stallcast_ask(const char *const *words)
{
    locale_t user_locale = c_locale_enter();
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    Call call = {.arena = arena, .diags = diags};
    StallcastAnswer *answer = g_new0(StallcastAnswer, 1);
    answer->status = (StallcastStatus)run_command(&call, words);
    answer->json = call.output ? call.output : render_errors_json(diags);
    answer->messages = call_take_messages(&call);
    answer->root = json_loads(answer->json, JSON_ALLOW_NUL, NULL);
    uselocale(user_locale);
    return answer;
}

void stallcast_free(StallcastAnswer *answer)
{
    if (!answer)
        return;
    json_decref(answer->root);
    g_free(answer->json);
    g_free(answer->messages);
    g_free(answer);
}

StallcastStatus stallcast_status(const StallcastAnswer *answer)
{
    return answer->status;
}

const char *stallcast_json(const StallcastAnswer *answer)
{
    return answer->json;
}

const char *stallcast_messages(const StallcastAnswer *answer)
{
    return answer->messages;
}

static const json_t *find_value(const StallcastAnswer *answer, const char *path)
{
    const json_t *value = answer->root;
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step; step++) {
        guint64 index = 0;
        bool is_index = g_ascii_string_to_unsigned(*step, 10, 0, G_MAXINT32, &index, NULL);
        value = is_index ? json_array_get(value, index) : json_object_get(value, *step);
    }
    return value;
}

double stallcast_number(const StallcastAnswer *answer, const char *path)
{
    const json_t *value = find_value(answer, path);
    if (json_is_array(value))
        return (double)json_array_size(value);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *stallcast_text(const StallcastAnswer *answer, const char *path)
{
    return json_string_value(find_value(answer, path));
}
