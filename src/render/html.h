/* The HTML report: one self-contained file with a command's JSON and the scripts of html/. */
#pragma once
#include <jansson.h>

/* `timeline` may be NULL, and its reference is stolen. The caller frees the result. */
char *render_html(const char *command, const char *result_json, json_t *timeline);
