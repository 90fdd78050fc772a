/* The observation kernels: the bodies of the functions in ninja_env/engine/runtime/kernels.py.
 *
 * They hold no rule of any game. Each loop is plain C that the compiler turns into vector
 * instructions. On x86 it is compiled twice, and the processor picks its version at run time.
 */

#if defined(__GNUC__)
#define KERNEL static inline __attribute__((always_inline))
#else
#define KERNEL static __forceinline
#endif

#if defined(__GNUC__) && defined(__x86_64__)
static int avx2_allowed = 1;
#define USE_AVX2 (avx2_allowed && __builtin_cpu_supports("avx2"))
#define TWO_VERSIONS(name, parameters, arguments)                                          \
    __attribute__((target("avx2"))) static void name##_avx2 parameters { name arguments; } \
    static void name##_best parameters {                                                   \
        if (USE_AVX2) name##_avx2 arguments; else name arguments;                          \
    }
#else
static int avx2_allowed = 0;
#define USE_AVX2 0
#define TWO_VERSIONS(name, parameters, arguments) \
    static void name##_best parameters { name arguments; }
#endif

#define BLOCK 32       /* the cells that one pass of a vector loop handles */
#define STAGED 512     /* the cells of a window that are gathered before they are split */
#define WIDEST 512     /* the widest window: MAX_SIDE */
#define ICON_BYTES 24  /* one row of an icon: 8 pixels of red, green and blue */
#define ICON_ROWS 8

char CPyDef_kernels___allow_avx2(char allowed) {
    avx2_allowed = allowed;
    return USE_AVX2 != 0;
}

/* Runs `body` for `at` from 0 to `count` in whole blocks, the last of which may overlap. */
#define IN_BLOCKS(count, size, body)                                        \
    if ((count) < (size)) {                                                 \
        for (int64_t at = 0; at < (count); at++) { body; }                  \
    } else {                                                                \
        for (int64_t block = 0; block < (count); block += (size)) {         \
            int64_t first = block + (size) > (count) ? (count) - (size) : block; \
            for (int64_t at = first; at < first + (size); at++) { body; }   \
        }                                                                   \
    }

KERNEL void split_masks(const int64_t *restrict masks, int64_t count, uint8_t *restrict out,
                        int64_t layers, int64_t area) {
    int64_t layer = 0;
    for (; layer + 1 < layers; layer += 2) {
        uint8_t *restrict lower = out + layer * area, *restrict upper = lower + area;
        int shift = (int)layer * 8;
        IN_BLOCKS(count, BLOCK, {
            uint16_t pair = (uint16_t)((uint64_t)masks[at] >> shift);
            lower[at] = (uint8_t)pair;
            upper[at] = (uint8_t)(pair >> 8);
        })
    }
    if (layer < layers) {
        uint8_t *restrict last = out + layer * area;
        IN_BLOCKS(count, BLOCK, last[at] = (uint8_t)((uint64_t)masks[at] >> layer * 8))
    }
}

KERNEL void copy_cells(int64_t *restrict to, const int64_t *restrict from, int64_t count) {
    if (count < 4) {
        if (count > 0) to[0] = from[0];
        if (count > 1) to[1] = from[1];
        if (count > 2) to[2] = from[2];
        return;
    }
    for (int64_t at = 0; at + 4 < count; at += 4) memcpy(to + at, from + at, 4 * sizeof *to);
    memcpy(to + count - 4, from + count - 4, 4 * sizeof *to);
}

KERNEL void gather(const int64_t *masks, int64_t stride, int64_t outside, int64_t rows,
                   int64_t left, int64_t top, int64_t width, int64_t height, uint8_t *out,
                   int64_t layers) {
    int64_t staged[STAGED + 8];
    int64_t first = left > 0 ? left : 0;
    int64_t count = (left + width < stride - 1 ? left + width : stride - 1) - first;
    int64_t rows_at_once = width * height <= STAGED ? height : STAGED / width;
    for (int64_t done = 0; done < height; done += rows_at_once) {
        int64_t batch = height - done < rows_at_once ? height - done : rows_at_once;
        int64_t from = top + done, to = from + batch;
        int64_t start = from > 0 ? from : 0, end = to < rows ? to : rows;
        if (count < width || start > from || end < to) {
            for (int64_t at = 0; at < batch * width; at += 8) {
                for (int64_t cell = at; cell < at + 8; cell++) staged[cell] = outside;
            }
        }
        int64_t *row = staged + (start - from) * width + first - left;
        for (int64_t y = start; y < end; y++, row += width) {
            copy_cells(row, masks + (y + 1) * stride + first, count);
        }
        split_masks(staged, batch * width, out + done * width, layers, width * height);
    }
}
TWO_VERSIONS(gather,
             (const int64_t *masks, int64_t stride, int64_t outside, int64_t rows, int64_t left,
              int64_t top, int64_t width, int64_t height, uint8_t *out, int64_t layers),
             (masks, stride, outside, rows, left, top, width, height, out, layers))

char CPyDef_kernels___copy_window(VecI64 masks, int64_t stride, int64_t rows, int64_t outside,
                                  int64_t left, int64_t top, int64_t width, int64_t height,
                                  VecU8 out, int64_t at, int64_t layers) {
    if (width < 1 || width > WIDEST || height < 1 || stride < 1 || layers > 8 || at < 0
        || masks.len < (rows + 1) * stride || out.len - at < layers * width * height) {
        PyErr_SetString(PyExc_ValueError, "The window does not fit its buffers.");
        return 2;
    }
    gather_best(masks.items, stride, outside, rows, left, top, width, height, out.items + at, layers);
    return 1;
}

KERNEL void expand(const uint8_t *restrict layers, uint8_t *restrict out, int64_t windows,
                   int64_t planes, int64_t area) {
    for (int64_t window = 0; window < windows; window++) {
        int64_t plane = 0;
        for (; plane + 8 <= planes; plane += 8, layers += area, out += 8 * area) {
            if (area < BLOCK) {
                for (int bit = 0; bit < 8; bit++) {
                    for (int64_t at = 0; at < area; at++) out[bit * area + at] = layers[at] >> bit & 1;
                }
                continue;
            }
            for (int64_t block = 0; block < area; block += BLOCK) {
                int64_t first = block + BLOCK > area ? area - BLOCK : block;
                /* Eight cells to a word, so that one shift and one mask serve them all. */
                uint64_t words[BLOCK / 8], bits[BLOCK / 8];
                memcpy(words, layers + first, BLOCK);
                for (int bit = 0; bit < 8; bit++) {
                    for (int word = 0; word < BLOCK / 8; word++) {
                        bits[word] = words[word] >> bit & 0x0101010101010101u;
                    }
                    memcpy(out + bit * area + first, bits, BLOCK);
                }
            }
        }
        if (plane < planes) {
            for (int bit = 0; plane < planes; plane++, bit++, out += area) {
                uint8_t wanted = (uint8_t)(1 << bit);
                IN_BLOCKS(area, BLOCK, out[at] = (layers[at] & wanted) != 0)
            }
            layers += area;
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
