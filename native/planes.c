/* The observation kernels: the bodies of the functions in ninja_env/engine/runtime/kernels.py.
 *
 * They hold no rule of any game. Each loop is plain C that the compiler turns into vector
 * instructions. On x86 it also has a version for AVX2, which the processor picks at run time.
 */

#if defined(__GNUC__)
#define KERNEL static inline __attribute__((always_inline))
#else
#define KERNEL static __forceinline
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>
#include <cpuid.h>
#define AVX2 __attribute__((target("avx2")))

/* With Zig's runtime, `__builtin_cpu_supports` denies it on every processor. */
static int has_avx2(void) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE)) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    int system_saves_its_registers = (a & 6) == 6;
    return system_saves_its_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
}

#define TWO_VERSIONS(name, parameters, arguments)                                          \
    AVX2 static void name##_avx2 parameters { name arguments; }                            \
    static void name##_best parameters {                                                   \
        if (USE_AVX2) name##_avx2 arguments; else name arguments;                          \
    }
#else
#define has_avx2() 0
#define TWO_VERSIONS(name, parameters, arguments) \
    static void name##_best parameters { name arguments; }
#endif

static int avx2_in_use = -1; /* until the processor has been asked */
#define USE_AVX2 (avx2_in_use < 0 ? (avx2_in_use = has_avx2()) : avx2_in_use)

#define BLOCK 32       /* the cells that one pass of a vector loop handles */
#define STAGED 2048    /* the cells of a window that are gathered before they are split */
#define WIDEST 2048    /* the widest window: MAX_SIDE */
#define ICON_BYTES 24  /* one row of an icon: 8 pixels of red, green and blue */
#define ICON_ROWS 8

char CPyDef_kernels___allow_avx2(char allowed) {
    avx2_in_use = allowed && has_avx2();
    return (char)avx2_in_use;
}

/* Narrows four masks to the 32 bits that start at `shift`. */
KERNEL void narrow_four(uint32_t *__restrict to, const int64_t *__restrict from, int shift) {
#if defined(__clang__) || __GNUC__ >= 9
    typedef uint64_t Wide __attribute__((vector_size(32)));
    typedef uint32_t Narrow __attribute__((vector_size(16)));
    Wide wide;
    memcpy(&wide, from, sizeof wide);
    Narrow narrow = __builtin_convertvector(wide >> shift, Narrow);
    memcpy(to, &narrow, sizeof narrow);
#else
    for (int at = 0; at < 4; at++) to[at] = (uint32_t)((uint64_t)from[at] >> shift);
#endif
}

/* Writes one byte of each staged cell to a layer. The last block may overlap the one before. */
KERNEL void split_layer(const uint32_t *__restrict staged, int64_t count, uint8_t *__restrict out,
                        int shift) {
    if (count < BLOCK) {
        for (int64_t at = 0; at < count; at++) out[at] = (uint8_t)(staged[at] >> shift);
        return;
    }
    for (int64_t block = 0; block < count; block += BLOCK) {
        int64_t first = block + BLOCK > count ? count - BLOCK : block;
        uint8_t bytes[BLOCK];
        for (int at = 0; at < BLOCK; at++) bytes[at] = (uint8_t)(staged[first + at] >> shift);
        memcpy(out + first, bytes, BLOCK);
    }
}

KERNEL void narrow_rows(uint32_t *__restrict to, int64_t width, const int64_t *__restrict from,
                        int64_t stride, int64_t rows, int64_t count, int shift) {
    /* Going down the columns keeps the inner loop free of tests. */
    if (count < 4) {
        for (int64_t x = 0; x < count; x++) {
            for (int64_t y = 0; y < rows; y++) {
                to[y * width + x] = (uint32_t)((uint64_t)from[y * stride + x] >> shift);
            }
        }
        return;
    }
    for (int64_t block = 0; block < count; block += 4) {
        int64_t x = block + 4 > count ? count - 4 : block;
        for (int64_t y = 0; y < rows; y++) {
            narrow_four(to + y * width + x, from + y * stride + x, shift);
        }
    }
}

