#include "emu/host.h"

#if defined __x86_64__ && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>

// The C library has asked the processor already, and GLIBC_TUNABLES can turn a level off.
enum host_level find_host_level(void)
{
    if (!(CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C) && CPU_FEATURE_ACTIVE(BMI1) &&
          CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(POPCNT)))
        return HOST_PORTABLE;
    // Some versions of CPU_FEATURE_ACTIVE() shift an int by 31 for AVX512VL. All processors with BW have it.
    return CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512CD) &&
                   CPU_FEATURE_ACTIVE(AVX512DQ)
               ? HOST_AVX512
               : HOST_AVX2;
}
#else
enum host_level find_host_level(void)
{
    return HOST_PORTABLE;
}
#endif
