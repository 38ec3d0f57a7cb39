kernel void run(global const uchar *restrict code, global int *restrict trace, int count)
{
    uint value = 1;
    for (int at = 0; at < count; at++) {
        switch (code[at]) {
        case 1:
            value *= 3;
        case 2:
            value += at;
            break;
        case 3:
        case 4:
            continue;
        case 7:
            for (uint i = value & 3; i > 0; i--)
                value = rotate(value, i);
            break;
        case 11:
            at++;
            break;
        case 16:
            if (at > count - 20)
                return;
        default:
            value ^= value >> code[at] % 5 << 1;
        }
        trace[at] = value;
    }
}
