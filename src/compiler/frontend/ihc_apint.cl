/* Stands in for the vendor's ihc_apint.h: intN_t and uintN_t of up to 64 bits. */
#ifndef __sc_apint
#define __sc_apint(n) typedef _BitInt(n) int##n##_t; typedef unsigned _BitInt(n) uint##n##_t;
#define __sc_apints(tens) \
    __sc_apint(tens##0) __sc_apint(tens##1) __sc_apint(tens##2) __sc_apint(tens##3) \
    __sc_apint(tens##4) __sc_apint(tens##5) __sc_apint(tens##6) __sc_apint(tens##7) \
    __sc_apint(tens##8) __sc_apint(tens##9)

typedef unsigned _BitInt(1) uint1_t;
__sc_apint(2) __sc_apint(3) __sc_apint(4) __sc_apint(5)
__sc_apint(6) __sc_apint(7) __sc_apint(8) __sc_apint(9)
__sc_apints(1) __sc_apints(2) __sc_apints(3) __sc_apints(4) __sc_apints(5)
__sc_apint(60) __sc_apint(61) __sc_apint(62) __sc_apint(63) __sc_apint(64)
#endif
