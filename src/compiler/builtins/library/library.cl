/* The root of every module of the library. The build compiles it once for each family of functions
 * and each element type, which it gives as FAMILY (a file) and T. A function belongs to the module
 * of its first parameter's element type; the loads belong to that of their pointer.
 *
 * The family's file is read once for each width. A pure function that it defines only for scalars
 * gets its vector forms when it is linked, as one call for each lane. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

/* What there is to know of each type: bits, is signed, is floating, least and greatest integer. */
#define FACTS_char 8, 1, 0, CHAR_MIN, CHAR_MAX
#define FACTS_uchar 8, 0, 0, 0, UCHAR_MAX
#define FACTS_short 16, 1, 0, SHRT_MIN, SHRT_MAX
#define FACTS_ushort 16, 0, 0, 0, USHRT_MAX
#define FACTS_int 32, 1, 0, INT_MIN, INT_MAX
#define FACTS_uint 32, 0, 0, 0, UINT_MAX
#define FACTS_long 64, 1, 0, LONG_MIN, LONG_MAX
#define FACTS_ulong 64, 0, 0, 0, ULONG_MAX
#define FACTS_half 16, 1, 1, ,
#define FACTS_float 32, 1, 1, ,
#define FACTS_double 64, 1, 1, ,

#define PICK_BITS(bits, is_signed, is_float, least, greatest) bits
#define PICK_SIGNED(bits, is_signed, is_float, least, greatest) is_signed
#define PICK_FLOAT(bits, is_signed, is_float, least, greatest) is_float
#define PICK_LEAST(bits, is_signed, is_float, least, greatest) least
#define PICK_GREATEST(bits, is_signed, is_float, least, greatest) greatest
#define APPLY(pick, ...) pick(__VA_ARGS__)
#define BITS(type) APPLY(PICK_BITS, JOIN(FACTS_, type))
#define IS_SIGNED(type) APPLY(PICK_SIGNED, JOIN(FACTS_, type))
#define IS_FLOAT(type) APPLY(PICK_FLOAT, JOIN(FACTS_, type))
#define LEAST(type) APPLY(PICK_LEAST, JOIN(FACTS_, type))
#define GREATEST(type) APPLY(PICK_GREATEST, JOIN(FACTS_, type))

/* The integer types that are as wide as a given type. */
#define SIGNED_8 char
#define SIGNED_16 short
#define SIGNED_32 int
#define SIGNED_64 long
#define SIGNED(type) JOIN(SIGNED_, BITS(type))
#define UNSIGNED(type) JOIN(u, SIGNED(type))

/* N is the width as names spell it, which is nothing for a scalar. */
#define VECTOR(type) JOIN(type, N)
#define V VECTOR(T)
#define SIGNED_V VECTOR(SIGNED(T))
#define UNSIGNED_V VECTOR(UNSIGNED(T))
#define AS(type, x) __builtin_astype(x, type)

/* Converts each lane as a cast would. */
#define CAST(type, x) JOIN(CAST_, LANES)(VECTOR(type), x)
#define CAST_1(type, x) ((type)(x))
#define CAST_2(type, x) __builtin_convertvector(x, type)
#define CAST_3 CAST_2
#define CAST_4 CAST_2
#define CAST_8 CAST_2
#define CAST_16 CAST_2

#define BUILTIN __attribute__((overloadable, always_inline))
/* Too large to copy into every caller. */
#define LARGE_BUILTIN __attribute__((overloadable, noinline))
/* Declares a pure function of another module. */
#define PURE __attribute__((overloadable, const))

#define EACH_WRITABLE_SPACE(DEFINE) DEFINE(global) DEFINE(local) DEFINE(private)
#define EACH_READABLE_SPACE(DEFINE) EACH_WRITABLE_SPACE(DEFINE) DEFINE(constant)

#define LANES 1
#define N
#include FAMILY
#undef N
#define N LANES

#undef LANES
#define LANES 2
#include FAMILY

#undef LANES
#define LANES 3
#include FAMILY

#undef LANES
#define LANES 4
#include FAMILY

#undef LANES
#define LANES 8
#include FAMILY

#undef LANES
#define LANES 16
#include FAMILY
