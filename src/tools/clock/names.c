#include "tools/clock/names.h"

#include <string.h>

static bool matches_any(const char *const *patterns, const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1); /* GLib aborts on anything else. */
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

#define MATCHES(text, ...) matches_any((const char *const[]){__VA_ARGS__, NULL}, text)

int names_get_kernel_clock_index(const char *clock)
{
    static const char *const patterns[][2] = {
        {"*kernel_pll|*counter[0].output_counter|divclk",
         "*kernel_pll|*counter[1].output_counter|divclk"},
        {"*kernel_pll|*general[0].gpll~PLL_OUTPUT_COUNTER|divclk",
         "*kernel_pll|*general[1].gpll~PLL_OUTPUT_COUNTER|divclk"},
        {"*kernel_pll*outclk0", "*kernel_pll*outclk1"},
        {"*kernel_pll|*clk[0]", "*kernel_pll|*clk[1]"},
        {"*qph_user_clk_fpll*|outclk0", "*qph_user_clk_fpll*|outclk1"}, /* The Arria 10 PAC */
        {"*qph_user_clk_iopll*outclk1", "*qph_user_clk_iopll*outclk0"}, /* OFS reverses them. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        for (int clock_index = 0; clock_index < 2; clock_index++)
            if (MATCHES(clock, patterns[i][clock_index]))
                return clock_index;
    return -1;
}

/* The names of one PLL's clocks differ only in the output number. */
bool names_are_of_one_pll(const char *first_clock, const char *second_clock)
{
    size_t at = 0;
    while (first_clock[at] && first_clock[at] == second_clock[at])
        at++;
    if (!g_ascii_isdigit(first_clock[at]) || !g_ascii_isdigit(second_clock[at]) ||
        !g_str_equal(first_clock + at + 1, second_clock + at + 1))
        return false;
    g_autofree char *stem = g_strndup(first_clock, at);
    return MATCHES(stem, "*|counter[", "*|general[", "*outclk", "*|clk[");
}

bool names_is_bsp_clock(const char *clock)
{
    return MATCHES(clock, "*acl_iface|*", "*acl_kernel_clk|*", "*kernel_clk_gen|*");
}

/* Standard writes `entity:instance`, and Pro only the instance. */
typedef struct {
    const char *entity, *instance;
} HierarchyLevel;

typedef struct {
    HierarchyLevel *levels;
    size_t count;
} Hierarchy;

static Hierarchy split_levels(Arena *arena, const char *node)
{
    char **parts = arena_adopt(arena, g_strsplit(node, "|", -1), (GDestroyNotify)g_strfreev);
    Hierarchy hierarchy = {.count = g_strv_length(parts)};
    hierarchy.levels = ARENA_ARRAY(arena, HierarchyLevel, hierarchy.count + 1);
    for (size_t i = 0; i < hierarchy.count; i++) {
        char *colon = strchr(parts[i], ':');
        if (colon)
            *colon = '\0';
        hierarchy.levels[i] =
            colon ? (HierarchyLevel){parts[i], colon + 1} : (HierarchyLevel){"", parts[i]};
    }
    return hierarchy;
}

static const char *get_text_before(Arena *arena, const char *text, const char *marker)
{
    const char *at = g_strrstr(text, marker);
    return at ? arena_printf(arena, "%.*s", (int)(at - text), text) : NULL;
}

/* "thebb_fir_B2" is "fir.B2" in aoc's report; before 17.1 it was "fir_basic_block_2". */
static const char *parse_block_name(Arena *arena, const char *instance)
{
    const char *number = g_strrstr(instance, "_B");
    if (g_str_has_prefix(instance, "thebb_") && number && number > instance + 6 &&
        g_ascii_isdigit(number[2]))
        return arena_printf(arena, "%s.B%.*s", get_text_before(arena, instance + 6, "_B"),
                            (int)strspn(number + 2, "0123456789"), number + 2);
    number = strstr(instance, "_basic_block_");
    return number ? number + 1 : NULL;
}

static NodeOwner classify_kernel_node(Arena *arena, Hierarchy below, const char *kernel)
{
    NodeOwner node_owner = {PATH_CLASS_KERNEL, arena_printf(arena, "kernel %s", kernel), kernel,
                            NULL};
    for (size_t i = 0; i + 1 < below.count; i++) {
        const HierarchyLevel *level = &below.levels[i];
        node_owner.block = parse_block_name(arena, level->instance);
        if (node_owner.block) {
            node_owner.part =
                arena_printf(arena, "%s, block %s", node_owner.part, node_owner.block);
            break;
        }
        if (MATCHES(level->instance, "local_mem_system*") || MATCHES(level->entity, "acl_mem?x")) {
            node_owner.part = arena_printf(arena, "%s, local memory", node_owner.part);
            break;
        }
    }
    return node_owner;
}

static const char *describe_interconnect(const char *instance)
{
    if (MATCHES(instance, "lsu_ic_top*", "global_memory_tree*", "gmem*global_ic*", "*.global_ic*"))
        return "the global memory interconnect";
    if (MATCHES(instance, "cra_root*", "cra_ring*", "*_cra_ring"))
        return "the control register ring";
    return NULL;
}

/* Several BSP instances have "kernel" in their names. */
static bool is_bsp_level(const HierarchyLevel *level)
{
    return MATCHES(level->instance, "board", "board_inst", "acl_iface", "inst_fiu_top",
                   "bsp_interface_inst", "hbm_*", "*kernel_interface", "kernel_clk_gen",
                   "acl_kernel_clk", "clock_cross_kernel_mem*", "*_cross_to_kernel");
}

static bool is_top_level(const HierarchyLevel *level)
{
    return MATCHES(level->instance, "the_system", "system_inst", "fpga_top", "inst_green_bs",
                   "freeze_wrapper_inst", "pr_region_inst");
}

static NodeOwner classify_bsp_node(Arena *arena, Hierarchy node)
{
    size_t first = 0;
    while (first + 1 < node.count && is_top_level(&node.levels[first]))
        first++;
    const char *name = node.count ? node.levels[first].instance : "";
    if (first + 2 < node.count)
        name = arena_printf(arena, "%s|%s", name, node.levels[first + 1].instance);
    return (NodeOwner){.owner = PATH_CLASS_BSP, .part = arena_printf(arena, "the BSP's %s", name)};
}

NodeOwner names_classify_node(Arena *arena, const char *name)
{
    Hierarchy node = split_levels(arena, name);
    size_t start = 0;
    while (start < node.count &&
           !MATCHES(node.levels[start].instance, "kernel_system", "kernel_system_inst"))
        start++;
    bool in_kernel_system = start < node.count, in_file_system = false;
    for (size_t i = in_kernel_system ? start + 1 : 0; i + 1 < node.count; i++) {
        const HierarchyLevel *level = &node.levels[i];
        const char *kernel = get_text_before(arena, level->instance, "_std_ic_inst");
        if (!kernel && in_file_system)
            kernel = get_text_before(arena, level->entity, "_top_wrapper");
        /* Pro 17.0 and before: KERNEL_inst_0|kernel| */
        if (!kernel && in_file_system && g_str_equal(level[1].instance, "kernel"))
            kernel = get_text_before(arena, level->instance, "_inst_");
        if (kernel)
            return classify_kernel_node(arena, (Hierarchy){node.levels + i, node.count - i},
                                        kernel);
        if (!in_file_system && is_bsp_level(level))
            return classify_bsp_node(arena, node);
        const char *part = describe_interconnect(level->instance);
        if (part)
            return (NodeOwner){.owner = PATH_CLASS_INTERCONNECT, .part = part};
        in_file_system |= !is_top_level(level) && MATCHES(level->instance, "*_system", "*_sys");
    }
    if (in_kernel_system && in_file_system)
        return (NodeOwner){.owner = PATH_CLASS_INTERCONNECT,
                           .part = "the logic between the kernels"};
    /* Platform Designer puts mm_interconnect between the BSP and a kernel, and a user may have a
     * `*_sys`. */
    if (in_kernel_system || in_file_system ||
        (node.count > 2 && MATCHES(node.levels[1].instance, "mm_interconnect_*")))
        return (NodeOwner){.part = "logic of unknown origin"};
    return classify_bsp_node(arena, node);
}

static size_t get_bus_index_length(const char *text)
{
    size_t digits = text[0] == '[' ? strspn(text + 1, "0123456789") : 0;
    return digits > 0 && text[digits + 1] == ']' ? digits + 2 : 0;
}

/* get_clocks takes a list of patterns, in which Quartus lets a bus index stand as it is. Any other
 * character that is special in braces, lists or patterns becomes '?', which matches it at every
 * level of escaping. */
static void append_pattern(GString *out, const char *name)
{
    for (const char *at = name; *at; at++) {
        size_t index = get_bus_index_length(at);
        bool is_plain =
            g_ascii_isgraph(*at) && !strchr("{}[]\\\"*", *at) && !(at == name && *at == '-');
        if (index) {
            g_string_append_len(out, at, (gssize)index);
            at += index - 1;
        } else {
            g_string_append_c(out, is_plain ? *at : '?');
        }
    }
}

const char *names_format_get_clocks(Arena *arena, const char *first, const char *second)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_pattern(out, first);
    if (second)
        append_pattern(g_string_append_c(out, ' '), second);
    return arena_printf(arena, "[get_clocks {%s}]", out->str);
}
