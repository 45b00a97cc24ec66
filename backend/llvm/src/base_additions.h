
// clang makes invalid code of its own definition.
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_pipes)
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __null_reserve_id()
reserve_id_t __null_reserve_id(void);
#endif
