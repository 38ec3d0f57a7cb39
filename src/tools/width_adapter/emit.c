/* Fills the files of templates/ for one layout. */

#include "base/embedded.h"
#include "tools/width_adapter/gearbox.h"

extern const EmbeddedFile adapter_templates[];

typedef struct {
    const char *key, *text;
} Placeholder;

static const char *get_template(const char *name)
{
    const EmbeddedFile *file = adapter_templates;
    while (!g_str_equal(file->name, name))
        file++;
    return file->data;
}

/* Substitutes in order, so the text of a placeholder may contain later placeholders. */
static const char *substitute_placeholders(Arena *arena, const char *text,
                                           const Placeholder *placeholders)
{
    g_autoptr(GString) out = g_string_new(text);
    for (; placeholders->key; placeholders++)
        g_string_replace(out, placeholders->key, placeholders->text, 0);
    return arena_strdup(arena, out->str);
}

static const char *format_number(Arena *arena, uint32_t value)
{
    return arena_printf(arena, "%u", value);
}

/* dataBitsPerSymbol must divide the port's width, and be 1 to 512 (Avalon Interface Specifications
 * 22.3, table 18). */
static const char *format_symbol_bits(Arena *arena, uint32_t port_bits)
{
    uint32_t bits = port_bits % 8 ? MIN(port_bits, 512) : 8;
    while (port_bits % bits)
        bits--;
    return format_number(arena, bits);
}

static const char *write_component(Arena *arena, bool packs)
{
    const Placeholder placeholders[] = {
        {"@VERB@", packs ? "pack" : "unpack"},
        {"@CONTROL@", packs ? "flush" : "restart"},
        {"@IN@", packs ? "@PORT_BITS@" : "@LINK_BITS@"},
        {"@OUT@", packs ? "@LINK_BITS@" : "@PORT_BITS@"},
        {"@IN_SYMBOL@", packs ? "8" : "@LINK_SYMBOL@"},
        {"@OUT_SYMBOL@", packs ? "@LINK_SYMBOL@" : "8"},
        {0},
    };
    return substitute_placeholders(arena, get_template("component.tcl"), placeholders);
}

const TextFile *adapter_emit_files(Arena *arena, const AdapterLayout *layout, const char *name)
{
    const Placeholder placeholders[] = {
        {"@ADAPTERS@", opencl_write_adapters(arena, layout)},
        {"@NAME@", name},
        {"@SCHEME@", layout->name},
        {"@SAMPLE_BITS@", format_number(arena, layout->sample_bits)},
        {"@LINK_BITS@", format_number(arena, layout->link_bits)},
        {"@SLOT_BITS@", format_number(arena, layout->slot_bits)},
        {"@USED_BITS@", format_number(arena, layout->used_bits)},
        {"@UNIT_BITS@", format_number(arena, gearbox_get_geometry(layout).unit_bits)},
        {"@PORT_BITS@", format_number(arena, opencl_get_sample_type_bits(layout))},
        {"@LINK_SYMBOL@", format_symbol_bits(arena, layout->link_bits)},
        {0},
    };
    const TextFile parts[] = {
        {".h", get_template("adapters.cl")},
        {"_example.cl", get_template("example.cl")},
        {"_example.args", get_template("example.args")},
        {".v", get_template("adapters.v")},
        {"_tb.v", get_template("bench.v")},
        {"_pack_hw.tcl", write_component(arena, true)},
        {"_unpack_hw.tcl", write_component(arena, false)},
    };
    TextFile *files = ARENA_ARRAY(arena, TextFile, G_N_ELEMENTS(parts) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        files[i] = (TextFile){arena_printf(arena, "%s%s", name, parts[i].name),
                              substitute_placeholders(arena, parts[i].text, placeholders)};
    return files;
}
