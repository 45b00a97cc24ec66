// Splits one job over every OpenCL device: it counts the Collatz steps of the numbers from 1 up.
//
//     cc examples/split.c -o split -lOpenCL -pthread && cruller exec -- ./split [PARTS]
//
// Each device has a host thread, which takes the next part when it is free, so a faster device does more. A device that
// fails gives its part back. docs/cluster.md runs this on several machines.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { PART_SIZE = 1 << 18, MOST_PARTS = 4096, MOST_PLATFORMS = 16, MOST_DEVICES = 256 };

static const char *source =
    "kernel void steps(global ushort *out, ulong first) {\n"
    "    ushort count = 0;\n"
    "    for (ulong n = first + get_global_id(0); n != 1; n = n % 2 ? 3 * n + 1 : n / 2)\n"
    "        count++;\n"
    "    out[get_global_id(0)] = count;\n"
    "}\n";

static size_t parts = 32;
static atomic_bool is_taken[MOST_PARTS];
// Those of the number n are at n - 1.
static cl_ushort *steps;

struct worker {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem out;
    pthread_t thread;
    size_t parts;
    cl_int status;
};

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(EXIT_FAILURE);
    }
}

// A call whose object could not be made fails too, so the last one tells of all.
static struct worker prepare(cl_device_id device) {
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    struct worker worker = {
        .queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL),
        .kernel = clCreateKernel(program, "steps", NULL),
        .out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, PART_SIZE * sizeof *steps, NULL, NULL),
    };
    worker.status = clSetKernelArg(worker.kernel, 0, sizeof worker.out, &worker.out);
    return worker;
}

static cl_int run_part(struct worker *worker, size_t part) {
    size_t size = PART_SIZE;
    cl_ulong first = 1 + part * size;
    cl_event read;
    cl_int status = clSetKernelArg(worker->kernel, 1, sizeof first, &first);
    if (!status)
        status = clEnqueueNDRangeKernel(worker->queue, worker->kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
    if (!status)
        status = clEnqueueReadBuffer(worker->queue, worker->out, CL_TRUE, 0, size * sizeof *steps, steps + part * size,
                                     0, NULL, &read);
    if (!status) {
        // A read from a server that has gone may return CL_SUCCESS. Only its event tells.
        clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        clReleaseEvent(read);
    }
    return status;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    for (size_t part = 0; part < parts && !worker->status; part++) {
        if (atomic_exchange(&is_taken[part], 1))
            continue;
        worker->status = run_part(worker, part);
        if (worker->status)
            is_taken[part] = 0;
        else
            worker->parts++;
    }
    return NULL;
}

static cl_uint find_devices(cl_device_id *devices) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0, count = 0, found;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++)
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES - count, devices + count, &found))
            count = count + found < MOST_DEVICES ? count + found : MOST_DEVICES;
    return count;
}

// Follows a number until it falls below itself, where the steps have been checked already.
static int is_right(cl_ulong number) {
    cl_ulong n = number, count = 0;
    for (; n >= number && n != 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps[number - 1] == count + (n == 1 ? 0 : steps[n - 1]);
}

int main(int argc, char **argv) {
    parts = argc > 1 ? strtoul(argv[1], NULL, 10) : parts;
    require(parts >= 1 && parts <= MOST_PARTS, "PARTS must be from 1 to 4096");
    size_t total = parts * PART_SIZE, longest = 1, done = 0;
    require((steps = calloc(total, sizeof *steps)) != NULL, "there is no memory for the results");

    cl_device_id devices[MOST_DEVICES];
    struct worker workers[MOST_DEVICES];
    cl_uint count = find_devices(devices), working = count;
    for (cl_uint i = 0; i < count; i++)
        workers[i] = prepare(devices[i]);
    // Parts that are given back wait for the next round.
    while (done < parts && working > 0) {
        for (cl_uint i = 0; i < count; i++)
            require(!pthread_create(&workers[i].thread, NULL, work, &workers[i]), "a thread could not start");
        done = working = 0;
        for (cl_uint i = 0; i < count; i++) {
            pthread_join(workers[i].thread, NULL);
            done += workers[i].parts;
            working += !workers[i].status;
        }
    }
    for (cl_uint i = 0; i < count; i++) {
        char name[256] = "";
        clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        printf("device %u did %zu of %zu parts: %s\n", i, workers[i].parts, parts, name);
        if (workers[i].status)
            printf("device %u failed with status %d\n", i, workers[i].status);
    }
    require(done == parts, "there is no working device");

    for (size_t number = 1; number <= total; number++) {
        require(is_right(number), "a result is wrong");
        longest = steps[number - 1] > steps[longest - 1] ? number : longest;
    }
    printf("all %zu results are right; %zu takes the most steps, %u\n", total, longest, steps[longest - 1]);
    return 0;
}
