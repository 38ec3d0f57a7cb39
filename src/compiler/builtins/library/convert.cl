/* The conversions from T, to each type D in turn. */
#define D char
#include "convert_to_integer.cl"
#define D uchar
#include "convert_to_integer.cl"
#define D short
#include "convert_to_integer.cl"
#define D ushort
#include "convert_to_integer.cl"
#define D int
#include "convert_to_integer.cl"
#define D uint
#include "convert_to_integer.cl"
#define D long
#include "convert_to_integer.cl"
#define D ulong
#include "convert_to_integer.cl"
#define D half
#include "convert_to_float.cl"
#define D float
#include "convert_to_float.cl"
#define D double
#include "convert_to_float.cl"
