/* stallcast as a library: the commands of the program, called in your own process.
 *
 *     const char *arguments[] = {"sim", "k.cl", "--global", "1024", "--arg", "a=buf:1024", NULL};
 *     StallcastAnswer *answer = stallcast_ask(arguments);
 *     if (stallcast_status(answer) == STALLCAST_DONE)
 *         printf("%g ms\n", stallcast_number(answer, "time_ms"));
 *     else
 *         fputs(stallcast_messages(answer), stderr);
 *     stallcast_free(answer);
 *
 * Build with `pkg-config --cflags --libs stallcast`. The arguments are those of docs/usage.md, and
 * the keys those of docs/json.md. The library never prints or exits, and several threads may call
 * it at once. It runs clang as a child process. To drive kernels with your own buffers and queues,
 * use the OpenCL driver of docs/host.md. */
#ifndef STALLCAST_H
#define STALLCAST_H

#ifdef __cplusplus
extern "C" {
#endif

/* The program's exit statuses. */
typedef enum {
    STALLCAST_DONE = 0,
    STALLCAST_BAD_INPUT = 1,
    STALLCAST_WRONG_USAGE = 2,
    STALLCAST_DESIGN_FAILED = 3 /* The answer still has a result. */
} StallcastStatus;

typedef struct StallcastAnswer StallcastAnswer;

/* Returns the version, such as "0.1.0". */
const char *stallcast_version(void);

/* Runs sim, analyze, estimate, link, compile, clock, profile, diff or boards. `words` starts with
 * that name and ends with NULL. The answer is never NULL.
 *
 * `sim` gives advice only if --advice asks. Its trials run in worker processes of
 * ../bin/stallcast, relative to the library. */
StallcastAnswer *stallcast_ask(const char *const *words);
void stallcast_free(StallcastAnswer *answer); /* Accepts NULL. */

/* The strings that these return live as long as the answer. */
StallcastStatus stallcast_status(const StallcastAnswer *answer);
const char *stallcast_json(const StallcastAnswer *answer);     /* What --json prints. */
const char *stallcast_messages(const StallcastAnswer *answer); /* Diagnostics and dumps. */

/* Return the value at a path of keys and indices, such as "kernels.0.loops.1.ii". A list gives its
 * length, and true and false give 1 and 0. What is absent, null or of another type gives NaN or
 * NULL. */
double stallcast_number(const StallcastAnswer *answer, const char *path);
const char *stallcast_text(const StallcastAnswer *answer, const char *path);

#ifdef __cplusplus
}
#endif

#endif
