#include "exec/layout.h"

#include "exec/checker/plan.h"
#include "exec/jit.h"

/* The largest devices hold about 40 MB on chip. */
static const uint64_t MAX_ON_CHIP_BYTES = UINT64_C(256) << 20;
/* The private memory of one work-item; an NDRange kernel has hundreds in flight. */
static const uint64_t MAX_WORK_ITEM_BYTES = UINT64_C(4) << 20;

static void allocate_object(KernelLayout *layout, const HwObject *object)
{
    if (object->space != SPACE_PRIVATE && object->space != SPACE_LOCAL)
        return;
    uint64_t *used = object->space == SPACE_LOCAL ? &layout->local_bytes : &layout->private_bytes;
    layout->object_offsets[object->index] = *used;
    /* native_check_memory refuses anything larger; the cap only keeps the sum from overflowing. */
    uint64_t bytes = MIN(object->bytes, MAX_ON_CHIP_BYTES);
    *used += storage_align(bytes * (object->is_shifted ? WINDOW_SPANS : 1));
}

static void layout_init(KernelLayout *layout, Arena *arena)
{
    const HwKernel *hw = layout->hw;
    layout->value_offsets = ARENA_ARRAY(arena, uint64_t, hw->signature->arg_count);
    for (size_t i = 0; i < hw->signature->arg_count; i++) {
        layout->value_offsets[i] = layout->value_bytes;
        if (hw->signature->args[i].kind == ARG_VALUE)
            layout->value_bytes += storage_align(hw->signature->args[i].type.bytes);
    }
    layout->object_offsets = ARENA_ARRAY(arena, uint64_t, hw->object_count);
    for (size_t i = 0; i < hw->object_count; i++)
        allocate_object(layout, &hw->objects[i]);

    layout->may_suspend = hw->loop_count > 0 || hw->kind != KERNEL_NDRANGE;
    layout->may_suspend |= hw->has_checks; /* A failed check suspends its work-item permanently. */
    FOR_EACH (op, hw->ops, hw->op_count) {
        layout->uses_channels |= op->kind == HW_CHANNEL_READ || op->kind == HW_CHANNEL_WRITE;
        layout->may_suspend |= op->kind == HW_BARRIER || layout->uses_channels;
    }
}

Native *native_new(const HwProgram *program, const Design *design, const EventMap *event_maps,
                   const BuildOptions *options)
{
    Arena *arena = arena_new();
    Native *native = ARENA_NEW(arena, Native);
    *native = (Native){.arena = arena,
                       .program = program,
                       .design = design,
                       .check_assertions = options->check_assertions};
    g_mutex_init(&native->lock);
    native->layouts = ARENA_ARRAY(arena, KernelLayout, design->kernel_count);
    for (size_t i = 0; i < design->kernel_count; i++) {
        KernelLayout *layout = &native->layouts[i];
        *layout = (KernelLayout){.native = native,
                                 .hw = &program->kernels[i],
                                 .design = &design->kernels[i],
                                 .events = &event_maps[i],
                                 .allow_out_of_bounds_reads = options->allow_out_of_bounds_reads};
        if (options->check_assertions)
            layout->checker_plan = checker_plan_new(arena, layout->hw, layout->design);
        layout_init(layout, arena);
    }
    return native;
}

void native_free(Native *native)
{
    if (!native)
        return;
    jit_free(native->jit);
    g_mutex_clear(&native->lock);
    arena_free(native->arena);
}

static bool fail_too_large(Diagnostics *diags, SourceLocation location, const char *subject,
                           uint64_t bytes, uint64_t max_bytes)
{
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *max = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return diag_fail(diags, location,
                     "%s need %s of on-chip memory, more than any FPGA has; the limit is %s; keep "
                     "large data in a global buffer",
                     subject, size, max);
}

bool native_check_memory(const Native *native, const DesignKernel *kernel,
                         uint64_t local_argument_bytes, Diagnostics *diags)
{
    const HwKernel *hw = native->layouts[kernel - native->design->kernels].hw;
    uint64_t total_bytes = local_argument_bytes, private_bytes = 0;
    if (total_bytes > MAX_ON_CHIP_BYTES)
        return fail_too_large(diags, kernel->signature->location, "the `local` arguments",
                              total_bytes, MAX_ON_CHIP_BYTES);
    FOR_EACH (object, hw->objects, hw->object_count) {
        if (object->space == SPACE_GLOBAL && !object->arg)
            return diag_fail(diags, object->location,
                             "`%s` is a global variable, which OpenCL 1.2 lacks and stallcast "
                             "cannot run; make it `constant`, or pass a buffer",
                             object->name);
        total_bytes += object->bytes;
        private_bytes += object->space == SPACE_PRIVATE ? object->bytes : 0;
        bool exceeds_item_limit = hw->kind == KERNEL_NDRANGE && private_bytes > MAX_WORK_ITEM_BYTES;
        if (total_bytes <= MAX_ON_CHIP_BYTES && !exceeds_item_limit)
            continue;
        g_autofree char *subject =
            g_strdup_printf(exceeds_item_limit ? "with `%s`, the arrays of each work-item"
                                               : "with `%s`, the arrays",
                            object->name);
        return fail_too_large(diags, object->location, subject,
                              exceeds_item_limit ? private_bytes : total_bytes,
                              exceeds_item_limit ? MAX_WORK_ITEM_BYTES : MAX_ON_CHIP_BYTES);
    }
    return true;
}