KERNEL void gather(const int64_t *masks, int64_t stride, int64_t outside, int64_t rows,
                   int64_t left, int64_t top, int64_t width, int64_t height, uint8_t *out,
                   int64_t layers) {
    uint32_t staged[STAGED + BLOCK];
    int64_t first = left > 0 ? left : 0;
    int64_t count = (left + width < stride - 1 ? left + width : stride - 1) - first;
    int64_t rows_at_once = width * height <= STAGED ? height : STAGED / width;
    for (int64_t done = 0; done < height; done += rows_at_once) {
        int64_t batch = height - done < rows_at_once ? height - done : rows_at_once;
        int64_t from = top + done, to = from + batch;
        int64_t start = from > 0 ? from : 0, end = to < rows ? to : rows;
        for (int64_t layer = 0; layer < layers; layer++) {
            if (layer % 4 == 0) {
                int shift = (int)layer * 8;
                if (count < width || start > from || end < to) {
                    uint32_t beyond = (uint32_t)((uint64_t)outside >> shift);
                    for (int64_t block = 0; block < batch * width; block += BLOCK) {
                        for (int at = 0; at < BLOCK; at++) staged[block + at] = beyond;
                    }
                }
                if (start < end && count > 0) {
                    narrow_rows(staged + (start - from) * width + first - left, width,
                                masks + (start + 1) * stride + first, stride, end - start, count,
                                shift);
                }
            }
            split_layer(staged, batch * width, out + (layer * height + done) * width,
                        (int)(layer % 4) * 8);
        }
    }
}

#ifdef AVX2
/* Up to four layers of a strip of eight columns, from the low or the high half of each mask.
 * Nothing branches on where the map ends, since no processor could predict that. */
AVX2 KERNEL void gather_strip(const int64_t *masks, int64_t stride, int64_t outside, int64_t rows,
                              int64_t left, int64_t top, int64_t width, int64_t height,
                              uint8_t *out, int layers, int high) {
    const __m256i by_layer = _mm256_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15,
                                              0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m256i joined = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i columns = _mm256_set1_epi32((int)left);
    columns = _mm256_add_epi32(columns, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256i inside = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)stride - 1), columns);
    inside = _mm256_andnot_si256(_mm256_srai_epi32(columns, 31), inside);
    __m256i west = _mm256_cvtepi32_epi64(_mm256_castsi256_si128(inside));
    __m256i east = _mm256_cvtepi32_epi64(_mm256_extracti128_si256(inside, 1));
    __m256i beyond = _mm256_set1_epi32((int)(outside >> 32 * high));
    beyond = _mm256_andnot_si256(inside, beyond);
    __m256i no_row[2] = {_mm256_set1_epi64x(outside), _mm256_set1_epi64x(outside)};
    uintptr_t row = (uintptr_t)masks + ((top + 1) * stride + left) * sizeof *masks;
    int64_t area = width * height;
    for (int64_t y = top; y < top + height; y++, row += stride * sizeof *masks, out += width) {
        const long long *from = (const void *)((uint64_t)y < (uint64_t)rows ? row : (uintptr_t)no_row);
        __m256 first = _mm256_castsi256_ps(_mm256_maskload_epi64(from, west));
        __m256 second = _mm256_castsi256_ps(_mm256_maskload_epi64(from + 4, east));
        __m256i cells = _mm256_castps_si256(high ? _mm256_shuffle_ps(first, second, 0xDD)
                                                 : _mm256_shuffle_ps(first, second, 0x88));
        cells = _mm256_or_si256(_mm256_permute4x64_epi64(cells, 0xD8), beyond);
        __v4di bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(cells, by_layer), joined);
        for (int layer = 0; layer < layers; layer++) {
            int64_t eight = bytes[layer];
            memcpy(out + layer * area, &eight, sizeof eight);
        }
    }
}

