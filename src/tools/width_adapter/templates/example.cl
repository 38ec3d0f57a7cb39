/* Sends samples over a link, and takes them back. Run it with
 *     stallcast sim @@NAME@_example.args
 * For a board, name its I/O channels in io(). */
#pragma OPENCL EXTENSION cl_intel_channels : enable
#include "@NAME@.h"

channel @NAME@_word uplink __attribute__((depth(16), io("uplink")));
channel @NAME@_word downlink __attribute__((depth(16), io("downlink")));

kernel void send(global const @NAME@_sample *restrict samples, int count)
{
    @NAME@_packer packer = @NAME@_packer_for(count);
    int next = 0;
    while (@NAME@_pack_is_busy(&packer)) {
        @NAME@_sample sample;
        @NAME@_word word;
        if (@NAME@_pack_wants(&packer))
            sample = samples[next++];
        if (@NAME@_pack(&packer, sample, &word))
            write_channel_intel(uplink, word);
    }
}

kernel void receive(global @NAME@_sample *restrict samples, int count)
{
    @NAME@_unpacker unpacker = @NAME@_unpacker_for(count);
    int next = 0;
    while (@NAME@_unpack_is_busy(&unpacker)) {
        @NAME@_word word;
        @NAME@_sample sample;
        if (@NAME@_unpack_wants(&unpacker))
            word = read_channel_intel(downlink);
        if (@NAME@_unpack(&unpacker, word, &sample))
            samples[next++] = sample;
    }
}
