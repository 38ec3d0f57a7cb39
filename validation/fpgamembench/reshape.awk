# Turns a table of FPGAMemBench, with a column RxWy_gb_s for each kernel, into a row for each
# bandwidth. The buffers keep their sizes, but only their start is walked. The time is that of the
# floats walked, an overlapped one counting each time as it does in the bandwidth.

function blocks(extent) {
    return int((extent + stride - 1) / stride)
}

function touched(extent,    b, first, end, sum) {
    for (b = 0; b < blocks(extent); b++) {
        first = b * stride - halo
        end = first + block
        sum += (end < extent ? end : extent) - (first > 0 ? first : 0)
    }
    return sum
}

function cell(name) {
    return $(column[name])
}

BEGIN {
    FS = OFS = ","
    CONVFMT = OFMT = "%.12g"
    print "sheet_row,READS,WRITES,VEC,NDR,interleaved,pad,halo,BLOCK_X,DIMS,width,height,depth," \
        "steps,floats,items,group,bank_ac,bank_bd,whole_mhz,fmax_mhz,time_ms"
}

{ sub(/\r$/, "") }

NR == 1 {
    for (i = 1; i <= NF; i++)
        column[header[i] = $i] = i
    next
}

{
    block = cell("BLOCK_X")
    halo = cell("halo")
    stride = block - 2 * halo
    dims = ("dim_z" in column) ? 3 : ("dim_y" in column) ? 2 : 1
    if (dims == 1) {
        width = 2 ^ 21
        height = depth = 1
        floats = cell("array_mib") * 2 ^ 18
        lines = blocks(width)
        walked = touched(width)
    } else if (dims == 2) {
        width = cell("dim_x")
        height = 128
        depth = 1
        floats = width * (cell("dim_y") + 1)
        lines = blocks(width) * height
        walked = touched(width) * height
    } else {
        width = cell("dim_x")
        height = cell("dim_y")
        depth = 2
        floats = width * (height * (cell("dim_z") + 1) + 1)
        lines = blocks(width) * blocks(height) * block * depth
        walked = touched(width) * touched(height) * depth
    }
    group = block / cell("VEC")
    launch = cell("NDR") == 1 ? (lines * group) OFS group : OFS
    banks = cell("interleaved") == 1 ? OFS : "1,2"
    for (i = 1; i <= NF; i++) {
        if (header[i] !~ /^R[1-3]W[0-2]_gb_s$/)
            continue
        reads = substr(header[i], 2, 1)
        writes = substr(header[i], 4, 1)
        print cell("sheet_row"), reads, writes, cell("VEC"), cell("NDR"), cell("interleaved"),
            cell("pad"), halo, block, dims, width, height, depth, lines * group,
            floats + cell("pad"), launch, banks, int(cell("clock_mhz")), cell("clock_mhz"),
            (reads + writes) * walked * 4 / $i / 1e6
    }
}