/* A window's odd column is not worth a strip. */
KERNEL void gather_column(const int64_t *masks, int64_t stride, int64_t outside, int64_t rows,
                          int64_t x, int64_t top, int64_t width, int64_t height, uint8_t *out,
                          int layers, int high) {
    uint64_t rows_inside = (uint64_t)x < (uint64_t)stride - 1 ? rows : 0;
    uintptr_t cell = (uintptr_t)masks + ((top + 1) * stride + x) * sizeof *masks;
    for (int64_t y = top; y < top + height; y++, cell += stride * sizeof *masks, out += width) {
        uint64_t mask = *(const uint64_t *)((uint64_t)y < rows_inside ? cell : (uintptr_t)&outside);
        for (int layer = 0; layer < layers; layer++) {
            out[layer * width * height] = (uint8_t)(mask >> 8 * (4 * high + layer));
        }
    }
}

/* The last strip may overlap the one before. A constant count of layers unrolls their loop. */
AVX2 static void gather_avx2(const int64_t *masks, int64_t stride, int64_t outside, int64_t rows,
                             int64_t left, int64_t top, int64_t width, int64_t height, uint8_t *out,
                             int64_t layers) {
#define HALF(part, x, count, high)                                   \
    part(masks, stride, outside, rows, left + (x), top, width, height, \
         out + 4 * high * width * height + (x), count, high)
#define EACH_LAYER(part, x)                       \
    if (layers == 1) HALF(part, x, 1, 0);         \
    else if (layers == 2) HALF(part, x, 2, 0);    \
    else if (layers == 3) HALF(part, x, 3, 0);    \
    else HALF(part, x, 4, 0);                     \
    if (layers > 4) HALF(part, x, (int)layers - 4, 1);
    for (int64_t strip = 0; strip < width - 1; strip += 8) {
        EACH_LAYER(gather_strip, strip + 8 > width ? width - 8 : strip)
    }
    if (width % 8 == 1) {
        EACH_LAYER(gather_column, width - 1)
    }
}
#else
#define gather_avx2 gather
#endif

char CPyDef_kernels___copy_window(VecI64 masks, int64_t stride, int64_t rows, int64_t outside,
                                  int64_t left, int64_t top, int64_t width, int64_t height,
                                  VecU8 out, int64_t at, int64_t layers) {
    if (width < 1 || width > WIDEST || height < 1 || stride < 1 || layers < 1 || layers > 8
        || at < 0 || masks.len < (rows + 1) * stride || out.len - at < layers * width * height) {
        PyErr_SetString(PyExc_ValueError, "The window does not fit its buffers.");
        return 2;
    }
    uint8_t *to = out.items + at;
    if (USE_AVX2 && width >= 8 && left == (int16_t)left) {
        gather_avx2(masks.items, stride, outside, rows, left, top, width, height, to, layers);
    } else {
        gather(masks.items, stride, outside, rows, left, top, width, height, to, layers);
    }
    return 1;
}

/* Eight cells to a word, so that one shift and one mask serve them all. */
#if defined(__GNUC__)
typedef uint64_t Words __attribute__((vector_size(BLOCK)));
#else
typedef uint64_t Words;
#endif

KERNEL void expand_layer(const uint8_t *__restrict layer, uint8_t *__restrict out, int bits,
                         int64_t area) {
    const int64_t size = sizeof(Words);
    if (area < size) {
        for (int bit = 0; bit < bits; bit++) {
            for (int64_t at = 0; at < area; at++) out[bit * area + at] = layer[at] >> bit & 1;
        }
        return;
    }
    for (int64_t block = 0; block < area; block += size) {
        int64_t first = block + size > area ? area - size : block;
        Words words;
        memcpy(&words, layer + first, size);
        for (int bit = 0; bit < bits; bit++) {
            Words plane = words >> bit & 0x0101010101010101u;
            memcpy(out + bit * area + first, &plane, size);
        }
    }
}

