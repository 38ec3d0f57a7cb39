/* JSON of a Board. docs/boards.md describes the keys. */
#include "render/json_values.h"
#include "vendor/board_spec.h"

static json_t *make_integer(double value)
{
    return isnan(value) ? json_null() : make_count((uint64_t)value);
}

static void fill_spec_resources(json_t *object, const SpecResources *resources)
{
    set_member(object, "alms", make_integer(resources->alms));
    set_member(object, "ffs", make_integer(resources->ffs));
    set_member(object, "ram_blocks", make_integer(resources->ram_blocks));
    set_member(object, "dsp_blocks", make_integer(resources->dsp_blocks));
}

static void fill_spec_memory(json_t *object, const SpecMemory *memory)
{
    set_text(object, "name", memory->name);
    set_boolean(object, "default", memory->marked_default);
    set_text(object, "allocation_type", memory->allocation_type);
    set_count(object, "banks", memory->banks);
    set_member(object, "bank_bytes", make_integer(memory->bank_bytes));
    set_member(object, "width_bits", make_integer(memory->width_bits));
    set_member(object, "interleave_bytes", make_integer(memory->interleave_bytes));
    set_member(object, "burst_words", make_integer(memory->burst_words));
    set_member(object, "latency", make_integer(memory->latency));
    set_real(object, "peak_mb_per_s", memory->peak_mb_per_s);
}

/* The values that board_spec.xml declares, before any assumption. */
static json_t *make_board_spec_json(const BoardSpec *spec)
{
    if (!spec)
        return json_null();
    json_t *object = json_object();
    set_text(object, "version", spec->version);
    set_text(object, "device_model", spec->device_model);
    fill_spec_resources(add_object(object, "used_resources"), &spec->used);
    fill_spec_resources(add_object(object, "device_resources"), &spec->device);
    set_count(object, "default_memory", spec->default_memory);
    json_t *memories = add_array(object, "memories");
    for (size_t i = 0; i < spec->memory_count; i++)
        fill_spec_memory(append_object(memories), &spec->memories[i]);
    return object;
}

static void fill_board_memory(json_t *object, const BoardMemory *memory)
{
    set_text(object, "name", memory->name);
    set_text(object, "type", memory->type);
    set_count(object, "banks", memory->banks);
    set_boolean(object, "named_banks", memory->has_named_banks);
    set_boolean(object, "duplex", memory->is_duplex);
    set_count(object, "bank_bytes", memory->bank_bytes);
    set_count(object, "width_bits", memory->width_bits);
    set_nonzero(object, "interleave_bytes", memory->interleave_bytes);
    set_nonzero(object, "burst_words", memory->burst_words);
    set_real(object, "controller_mhz", memory->controller_mhz);
    set_real(object, "peak_mb_per_s", memory->peak_mb_per_s);
}

static json_t *make_resources_json(const BoardResources *resources)
{
    if (!resources->alms)
        return json_null();
    json_t *object = json_object();
    set_count(object, "alms", resources->alms);
    set_count(object, "ram_blocks", resources->ram_blocks);
    set_count(object, "dsp_blocks", resources->dsp_blocks);
    set_count(object, "package_alms", resources->bsp_alms);
    set_count(object, "package_ram_blocks", resources->bsp_ram_blocks);
    set_count(object, "package_dsp_blocks", resources->bsp_dsp_blocks);
    return object;
}

static void fill_board(json_t *object, const Board *board)
{
    set_text(object, "name", board->name);
    add_texts(object, "aliases", board->aliases);
    set_text(object, "description", board->description);
    set_text(object, "family", board->family);
    set_text(object, "device", board->device);
    set_member(object, "resources", make_resources_json(&board->resources));
    set_real(object, "launch_overhead_ms", board->launch_overhead_ms);
    set_boolean(object, "shares_host_memory", board->shares_host_memory);
    json_t *memories = add_array(object, "memories");
    for (size_t i = 0; i < board->memory_count; i++)
        fill_board_memory(append_object(memories), &board->memories[i]);
    json_t *channels = add_array(object, "io_channels");
    FOR_EACH (io, board->io_channels, board->io_channel_count) {
        json_t *channel = append_object(channels);
        set_text(channel, "name", io->name);
        set_count(channel, "width_bits", io->width_bits);
        set_text(channel, "direction", io->is_input ? "input" : "output");
        set_real_if(channel, "words_per_s", io->words_per_s > 0, io->words_per_s);
        set_real_if(channel, "latency_ns", io->latency_ns > 0, io->latency_ns);
    }
    set_real_if(object, "built_clock_mhz", board->built_mhz > 0, board->built_mhz);
    set_member(object, "board_spec", make_board_spec_json(board->spec));
    add_texts(object, "caveats", board->assumptions);
}

char *render_boards_json(const Board *const *boards)
{
    json_t *root = make_root(), *list = add_array(root, "boards");
    for (; *boards; boards++)
        fill_board(append_object(list), *boards);
    return finish_root(root);
}

char *render_board_json(const Board *board, const Diagnostics *diags)
{
    json_t *root = make_root();
    fill_board(root, board);
    add_diagnostics(root, diags);
    return finish_root(root);
}
