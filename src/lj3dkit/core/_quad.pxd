cdef struct Quad:  # x, y, z and one more number: the compiler makes one vector operation of a loop over them
    float at[4]


cdef inline Quad scaled(Quad quad, float factor) noexcept nogil:
    cdef int k
    for k in range(4):
        quad.at[k] *= factor
    return quad


cdef inline Quad plus(Quad quad, Quad other) noexcept nogil:
    cdef int k
    for k in range(4):
        quad.at[k] += other.at[k]
    return quad


cdef inline Quad minus(Quad quad, Quad other) noexcept nogil:
    cdef int k
    for k in range(4):
        quad.at[k] -= other.at[k]
    return quad


cdef inline float dot(Quad a, Quad b) noexcept nogil:
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2]