KERNEL void expand(const uint8_t *__restrict layers, uint8_t *__restrict out, int64_t windows,
                   int64_t planes, int64_t area) {
    for (int64_t window = 0; window < windows; window++) {
        for (int64_t whole = 0; whole < planes / 8; whole++, layers += area, out += 8 * area) {
            expand_layer(layers, out, 8, area);
        }
        if (planes % 8) {
            expand_layer(layers, out, (int)(planes % 8), area);
            layers += area;
            out += planes % 8 * area;
        }
    }
}
TWO_VERSIONS(expand,
             (const uint8_t *layers, uint8_t *out, int64_t windows, int64_t planes, int64_t area),
             (layers, out, windows, planes, area))

static int get_buffers(PyObject **objects, Py_buffer *views, int count) {
    for (int index = 0; index < count; index++) {
        int flags = index == count - 1 ? PyBUF_WRITABLE : PyBUF_SIMPLE;
        if (PyObject_GetBuffer(objects[index], &views[index], flags) < 0) {
            while (index--) PyBuffer_Release(&views[index]);
            return -1;
        }
    }
    return 0;
}

static void release_buffers(Py_buffer *views, int count, int fits) {
    while (count--) PyBuffer_Release(&views[count]);
    if (!fits) PyErr_SetString(PyExc_ValueError, "The arrays do not fit each other.");
}

char CPyDef_kernels___expand_planes(PyObject *layers, PyObject *out, int64_t planes, int64_t area) {
    PyObject *objects[] = {layers, out};
    Py_buffer views[2];
    if (get_buffers(objects, views, 2) < 0) return 2;
    int64_t windows = planes > 0 && area > 0 ? views[1].len / (planes * area) : -1;
    int fits = windows >= 0 && views[0].len == windows * ((planes + 7) / 8) * area;
    if (fits) expand_best(views[0].buf, views[1].buf, windows, planes, area);
    release_buffers(views, 2, fits);
    return fits ? 1 : 2;
}

#define REMEMBERED 256

/* The place of a mask among the sorted `keys`, or -1. */
static int64_t find_key(const int64_t *keys, int64_t count, int64_t mask) {
    int64_t low = 0, high = count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (keys[middle] < mask) low = middle + 1; else high = middle;
    }
    return low < count && keys[low] == mask ? low : -1;
}

char CPyDef_kernels___paint_cells(PyObject *masks, PyObject *keys, PyObject *icons, PyObject *out,
                                  int64_t width) {
    PyObject *objects[] = {masks, keys, icons, out};
    Py_buffer views[4];
    if (get_buffers(objects, views, 4) < 0) return 2;
    const int64_t *cells = views[0].buf, *sorted = views[1].buf;
    int64_t count = views[0].len / 8, known = views[1].len / 8, icon = ICON_ROWS * ICON_BYTES;
    int fits = width > 0 && count % width == 0 && views[2].len == known * icon
               && views[3].len == count * icon;
    int64_t recent[REMEMBERED], line = width * ICON_BYTES;
    char complete = known > 0;
    memset(recent, 0, sizeof recent);
    for (int64_t row = 0; fits && complete && row < count / width; row++) {
        uint8_t *corner = (uint8_t *)views[3].buf + row * ICON_ROWS * line;
        for (int64_t x = 0; x < width; x++, corner += ICON_BYTES) {
            int64_t mask = *cells++;
            int64_t *place = &recent[(uint64_t)mask * 0x9E3779B97F4A7C15u >> 56];
            if (sorted[*place] != mask && (*place = find_key(sorted, known, mask)) < 0) {
                complete = 0;
                break;
            }
            const uint8_t *pixels = (const uint8_t *)views[2].buf + *place * icon;
            for (int y = 0; y < ICON_ROWS; y++) {
                memcpy(corner + y * line, pixels + y * ICON_BYTES, ICON_BYTES);
            }
        }
    }
    release_buffers(views, 4, fits);
    return fits ? complete : 2;
}
