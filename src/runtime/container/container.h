/* The .aocx container: a compiled program, as `compile` writes it and the OpenCL driver loads it.
 * It contains a build command line and the files that the build read, so it does not depend on this
 * version's hardware model. */
#pragma once
#include "runtime/options/parser.h"

typedef struct {
    Arena *arena;          /* Owns the container and all that it points to. */
    const char *directory; /* The working directory of the build. */
    GArray *arguments;     /* Argument */
    GArray *files;         /* InMemoryFile */
} Container;

/* Returns an empty container for the current working directory. */
Container *container_new(Arena *arena);
void container_add_argument(Container *container, Argument argument);
/* Adds the arguments in `line`, split as by a shell. Returns false for an unterminated quote. */
bool container_add_command_line(Container *container, const char *line);
/* Adds a copy of `file`, unless its object already has a file with that path. */
void container_add_file(Container *container, InMemoryFile file);
/* Reads those of the NULL-terminated `paths` that the container lacks. */
bool container_read_files(Container *container, const char *const *paths, Diagnostics *diags);
/* Adds the files and the arguments of `other`, whose relative paths keep their meaning. */
void container_merge(Container *container, const Container *other);
/* As container_merge, but the sources of `other` remain a translation unit with its own options and
 * files. If `other` was itself linked, its objects are added. */
void container_link(Container *container, const Container *other);

/* Calls command_line_parse on the container's arguments. */
CommandLine *container_parse(const Container *container, const Syntax *syntax, void *target,
                             Diagnostics *diags);
/* Checks that the sources compile as an object with `request`, which was parsed from the container,
 * and reads their files. `is_complete` receives whether they are a complete program. */
bool container_check_object(Container *container, SimulationRequest *request, bool *is_complete,
                            Diagnostics *diags);
/* Makes a build with `options` read its files from the container. */
void container_provide_files(const Container *container, BuildOptions *options);

/* format.c. `name` is for messages, and `file` must satisfy container_has_signature. */
GBytes *container_serialize(const Container *container);
bool container_has_signature(GBytes *bytes);
Container *container_deserialize(Arena *arena, const char *name, GBytes *file, Diagnostics *diags);

/* load.c. Accepts a serialized container, or a vendor's .aocx that embeds its source. */
Container *container_load(Arena *arena, const char *name, GBytes *bytes, Diagnostics *diags);

#define CONTAINER_HINT \
    "compile the source with `stallcast compile K.cl -o K.aocx` and your aoc flags"
