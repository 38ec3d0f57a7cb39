typedef struct {
    int scale;
    int taps[4];
    int bias;
} Filter;

typedef struct {
    short id;
    uchar flags[2];
    int value;
} Record;

Record filtered(Record record, Filter filter)
{
    filter.taps[record.id & 3] += filter.bias;
    record.value = record.value * filter.scale + filter.taps[record.value & 3];
    record.flags[record.id & 1] ^= 0x81;
    return record;
}

kernel void run(Filter filter, int4 offsets, global const Record *in, global Record *out)
{
    size_t i = get_global_id(0);
    Record record = filtered(in[i], filter);
    record.id += i & 1 ? offsets.y : offsets.w;
    out[get_global_size(0) - 1 - i] = record;
}
