/* Cruller's entry points that the Khronos headers lack.
 *
 * The ICD loader does not export them. Ask the platform for each:
 *
 *     clCreateProgramWithLLVMIntel_fn create = (clCreateProgramWithLLVMIntel_fn)
 *         clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithLLVMIntel");
 */
#ifndef CRULLER_H
#define CRULLER_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a program from a file of LLVM bitcode or text for the spir64 triple. Build it with clBuildProgram.
 *
 * CL_INVALID_CONTEXT  context is not a context.
 * CL_INVALID_DEVICE   A device is not in the context.
 * CL_INVALID_VALUE    num_devices is 0, devices or file_name is NULL, or file_name is no regular file that can be read.
 * CL_INVALID_BINARY   The file is not LLVM IR that Cruller can use.
 */
typedef cl_program CL_API_CALL clCreateProgramWithLLVMIntel_t(cl_context context, cl_uint num_devices,
                                                              const cl_device_id *devices, const char *file_name,
                                                              cl_int *errcode_ret);
typedef clCreateProgramWithLLVMIntel_t *clCreateProgramWithLLVMIntel_fn;

#ifdef __cplusplus
}
#endif

#endif
