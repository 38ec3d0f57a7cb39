/* Precedes the rewritten source, which is already preprocessed: these are the only macros left.
 * OpenCL's typedefs come after it. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable

/* clang declares a built-in only if the macro of its feature is defined. */
#define __opencl_c_named_address_space_builtins 1
#define __opencl_c_atomic_scope_device 1

/* C has no generic functions, so a value passes through a temporary. calls.c gives each call the
 * type of that temporary. */
void __sc_read(const volatile __global void *channel, void *value);
bool __sc_read_nb(const volatile __global void *channel, void *value);
void __sc_write(const volatile __global void *channel, const void *value);
bool __sc_write_nb(const volatile __global void *channel, const void *value);
void __sc_load(void *value, int unit, int cache_bytes, ...);
void __sc_store(const void *value, int unit, ...);
void __sc_register(void *value);
unsigned long __sc_compute_id(unsigned dimension);
void __sc_loop(int loop);
void __sc_ivdep(int mark, ...);

#define __sc_is_array(a) (__builtin_classify_type(a) == 5) /* Or a pointer. */
/* What `ivdep array(a)` names may also be a struct or a vector. */
#define __sc_array(a) __builtin_choose_expr(__sc_is_array(a), (a), &(a))

#define __sc_temporary(pointer) __typeof_unqual__(*(pointer)) __sc_value
#define __sc_element(c) \
    _Static_assert(!__sc_is_array(*(c)), "this array of channels lacks an index"); \
    __sc_temporary(c)

#define read_channel_intel(c) ({ __sc_element(c); __sc_read(c, &__sc_value); __sc_value; })
#define read_channel_nb_intel(c, valid) \
    ({ __sc_element(c); *(valid) = __sc_read_nb(c, &__sc_value); __sc_value; })
#define write_channel_intel(c, ...) \
    ({ __sc_element(c) = (__VA_ARGS__); __sc_write(c, &__sc_value); })
#define write_channel_nb_intel(c, ...) \
    ({ __sc_element(c) = (__VA_ARGS__); __sc_write_nb(c, &__sc_value); })
#define read_channel_altera read_channel_intel
#define read_channel_nb_altera read_channel_nb_intel
#define write_channel_altera write_channel_intel
#define write_channel_nb_altera write_channel_nb_intel

#define __sc_read_pipe(p, to) ({ \
    __sc_temporary(p); \
    bool __sc_done = __sc_read_nb(p, &__sc_value); \
    if (__sc_done) *(to) = __sc_value; \
    __sc_done - 1; })
#define __sc_write_pipe(p, from) (write_channel_nb_intel(p, *(from)) - 1)
#define __sc_read_pipe_blocking(p, to) (*(to) = read_channel_intel(p), 0)
#define __sc_write_pipe_blocking(p, from) (write_channel_intel(p, *(from)), 0)

/* The numbers are those of FrontendLsuKind. */
#define __sc_load_by(unit, bytes, p) ({ \
    __sc_temporary(p); \
    enum { __sc_bytes = (bytes) }; \
    __sc_load(&__sc_value, unit, __sc_bytes, p); \
    __sc_value; })
#define __sc_store_by(unit, p, ...) \
    ({ __sc_temporary(p) = (__VA_ARGS__); __sc_store(&__sc_value, unit, p); })
#define __pipelined_load(p) __sc_load_by(1, 0, p)
#define __prefetching_load(p) __sc_load_by(2, 0, p)
#define __burst_coalesced_load(p) __sc_load_by(3, 0, p)
#define __burst_coalesced_cached_load(p, bytes) __sc_load_by(4, bytes, p)
#define __pipelined_store(p, ...) __sc_store_by(1, p, __VA_ARGS__)
#define __burst_coalesced_store(p, ...) __sc_store_by(3, p, __VA_ARGS__)

#define __fpga_reg(...) ({ \
    __typeof_unqual__(((void)0, __VA_ARGS__)) __sc_value = (__VA_ARGS__); \
    __sc_register(&__sc_value); \
    __sc_value; })
#define get_compute_id(dimension) __sc_compute_id(dimension)

/* For calls of built-ins that clang finds ambiguous: the arguments get C's common type. A function
 * of real numbers takes float in place of an integer type. */
#define __sc_common(sum) __typeof_unqual__((sum) + 0)
#define __sc_real(sum) __typeof_unqual__((sum) + 0.0f)
#define __sc_call1(type, f, a) f((type(a))(a))
#define __sc_call2(type, f, a, b) f((type((a) + (b)))(a), (type((a) + (b)))(b))
#define __sc_call3(type, f, a, b, c) \
    f((type((a) + (b) + (c)))(a), (type((a) + (b) + (c)))(b), (type((a) + (b) + (c)))(c))
/* These two also serve integers of any width. */
#define __sc_pick(order, a, b) ({ \
    __typeof_unqual__((a) + (b)) __sc_first = (a), __sc_second = (b); \
    __sc_second order __sc_first ? __sc_second : __sc_first; })
