/* Times 100 small launches and their wait, enqueued one by one and replayed from a command buffer. replay.py builds it.
 * It is in C because a call from Python takes longer than a launch. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LAUNCHES = 100, REPEATS = 64, ROUNDS = 40 };

/* Debian's headers have an earlier revision of the extension. */
static void *(*create)(cl_uint, const cl_command_queue *, const cl_properties *, cl_int *);
static cl_int (*record)(void *, cl_command_queue, const cl_properties *, cl_kernel, cl_uint, const size_t *,
                        const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void **);
static cl_int (*finalize)(void *);
static cl_int (*replay)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);

static const char *SOURCE =
    "kernel void add(global uint *p, uint n) { p[get_global_id(0)] += n; }"
    "kernel void loop(global uint *p, uint n) {"
    "    uint x = p[get_global_id(0)], sum = 0;"
    "    for (uint i = 0; i < n; i++) sum += (x >> i & 1) + (~x >> i & 1);"
    "    p[get_global_id(0)] = x + sum;"
    "}";

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", what, status);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Launch i adds 1 + i % values to every element, so with one value no argument changes between launches. */
static void measure(const char *row, const char *name, size_t items, cl_uint values) {
    cl_uint *host = calloc(items, sizeof *host), expected = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * sizeof *host, host, NULL);
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    void *commands = create(1, &queue, NULL, NULL);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "clSetKernelArg");
    for (cl_uint i = 0; i < LAUNCHES; i++) {
        cl_uint n = 1 + i % values;
        clSetKernelArg(kernel, 1, sizeof n, &n);
        check(record(commands, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, NULL), "recording");
        expected += 2 * REPEATS * ROUNDS * n;
    }
    check(finalize(commands), "finalizing");

    double enqueued = 1e9, replayed = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            for (cl_uint i = 0; i < LAUNCHES; i++) {
                cl_uint n = 1 + i % values;
                if (values > 1) clSetKernelArg(kernel, 1, sizeof n, &n);
                clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
            }
            clFinish(queue);
        }
        double middle = now();
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            replay(0, NULL, commands, 0, NULL, NULL);
            clFinish(queue);
        }
        double end = now();
        enqueued = middle - start < enqueued ? middle - start : enqueued;
        replayed = end - middle < replayed ? end - middle : replayed;
    }
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, items * sizeof *host, host, 0, NULL, NULL), "reading");
    for (size_t i = 0; i < items; i++) check(host[i] != expected, "the comparison");
    printf("%s %g %g\n", row, enqueued / REPEATS, replayed / REPEATS);
    free(host);
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    cl_device_type type = argc > 1 && !strcmp(argv[1], "gpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, type, 1, &device, NULL), "clGetDeviceIDs");
    create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR");
    record = clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    finalize = clGetExtensionFunctionAddressForPlatform(platform, "clFinalizeCommandBufferKHR");
    replay = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR");
    check(!(create && record && finalize && replay), "finding cl_khr_command_buffer");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
    measure("add_64_items", "add", 64, 1);
    measure("add_64_items_new_argument", "add", 64, 4);
    measure("add_1024_items", "add", 1024, 1);
    measure("loop_64_items", "loop", 64, 1);
    return 0;
}
