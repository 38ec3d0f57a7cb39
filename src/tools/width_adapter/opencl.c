/* Writes the adapters as straight-line OpenCL C. Wide values are arrays of 64-bit limbs, and every
 * index and every shift is a constant, so the compiler makes wires of them. */
#include "tools/width_adapter/gearbox.h"

/* One end of an adapter. */
typedef struct {
    const char *name;     /* "sample" or "word" */
    uint32_t value_bits;  /* The significant bits of the type. */
    uint32_t stream_bits; /* The bits that each item occupies in the stream. */
    uint32_t part_bits, parts;
} Side;

typedef struct {
    const char *name;
    uint32_t limbs;
} Bits;

static uint32_t divide_rounding_up(uint32_t value, uint32_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static Side get_sample_side(const AdapterLayout *layout)
{
    uint32_t part_bits = 8;
    while (part_bits < MIN(layout->sample_bits, 64))
        part_bits *= 2;
    return (Side){"sample", layout->sample_bits, layout->slot_bits, part_bits,
                  divide_rounding_up(layout->sample_bits, part_bits)};
}

/* A channel's type must be just as wide as its port. */
static Side get_word_side(const AdapterLayout *layout)
{
    uint32_t type_bits = 8 * divide_rounding_up(layout->link_bits, 8), part_bits = 64;
    while (type_bits % part_bits)
        part_bits /= 2;
    return (Side){"word", layout->used_bits, layout->used_bits, part_bits, type_bits / part_bits};
}

uint32_t opencl_get_sample_type_bits(const AdapterLayout *layout)
{
    Side side = get_sample_side(layout);
    return side.part_bits * side.parts;
}

static const char *get_part_type(Side side)
{
    return side.part_bits == 8    ? "uchar"
           : side.part_bits == 16 ? "ushort"
           : side.part_bits == 32 ? "uint"
                                  : "ulong";
}

static void write_type(GString *out, Side side)
{
    if (side.parts == 1)
        g_string_append_printf(out, "typedef %s @NAME@_%s;\n", get_part_type(side), side.name);
    else
        g_string_append_printf(out, "typedef struct { %s part[%u]; } @NAME@_%s;\n",
                               get_part_type(side), side.parts, side.name);
}

static void write_mask(GString *out, Side side, uint32_t part)
{
    uint32_t bits = side.value_bits - part * side.part_bits;
    if (bits < side.part_bits)
        g_string_append_printf(out, " & 0x%" G_GINT64_MODIFIER "xUL", (UINT64_C(1) << bits) - 1);
}

static void write_load(GString *out, Side side, Bits to)
{
    g_string_append_printf(out, "    ulong %s[%u] = {0};\n", to.name, to.limbs);
    g_string_append(out, "    if (takes) {\n");
    for (uint32_t part = 0; part * side.part_bits < side.value_bits; part++) {
        uint32_t at = part * side.part_bits;
        g_string_append_printf(out, "        %s[%u] |= ((ulong)%s", to.name, at / 64, side.name);
        if (side.parts > 1)
            g_string_append_printf(out, ".part[%u]", part);
        write_mask(out, side, part);
        g_string_append_printf(out, at % 64 ? ") << %u;\n" : ");\n", at % 64);
    }
    g_string_append(out, "    }\n");
}

static void write_store(GString *out, Side side, Bits from)
{
    for (uint32_t part = 0; part < side.parts; part++) {
        uint32_t at = part * side.part_bits;
        if (side.parts > 1)
            g_string_append_printf(out, "    %s->part[%u] = ", side.name, part);
        else
            g_string_append_printf(out, "    *%s = ", side.name);
        if (at >= side.value_bits) {
            g_string_append(out, "0;\n");
            continue;
        }
        g_string_append_printf(out, "(%s)(%s[%u]", get_part_type(side), from.name, at / 64);
        if (at % 64)
            g_string_append_printf(out, " >> %u", at % 64);
        write_mask(out, side, part);
        g_string_append(out, ");\n");
    }
}

/* The 64 bits from bit `at`, which may lie partly outside. Returns false if they all do. */
static bool write_window(GString *out, Bits from, int64_t at)
{
    int64_t shift = at & 63, limb = (at - shift) / 64;
    bool has_low = limb >= 0 && limb < from.limbs;
    bool has_high = shift && limb + 1 >= 0 && limb + 1 < from.limbs;
    if (has_low)
        g_string_append_printf(out, shift ? "%s[%d] >> %d" : "%s[%d]", from.name, (int)limb,
                               (int)shift);
    if (has_high)
        g_string_append_printf(out, "%s%s[%d] << %d", has_low ? " | " : "", from.name,
                               (int)limb + 1, (int)(64 - shift));
    return has_low || has_high;
}

/* to = from >> down, or to |= that. A negative amount shifts up. The two may be one array. */
static void write_move(GString *out, int indent, Bits to, bool joins, Bits from, int64_t down)
{
    for (uint32_t i = 0; i < to.limbs; i++) {
        uint32_t limb = down < 0 ? to.limbs - 1 - i : i;
        size_t start = out->len;
        g_string_append_printf(out, "%*s%s[%u] %s ", indent, "", to.name, limb, joins ? "|=" : "=");
        if (write_window(out, from, 64 * (int64_t)limb + down))
            g_string_append(out, ";\n");
        else if (joins)
            g_string_truncate(out, start);
        else
            g_string_append(out, "0;\n");
    }
}

/* Moves the bits by `offset` units, down for a direction of 1 and up for -1. */
static void write_selection(GString *out, GearboxGeometry gearbox, Bits bits, int direction)
{
    if (gearbox.offset_count > 1)
        g_string_append_printf(out, "    uint offset = (uint)(state->phase + %u);\n",
                               gearbox.offset_count);
    for (uint32_t weight = 1; weight < gearbox.offset_count; weight *= GEARBOX_RADIX) {
        if (gearbox.offset_count <= GEARBOX_RADIX)
            g_string_append(out, "    switch (offset) {\n");
        else
            g_string_append_printf(out, "    switch (offset / %u %% %d) {\n", weight,
                                   GEARBOX_RADIX);
        for (uint32_t k = 1; k < GEARBOX_RADIX && k * weight < gearbox.offset_count; k++) {
            g_string_append_printf(out, "    case %u:\n", k);
            write_move(out, 8, bits, false, bits,
                       (int64_t)direction * k * weight * gearbox.unit_bits);
            g_string_append(out, "        break;\n");
        }
        g_string_append(out, "    }\n");
    }
}

static void write_step(GString *out, GearboxGeometry gearbox, Side in, Side result, bool gathers)
{
    Bits held = {"state->held", divide_rounding_up(gearbox.register_bits, 64)},
         wide = {"wide", held.limbs};
    if (gathers) {
        Bits narrow = {"narrow", divide_rounding_up(gearbox.narrow_bits, 64)};
        write_load(out, in, narrow);
        write_move(out, 4, held, false, held, gearbox.narrow_bits);
        write_move(out, 4, held, true, narrow,
                   (int64_t)gearbox.narrow_bits - gearbox.register_bits);
        g_string_append_printf(out, "    ulong wide[%u];\n", wide.limbs);
        write_move(out, 4, wide, false, held, 0);
        write_selection(out, gearbox, wide, 1);
        write_store(out, result, wide);
    } else {
        write_load(out, in, wide);
        write_selection(out, gearbox, wide, -1);
        write_move(out, 4, wide, true, held, 0);
        write_store(out, result, wide);
        write_move(out, 4, held, false, wide, gearbox.narrow_bits);
    }
}

static void write_adapter(GString *out, const AdapterLayout *layout, const char *verb, Side in,
                          Side result)
{
    GearboxGeometry gearbox = gearbox_get_geometry(layout);
    bool gathers = in.stream_bits <= result.stream_bits;
    int narrow = (int)gearbox.offset_count, wide = (int)(gearbox.wide_bits / gearbox.unit_bits);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "\ntypedef struct {\n"
                    "    ulong held[%u];\n"
                    "    int phase; /* Negative in the steps that meet the wide side. */\n"
                    "    bool is_counted;\n"
                    "    long bits_to_take, bits_to_give;\n"
                    "} $er;\n"
                    "\n$er $er_for(long samples)\n{\n"
                    "    long bits = samples < 0 ? 1 : samples * %u;\n"
                    "    $er state = {{0}, %d, samples >= 0, bits, bits};\n"
                    "    return state;\n}\n"
                    "\nbool $_is_busy(const $er *state)\n{\n"
                    "    return state->bits_to_give > 0;\n}\n"
                    "\nbool $_wants(const $er *state)\n{\n"
                    "    return %sstate->bits_to_take > 0;\n}\n"
                    "\nbool $($er *state, @NAME@_%s %s, @NAME@_%s *%s)\n{\n"
                    "    bool takes = $_wants(state), gives = %s;\n",
                    divide_rounding_up(gearbox.register_bits, 64), layout->slot_bits,
                    gathers ? wide - narrow - 1 : -narrow, gathers ? "" : "state->phase < 0 && ",
                    in.name, in.name, result.name, result.name,
                    gathers ? "state->phase < 0" : "true");
    write_step(text, gearbox, in, result, gathers);
    g_string_append_printf(text,
                           "    if (state->is_counted) {\n"
                           "        state->bits_to_take -= %s%u%s;\n"
                           "        state->bits_to_give -= gives ? %u : 0;\n"
                           "    }\n"
                           "    state->phase += state->phase < 0 ? %d : %d;\n"
                           "    return gives;\n}\n",
                           gathers ? "" : "state->phase < 0 ? ", in.stream_bits,
                           gathers ? "" : " : 0", result.stream_bits, wide - narrow, -narrow);
    g_autofree char *prefix = g_strconcat("@NAME@_", verb, NULL);
    g_string_replace(text, "$", prefix, 0);
    g_string_append(out, text->str);
}

const char *opencl_write_adapters(Arena *arena, const AdapterLayout *layout)
{
    g_autoptr(GString) out = g_string_new(NULL);
    Side sample = get_sample_side(layout), word = get_word_side(layout);
    write_type(out, sample);
    write_type(out, word);
    write_adapter(out, layout, "pack", sample, word);
    write_adapter(out, layout, "unpack", word, sample);
    return arena_strdup(arena, out->str);
}
