/* OpenCL adapters between samples of @SAMPLE_BITS@ bits and link words of @LINK_BITS@ (scheme: @SCHEME@).
 * Written by `stallcast link`. Include this file, or paste it. @NAME@_example.cl uses it.
 *
 * Bit order: samples form one stream, lowest bit first, in which each takes @SLOT_BITS@ bits. Each word
 * holds the next @USED_BITS@ bits of the stream, from bit 0 of its first part. All other bits are 0.
 *
 *     @NAME@_packer packer = @NAME@_packer_for(count);     // -1 for an endless stream
 *     while (@NAME@_pack_is_busy(&packer)) {
 *         @NAME@_sample sample;
 *         @NAME@_word word;
 *         if (@NAME@_pack_wants(&packer))
 *             sample = ...;
 *         if (@NAME@_pack(&packer, sample, &word))
 *             write_channel_intel(uplink, word);
 *     }
 *
 * After the last sample the loop goes on until it has flushed the last word, filled up with zeros.
 * Unpacking is the same, from words to samples. It drops those zeros. Samples are unsigned. */
#ifndef @NAME@_H
#define @NAME@_H

@ADAPTERS@
#endif
