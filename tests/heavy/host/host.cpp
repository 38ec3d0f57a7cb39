// A host that uses the C++ bindings. Its argument is the kernels' source.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <fstream>
#include <iostream>

int main(int, char **argv)
{
    std::ifstream file(argv[1]);
    cl::Context context(CL_DEVICE_TYPE_ACCELERATOR);
    cl::Program program(context, std::string(std::istreambuf_iterator<char>(file), {}), true);
    cl::CommandQueue first(context), second(context);
    std::vector<cl_int> sums(1000);
    cl::Buffer out(context, CL_MEM_WRITE_ONLY, sums.size() * sizeof(cl_int));
    cl::KernelFunctor<cl::Buffer, cl_int>(program, "consume")(cl::EnqueueArgs(first, 1), out, 1000);
    cl::KernelFunctor<cl_int>(program, "produce")(cl::EnqueueArgs(second, 1), 1000);
    cl::copy(first, out, sums.begin(), sums.end());
    std::cout << sums.back() << "\n";
}
