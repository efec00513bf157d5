# A function that is declared with LJ3DKIT_VECTOR_CLONES is also compiled for AVX2, and the loader picks one version.
cdef extern from *:
    """
    #include <stdint.h>
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    #define LJ3DKIT_VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
    #else
    #define LJ3DKIT_VECTOR_CLONES
    #endif
    """
    const float ONE "1.0f"  # Cython takes a plain 1 for a double, and converts all around it
