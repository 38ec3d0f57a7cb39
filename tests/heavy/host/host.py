"""A PyOpenCL host with a thread for each end of a channel. Its argument is the kernels' source."""

import sys
import threading
from pathlib import Path

import numpy
import pyopencl
import pyopencl.array

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices())
program = pyopencl.Program(context, Path(sys.argv[1]).read_text()).build(cache_dir=False)
queues = [pyopencl.CommandQueue(context) for _ in range(2)]
sums = pyopencl.array.zeros(queues[0], 1000, numpy.int32)
count = numpy.int32(sums.size)
threads = [
    threading.Thread(target=lambda: program.consume(queues[0], (1,), None, sums.data, count).wait()),
    threading.Thread(target=lambda: program.produce(queues[1], (1,), None, count).wait()),
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print((sums * 2).get()[-1] // 2)  # PyOpenCL writes the kernel for this itself.
