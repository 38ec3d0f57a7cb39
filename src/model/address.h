/* Addresses in simulated global memory, in bytes. 0 is never a buffer's.
 *
 * The bits from ADDRESS_MEMORY_SHIFT up are an index in Board.memories. In an interleaved memory
 * the rest is a plain offset, striped over the banks. Otherwise the bits from ADDRESS_BANK_SHIFT up
 * name the bank, from 0, and the rest is the offset in that bank. A buffer that spans several banks
 * has the bit ADDRESS_LINEAR_SHIFT instead, and an offset into the concatenation of all banks. */
#pragma once

constexpr int ADDRESS_BANK_SHIFT = 40;
constexpr int ADDRESS_LINEAR_SHIFT = 45;
constexpr int ADDRESS_MEMORY_SHIFT = 46;
/* Added to each offset, so that no address is 0 even for an access merged around its start. */
constexpr int ADDRESS_BASE_BYTES = 1 << 20;
constexpr int BUFFER_ALIGNMENT_BYTES = 1024; /* As in Intel's runtime. */
