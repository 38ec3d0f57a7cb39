#include "model/board_file.h"

#include <math.h>
#include <string.h>

#include "model/board_memory.h"
#include "model/board_syntax.h"

#define FORMAT_VERSION "1"
#define IO_PREFIX "io "
#define MEMORY_PREFIX "memory "

constexpr int MAX_BANK_MIB = 1 << 28; /* A 48-bit window on host memory. */

typedef enum {
    VALUE_SPECIAL, /* Read by dedicated code. */
    VALUE_TEXT,
    VALUE_CHOICE, /* Sets a bool if the value is choices[1]. */
    VALUE_REAL,
    VALUE_COUNT,
    VALUE_POWER_OF_TWO,
} ValueKind;

/* The values of a file's fixed groups, in the file's units. */
typedef struct {
    Board board;
    BoardMemory memory;
    uint32_t bank_mib;
} FileValues;

typedef struct {
    const char *group, *name;
    ValueKind kind;
    size_t offset;
    double min, max;
    const char *choices[2];
    bool optional;
} Key;

#define SPECIAL(group_name, key) {.group = (group_name), .name = #key, .kind = VALUE_SPECIAL}
/* NOLINTBEGIN(bugprone-macro-parentheses): a member designator cannot have them. */
#define TYPED_KEY(Type, group, key, member, kind, ...) \
    {group, #key, VALUE_##kind, .offset = offsetof(Type, member), __VA_ARGS__}
#define KEY(...) TYPED_KEY(FileValues, __VA_ARGS__)
#define IO_KEY(...) TYPED_KEY(BoardIoChannel, "io", __VA_ARGS__)
/* A key that has the name of its member in `part`. */
#define MEMBER(group, part, key, ...) KEY(group, key, part.key, __VA_ARGS__)
#define FLAG(group, key, member) \
    KEY(group, key, member, CHOICE, .choices = {"no", "yes"}, .optional = true)
/* NOLINTEND(bugprone-macro-parentheses) */

static const Key board_keys[] = {
    SPECIAL("board", format),
    SPECIAL("board", name),
    SPECIAL("board", aliases),
    SPECIAL("board", description),
    SPECIAL("board", base),
    SPECIAL("board", caveat),
    SPECIAL("board", aoc_version),
    MEMBER("board", board, family, TEXT),
    MEMBER("board", board, device, TEXT),
    MEMBER("board", board, launch_overhead_ms, REAL, 0, 1000),
    MEMBER("board", board, host_gb_per_s, REAL, 1e-3, 1000, .optional = true),
    FLAG("board", shares_host_memory, board.shares_host_memory),
    MEMBER("memory", memory, name, TEXT),
    MEMBER("memory", memory, type, TEXT),
    MEMBER("memory", memory, banks, COUNT, 1, BOARD_MAX_BANKS),
    KEY("memory", bank_mib, bank_mib, COUNT, 1, MAX_BANK_MIB),
    MEMBER("memory", memory, width_bits, POWER_OF_TWO, 32, 2048),
    MEMBER("memory", memory, interleave_bytes, POWER_OF_TWO, 0, 1 << 30),
    MEMBER("memory", memory, burst_words, POWER_OF_TWO, 1, 128),
    MEMBER("memory", memory, controller_mhz, REAL, 10, 4000),
    FLAG("memory", duplex, memory.is_duplex),
    FLAG("memory", named_banks, memory.has_named_banks),
    MEMBER("dram", memory.dram, row_bytes, POWER_OF_TWO, 256, 1 << 20),
    MEMBER("dram", memory.dram, dram_banks, POWER_OF_TWO, 1, BOARD_MAX_DRAM_BANKS),
    MEMBER("dram", memory.dram, row_change_ns, REAL, 0, 1000),
    MEMBER("dram", memory.dram, write_recovery_ns, REAL, 0, 1000),
    MEMBER("dram", memory.dram, write_to_read_ns, REAL, 0, 1000),
    MEMBER("dram", memory.dram, read_to_write_ns, REAL, 0, 1000),
    MEMBER("dram", memory.dram, refresh_ns, REAL, 0, 10000),
    MEMBER("dram", memory.dram, refresh_interval_ns, REAL, 1000, 1000000),
    MEMBER("dram", memory.dram, queue_words, COUNT, 1, 1024),
    MEMBER("dram", memory.dram, shortest_read_cycles, COUNT, 1, 64),
    MEMBER("dram", memory.dram, read_latency_ns, REAL, 0, 20000),
    MEMBER("dram", memory.dram, write_ack_ns, REAL, 0, 20000),
    MEMBER("interconnect", board.interconnect, striped_load_paths, COUNT, 1, BOARD_MAX_BANKS),
    MEMBER("interconnect", board.interconnect, store_paths, COUNT, 1, BOARD_MAX_BANKS),
    KEY("interconnect", handover_cycles, board.interconnect.arbitration_cycles, COUNT, 0, 64),
    MEMBER("interconnect", board.interconnect, round_trip_cycles, COUNT, 0, 1024),
    MEMBER("interconnect", board.interconnect, read_fifo_bursts, COUNT, 1, 1024),
    KEY("interconnect", load_turn_words, board.interconnect.load_grant_words, COUNT, 1, 65536),
    MEMBER("interconnect", board.interconnect, write_fifo_words, COUNT, 0, 4096),
    KEY("interconnect", port_priority, board.interconnect.writes_first, CHOICE,
        .choices = {"last", "writes"}),
    KEY("units", variant, board.lsus.high_clock, CHOICE, .choices = {"classic", "high-clock"}),
    MEMBER("units", board.lsus, load_idle_cycles, COUNT, 1, 4096),
    MEMBER("units", board.lsus, load_burst_accesses, COUNT, 1, 4096),
    MEMBER("units", board.lsus, store_idle_cycles, COUNT, 1, 4096),
    MEMBER("units", board.lsus, store_partial_idle_cycles, COUNT, 1, 4096),
    MEMBER("units", board.lsus, store_buffer_words, COUNT, 1, 4096),
    MEMBER("units", board.lsus, prefetch_accesses, COUNT, 1, 4096),
    {},
};

/* This group is optional. */
static const Key resource_keys[] = {
    MEMBER("resources", board.resources, alms, COUNT, 1, 1e8),
    MEMBER("resources", board.resources, ram_blocks, COUNT, 1, 1e6),
    MEMBER("resources", board.resources, dsp_blocks, COUNT, 1, 1e6),
    KEY("resources", package_alms, board.resources.bsp_alms, COUNT, 0, 1e8),
    KEY("resources", package_ram_blocks, board.resources.bsp_ram_blocks, COUNT, 0, 1e6),
    KEY("resources", package_dsp_blocks, board.resources.bsp_dsp_blocks, COUNT, 0, 1e6),
    {},
};

static const Key io_keys[] = {
    SPECIAL("io", names),
    IO_KEY(direction, is_input, CHOICE, .choices = {"output", "input"}),
    IO_KEY(width_bits, width_bits, COUNT, 1, 65536),
    IO_KEY(words_per_s, words_per_s, REAL, 1, 1e11, .optional = true),
    IO_KEY(latency_ns, latency_ns, REAL, 0, 1e9, .optional = true),
    {},
};

static SourceLocation get_location(const BoardFile *file)
{
    return LINE_LOCATION(file->path, 0);
}

/* Returns the value without surrounding white space, or NULL. */
static const char *get_own_value(Arena *arena, const BoardFile *file, const char *group,
                                 const char *key)
{
    g_autofree char *value = g_key_file_get_value(file->keys, group, key, NULL);
    return value ? arena_strdup(arena, g_strstrip(value)) : NULL;
}

static const char *get_inherited_value(Arena *arena, const BoardFile *file, const char *group,
                                       const char *key)
{
    const char *value = NULL;
    for (; file && !value; file = file->base)
        value = get_own_value(arena, file, group, key);
    return value;
}

static const char *const *split_list(Arena *arena, const char *value)
{
    g_auto(GStrv) parts = g_strsplit_set(value ? value : "", ";, \t", -1);
    const char **items = ARENA_ARRAY(arena, const char *, g_strv_length(parts) + 1);
    size_t count = 0;
    for (char **part = parts; *part; part++)
        if (**part)
            items[count++] = arena_strdup(arena, *part);
    return items;
}

const char *board_file_get_text(Arena *arena, const BoardFile *file, const char *key)
{
    return get_own_value(arena, file, "board", key);
}

const char *const *board_file_get_list(Arena *arena, const BoardFile *file, const char *key)
{
    return split_list(arena, board_file_get_text(arena, file, key));
}

static bool is_memory_key(const Key *key)
{
    return g_str_equal(key->group, "memory") || g_str_equal(key->group, "dram");
}

/* Returns the NAME of a group [memory NAME] or [dram NAME], or NULL for any other group. */
static const char *get_memory_name(const char *group)
{
    bool has_name = g_str_has_prefix(group, MEMORY_PREFIX) || g_str_has_prefix(group, "dram ");
    return has_name ? strchr(group, ' ') + 1 : NULL;
}

/* The header of a named memory's group stands for its key `name`. */
static bool is_key_of_group(const Key *key, const char *group)
{
    if (!get_memory_name(group))
        return g_str_equal(key->group, group);
    return g_str_has_prefix(group, key->group) && !g_str_equal(key->name, "name");
}

static bool check_group(const BoardFile *file, const char *group, Diagnostics *diags)
{
    bool is_io = g_str_has_prefix(group, IO_PREFIX);
    const char *known[G_N_ELEMENTS(board_keys)] = {};
    size_t count = 0;
    const Key *keys = is_io                             ? io_keys
                      : g_str_equal(group, "resources") ? resource_keys
                                                        : board_keys;
    for (const Key *key = keys; key->name; key++)
        if (is_io || is_key_of_group(key, group))
            known[count++] = key->name;
    if (count == 0)
        return diag_fail(diags, get_location(file),
                         "unknown group [%s]; the groups are [board], [memory], [dram], [memory "
                         "NAME], [dram NAME], [interconnect], [units], [resources] and [io LABEL]",
                         group);
    g_auto(GStrv) names = g_key_file_get_keys(file->keys, group, NULL, NULL);
    for (char **name = names; *name; name++) {
        if (!g_strv_contains(known, *name)) {
            g_autofree char *list = g_strjoinv(", ", (char **)known);
            return diag_fail(diags, get_location(file),
                             "unknown key '%s' in [%s], whose keys are %s", *name, group, list);
        }
        if (g_strv_contains((const char *const *)name + 1, *name))
            return diag_fail(diags, get_location(file), "[%s] sets %s twice; keep one", group,
                             *name);
    }
    return true;
}

BoardFile *board_file_parse(Arena *arena, const char *path, const char *text, Diagnostics *diags)
{
    BoardFile *file = ARENA_NEW(arena, BoardFile);
    file->path = arena_strdup(arena, path);
    file->keys = arena_adopt(arena, g_key_file_new(), (GDestroyNotify)g_key_file_unref);
    if (!board_syntax_parse(file->keys, file->path, text, diags))
        return NULL;
    /* A later format may have other keys, so its version is checked before them. */
    const char *format = board_file_get_text(arena, file, "format");
    if (format && !g_str_equal(format, FORMAT_VERSION))
        return diag_fail_null(diags, get_location(file),
                              "[board] format is '%s', and this stallcast reads format %s", format,
                              FORMAT_VERSION);
    g_auto(GStrv) groups = g_key_file_get_groups(file->keys, NULL);
    for (char **group = groups; *group; group++)
        if (!check_group(file, *group, diags))
            return NULL;
    if (!format)
        return diag_fail_null(diags, get_location(file), "[board] lacks format; add 'format = %s'",
                              FORMAT_VERSION);
    return file;
}

static const char *describe_values(Arena *arena, const Key *key)
{
    if (key->kind == VALUE_TEXT)
        return "a name";
    if (key->kind == VALUE_CHOICE)
        return arena_printf(arena, "%s or %s", key->choices[0], key->choices[1]);
    const char *noun = key->kind == VALUE_REAL    ? "a number"
                       : key->kind == VALUE_COUNT ? "an integer"
                                                  : "a power of two";
    return arena_printf(arena, "%s from %.0f to %.0f", noun, key->min, key->max);
}

static bool store_value(const Key *key, const char *value, void *field)
{
    if (key->kind == VALUE_TEXT) {
        *(const char **)field = value;
        return *value;
    }
    if (key->kind == VALUE_CHOICE) {
        *(bool *)field = g_ascii_strcasecmp(value, key->choices[1]) == 0;
        return *(bool *)field || g_ascii_strcasecmp(value, key->choices[0]) == 0;
    }
    char *end;
    double number = g_ascii_strtod(value, &end);
    if (end == value || *end || !(number >= key->min && number <= key->max))
        return false;
    if (key->kind == VALUE_REAL) {
        *(double *)field = number;
        return true;
    }
    uint32_t count = (uint32_t)number;
    *(uint32_t *)field = count;
    return number == floor(number) && (key->kind == VALUE_COUNT || (count & (count - 1)) == 0);
}

static bool read_key(Arena *arena, const BoardFile *file, const Key *key, const char *group,
                     void *object, Diagnostics *diags)
{
    const char *value = get_inherited_value(arena, file, group, key->name);
    if (!value && !key->optional)
        return diag_fail(diags, get_location(file), "[%s] lacks %s, which is %s%s", group,
                         key->name, describe_values(arena, key),
                         g_str_has_prefix(group, IO_PREFIX)
                             ? ""
                             : "; set it, or inherit it from a built-in board with a line such as "
                               "'base = a10gx' in [board]");
    if (value && !store_value(key, value, (char *)object + key->offset))
        return diag_fail(diags, get_location(file), "[%s] %s is '%s', and must be %s", group,
                         key->name, value, describe_values(arena, key));
    return true;
}

/* Fills `object` from a table of keys. A non-NULL `group` stands for the table's own groups. */
static bool read_keys(Arena *arena, const BoardFile *file, const Key *keys, const char *group,
                      void *object, Diagnostics *diags)
{
    for (const Key *key = keys; key->name; key++)
        if (key->kind != VALUE_SPECIAL &&
            !read_key(arena, file, key, group ? group : key->group, object, diags))
            return false;
    return true;
}

/* A burst lies in one stripe and one row, and refresh leaves time for it. `suffix` follows the
 * names of the memory's groups. */
static bool check_memory(const BoardFile *file, const BoardMemory *memory, const char *suffix,
                         Diagnostics *diags)
{
    uint32_t burst_bytes = memory->burst_words * memory->width_bits / 8;
    if (memory->interleave_bytes && memory->interleave_bytes < burst_bytes)
        return diag_fail(diags, get_location(file),
                         "[memory%s] interleave_bytes is %u, and must be 0 (never interleaved) or "
                         "at least one burst of burst_words, %u bytes",
                         suffix, memory->interleave_bytes, burst_bytes);
    if (memory->dram.row_bytes < burst_bytes)
        return diag_fail(
            diags, get_location(file),
            "[dram%s] row_bytes is %u, and must be at least one burst of burst_words, %u bytes",
            suffix, memory->dram.row_bytes, burst_bytes);
    if (memory->dram.refresh_ns > memory->dram.refresh_interval_ns / 2)
        return diag_fail(
            diags, get_location(file),
            "[dram%s] refresh_ns is %g, and must be at most half of refresh_interval_ns, %g",
            suffix, memory->dram.refresh_ns, memory->dram.refresh_interval_ns);
    if (memory->has_named_banks && memory->interleave_bytes)
        return diag_fail(diags, get_location(file),
                         "[memory%s] has named_banks = yes, so interleave_bytes must be 0", suffix);
    return true;
}

/* Reads the keys that the groups [memory NAME] and [dram NAME] set, where `suffix` is " NAME". */
static bool override_memory(Arena *arena, const BoardFile *file, const char *suffix,
                            FileValues *values, Diagnostics *diags)
{
    for (const Key *key = board_keys; key->name; key++) {
        const char *group = arena_printf(arena, "%s%s", key->group, suffix);
        if (is_memory_key(key) && get_inherited_value(arena, file, group, key->name) &&
            !read_key(arena, file, key, group, values, diags))
            return false;
    }
    return true;
}

/* Appends the memory called `name`, or the default one if `name` is NULL, to board->memories. */
static bool add_memory(Arena *arena, const BoardFile *file, const char *name, FileValues values,
                       Board *board, Diagnostics *diags)
{
    BoardMemory *memory = &values.memory;
    const char *suffix = name ? arena_printf(arena, " %s", name) : "";
    if (!override_memory(arena, file, suffix, &values, diags))
        return false;
    if (name)
        memory->name = arena_strdup(arena, name);
    if (!get_inherited_value(arena, file, arena_printf(arena, "memory%s", suffix), "named_banks"))
        memory->has_named_banks =
            memory->banks > 1 && !memory->interleave_bytes && g_str_has_prefix(memory->type, "HBM");
    if (!check_memory(file, memory, suffix, diags))
        return false;
    if (board->memory_count == BOARD_MAX_MEMORIES)
        return diag_fail(diags, get_location(file), "a board has at most %d memories",
                         BOARD_MAX_MEMORIES);
    MemoryLocation location;
    if (board_find_location(board, memory->name, &location))
        return diag_fail(diags, get_location(file),
                         "[memory%s] repeats the name of another memory; the default memory is set "
                         "in [memory] and [dram]",
                         suffix);
    if (memory->banks == 1)
        memory->interleave_bytes = 0;
    memory->bank_bytes = (uint64_t)values.bank_mib << 20;
    memory->peak_mb_per_s = board_compute_peak_mb_per_s(memory);
    board->memories[board->memory_count++] = *memory;
    return true;
}

static bool has_inherited_group(const BoardFile *file, const char *group)
{
    for (; file; file = file->base)
        if (g_key_file_has_group(file->keys, group))
            return true;
    return false;
}

static bool read_memories(Arena *arena, const BoardFile *file, FileValues *values,
                          Diagnostics *diags)
{
    Board *board = &values->board;
    board->memories = ARENA_ARRAY(arena, BoardMemory, BOARD_MAX_MEMORIES);
    if (!add_memory(arena, file, NULL, *values, board, diags))
        return false;
    for (const BoardFile *part = file; part; part = part->base) {
        g_auto(GStrv) groups = g_key_file_get_groups(part->keys, NULL);
        for (char **group = groups; *group; group++) {
            const char *name = get_memory_name(*group);
            if (name && !has_inherited_group(file, arena_printf(arena, MEMORY_PREFIX "%s", name)))
                return diag_fail(diags, get_location(file), "[%s] needs a group [memory %s]",
                                 *group, name);
            if (g_str_has_prefix(*group, MEMORY_PREFIX) &&
                !has_inherited_group(part->base, *group) &&
                !add_memory(arena, file, name, *values, board, diags))
                return false;
        }
    }
    return true;
}

static bool read_io_group(Arena *arena, const BoardFile *file, const char *group, GArray *channels,
                          GHashTable *used_names, Diagnostics *diags)
{
    BoardIoChannel channel = {};
    if (!read_keys(arena, file, io_keys, group, &channel, diags))
        return false;
    const char *const *names = split_list(arena, get_inherited_value(arena, file, group, "names"));
    if (!*names)
        return diag_fail(diags, get_location(file),
                         "[%s] lacks names, the list of its channel names for io()", group);
    for (; *names; names++) {
        if (!g_hash_table_add(used_names, (char *)*names))
            return diag_fail(diags, get_location(file),
                             "[%s] names has '%s', which is already an I/O channel of the board",
                             group, *names);
        channel.name = *names;
        g_array_append_val(channels, channel);
    }
    return true;
}

static bool read_io(Arena *arena, const BoardFile *file, Board *board, Diagnostics *diags)
{
    g_autoptr(GArray) channels = g_array_new(false, false, sizeof(BoardIoChannel));
    g_autoptr(GHashTable) used_names = g_hash_table_new(g_str_hash, g_str_equal);
    for (const BoardFile *part = file; part; part = part->base) {
        g_auto(GStrv) groups = g_key_file_get_groups(part->keys, NULL);
        for (char **group = groups; *group; group++)
            if (g_str_has_prefix(*group, IO_PREFIX) && !has_inherited_group(part->base, *group) &&
                !read_io_group(arena, file, *group, channels, used_names, diags))
                return false;
    }
    board->io_channels = ARENA_FROM_ARRAY(arena, BoardIoChannel, channels);
    board->io_channel_count = channels->len;
    return true;
}

/* The keys that identify a board are not inherited from its base. */
static bool read_identity(Arena *arena, const BoardFile *file, Board *board, Diagnostics *diags)
{
    board->name = board_file_get_text(arena, file, "name");
    if (!board->name || !*board->name)
        return diag_fail(diags, get_location(file),
                         "[board] lacks name, such as 'name = my_board'");
    board->aliases = board_file_get_list(arena, file, "aliases");
    const char *description = board_file_get_text(arena, file, "description");
    board->description = description ? description : board->name;
    const char *caveat = board_file_get_text(arena, file, "caveat");
    if (!caveat)
        caveat = arena_printf(arena,
                              "The memory parameters of %s were not checked against measurements.",
                              board->name);
    const char **assumptions = ARENA_ARRAY(arena, const char *, 2);
    assumptions[0] = *caveat ? caveat : NULL;
    board->assumptions = assumptions;
    return true;
}

static bool overrides_base(Arena *arena, const BoardFile *file, const char *key)
{
    const char *value = get_inherited_value(arena, file, "board", key);
    const char *base_value = get_inherited_value(arena, file->base, "board", key);
    return !base_value || g_ascii_strcasecmp(value, base_value) != 0;
}

/* A file that changes the family of its base does not inherit the base's aoc_version. */
static const char *find_aoc_version(Arena *arena, const BoardFile *file)
{
    const char *version = board_file_get_text(arena, file, "aoc_version");
    if (version)
        return *version ? version : NULL;
    return overrides_base(arena, file, "family") ? NULL : find_aoc_version(arena, file->base);
}

/* A file that changes the family or device of its base does not inherit the base's resources. */
static bool has_resources(Arena *arena, const BoardFile *file)
{
    for (; file; file = file->base) {
        if (g_key_file_has_group(file->keys, "resources"))
            return true;
        if (overrides_base(arena, file, "family") || overrides_base(arena, file, "device"))
            return false;
    }
    return false;
}

static bool read_resources(Arena *arena, const BoardFile *file, FileValues *values,
                           Diagnostics *diags)
{
    if (!has_resources(arena, file))
        return true;
    if (!read_keys(arena, file, resource_keys, NULL, values, diags))
        return false;
    const BoardResources *resources = &values->board.resources;
    if (resources->bsp_alms >= resources->alms ||
        resources->bsp_ram_blocks >= resources->ram_blocks ||
        resources->bsp_dsp_blocks > resources->dsp_blocks)
        return diag_fail(diags, get_location(file),
                         "[resources] leaves nothing for kernels: the BSP uses %u of %u ALMs, %u "
                         "of %u RAM blocks and %u of %u DSP blocks",
                         resources->bsp_alms, resources->alms, resources->bsp_ram_blocks,
                         resources->ram_blocks, resources->bsp_dsp_blocks, resources->dsp_blocks);
    return true;
}

Board *board_file_read(Arena *arena, const BoardFile *file, Diagnostics *diags)
{
    FileValues *values = ARENA_NEW(arena, FileValues);
    Board *board = &values->board;
    if (!read_identity(arena, file, board, diags) ||
        !read_keys(arena, file, board_keys, NULL, values, diags) ||
        !read_memories(arena, file, values, diags) || !read_io(arena, file, board, diags) ||
        !read_resources(arena, file, values, diags))
        return NULL;
    board->aoc_version = find_aoc_version(arena, file);
    return board;
}

static const char *format_value(Arena *arena, const Key *key, const void *field)
{
    if (key->kind == VALUE_TEXT)
        return *(const char *const *)field ? *(const char *const *)field : "unknown";
    if (key->kind == VALUE_CHOICE)
        return key->choices[*(const bool *)field];
    double number = key->kind == VALUE_REAL ? *(const double *)field : *(const uint32_t *)field;
    char *text = arena_alloc(arena, G_ASCII_DTOSTR_BUF_SIZE, 1);
    return g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.12g", number);
}

static void write_text(BoardFile *file, const char *group, const char *key, const char *text)
{
    g_autofree char *line = g_strdelimit(g_utf8_make_valid(text, -1), "\r\n", ' ');
    g_key_file_set_value(file->keys, group, key, line);
}

static void write_keys(Arena *arena, BoardFile *file, const Key *keys, const char *group,
                       const void *object)
{
    for (const Key *key = keys; key->name; key++) {
        if (key->kind == VALUE_SPECIAL)
            continue;
        const char *value = format_value(arena, key, (const char *)object + key->offset);
        if (!key->optional || !g_str_equal(value, "0"))
            write_text(file, group ? group : key->group, key->name, value);
    }
}

static FileValues get_file_values(const Board *board, const BoardMemory *memory)
{
    return (FileValues){*board, *memory,
                        (uint32_t)CLAMP(memory->bank_bytes >> 20, 1, MAX_BANK_MIB)};
}

static void write_named_memory(Arena *arena, BoardFile *file, const Board *board,
                               const BoardMemory *memory)
{
    FileValues values = get_file_values(board, memory);
    for (const Key *key = board_keys; key->name; key++) {
        const char *group = arena_printf(arena, "%s %s", key->group, memory->name);
        if (is_memory_key(key) && is_key_of_group(key, group))
            write_text(file, group, key->name,
                       format_value(arena, key, (const char *)&values + key->offset));
    }
}

BoardFile *board_file_create(Arena *arena, const Board *board, const char *path)
{
    BoardFile *file = ARENA_NEW(arena, BoardFile);
    file->path = path;
    file->keys = arena_adopt(arena, g_key_file_new(), (GDestroyNotify)g_key_file_unref);
    g_autofree char *aliases = g_strjoinv("; ", (char **)board->aliases);
    g_autofree char *assumptions = g_strjoinv(" ", (char **)board->assumptions);
    write_text(file, "board", "format", FORMAT_VERSION);
    write_text(file, "board", "name", board->name);
    write_text(file, "board", "aliases", aliases);
    write_text(file, "board", "description", board->description);
    write_text(file, "board", "caveat", assumptions);
    if (board->aoc_version)
        write_text(file, "board", "aoc_version", board->aoc_version);
    FileValues values = get_file_values(board, &board->memories[0]);
    write_keys(arena, file, board_keys, NULL, &values);
    for (size_t i = 1; i < board->memory_count; i++)
        write_named_memory(arena, file, board, &board->memories[i]);
    if (board->resources.alms > 0)
        write_keys(arena, file, resource_keys, NULL, &values);
    for (size_t i = 0; i < board->io_channel_count; i++) {
        const char *group = arena_printf(arena, IO_PREFIX "%zu", i + 1);
        write_text(file, group, "names", board->io_channels[i].name);
        write_keys(arena, file, io_keys, group, &board->io_channels[i]);
    }
    return file;
}
