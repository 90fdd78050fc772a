/* The kernels of a learner's first layer, which is a sum over the few inputs that are set.
 *
 * A sparse matrix of ones is a list of `columns`, and the `starts` of each row in that list.
 * This file uses the macros and the buffer functions of planes.c.
 */

#define PART 64 /* the floats of a row that fit in eight vector registers */

/* Lists the table's entry for each nonzero byte, and returns how many there were. */
KERNEL int64_t list_bytes(const uint8_t *row, int64_t size, const int32_t *table, int32_t *out) {
    int64_t count = 0;
    for (int64_t at = 0; at < size; at++) {
        if (row[at]) out[count++] = table[at];
    }
    return count;
}

#ifdef AVX2
AVX2 static int64_t list_bytes_avx2(const uint8_t *row, int64_t size, const int32_t *table,
                                    int32_t *out) {
    int64_t count = 0, at = 0;
    for (; at + 64 <= size; at += 64) {
        uint64_t zeros = 0;
        for (int half = 0; half < 64; half += 32) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(row + at + half));
            bytes = _mm256_cmpeq_epi8(bytes, _mm256_setzero_si256());
            zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << half;
        }
        for (uint64_t set = ~zeros; set; set &= set - 1) {
            out[count++] = table[at + __builtin_ctzll(set)];
        }
    }
    return count + list_bytes(row + at, size - at, table + at, out + count);
}
#else
#define list_bytes_avx2 list_bytes
#endif

char CPyDef_kernels___list_nonzero(PyObject *rows, PyObject *tables, PyObject *choices,
                                   PyObject *out, int64_t size) {
    PyObject *objects[] = {rows, tables, choices, out};
    Py_buffer views[4];
    if (get_buffers(objects, views, 4) < 0) return 2;
    const int64_t *chosen = views[2].buf;
    int64_t count = views[2].len / 8;
    int fits = size > 0 && views[0].len == count * size && views[0].len <= INT32_MAX
               && views[3].len / 4 >= count + 1 + count * size;
    int32_t *starts = views[3].buf, *columns = starts + count + 1;
    if (fits) starts[0] = 0;
    for (int64_t row = 0; fits && row < count; row++) {
        if (!(fits = chosen[row] >= 0 && chosen[row] < views[1].len / 4 / size)) break;
        const uint8_t *bytes = (const uint8_t *)views[0].buf + row * size;
        const int32_t *table = (const int32_t *)views[1].buf + chosen[row] * size;
        int32_t *listed = columns + starts[row];
        starts[row + 1] = starts[row] + (int32_t)(
            USE_AVX2 ? list_bytes_avx2(bytes, size, table, listed)
                     : list_bytes(bytes, size, table, listed));
    }
    release_buffers(views, 4, fits);
    return fits ? 1 : 2;
}

/* Adds each dense row to the rows of `out` that its columns name. It stops at one that is not
 * there. Taking a part of every row at a time keeps that part of `out` in the cache. */
KERNEL void add_rows(const int32_t *columns, const int32_t *starts, int64_t rows,
                     const float *restrict dense, float *restrict out, int64_t width,
                     uint64_t out_rows, int *fits) {
    for (int64_t done = 0; done < width; done += PART) {
        for (int64_t row = 0; row < rows; row++) {
            const float *source = dense + row * width + done;
            for (int64_t entry = starts[row]; entry < starts[row + 1]; entry++) {
                if ((uint32_t)columns[entry] >= out_rows) {
                    *fits = 0;
                    return;
                }
                float *target = out + columns[entry] * width + done;
                if (width - done >= PART) {
                    for (int at = 0; at < PART; at++) target[at] += source[at];
                } else {
                    for (int at = 0; at < width - done; at++) target[at] += source[at];
                }
            }
        }
    }
}

TWO_VERSIONS(add_rows,
             (const int32_t *columns, const int32_t *starts, int64_t rows, const float *dense,
              float *out, int64_t width, uint64_t out_rows, int *fits),
             (columns, starts, rows, dense, out, width, out_rows, fits))

char CPyDef_kernels___add_by_column(PyObject *columns, PyObject *starts, PyObject *dense,
                                    PyObject *out, int64_t width) {
    PyObject *objects[] = {columns, starts, dense, out};
    Py_buffer views[4];
    if (get_buffers(objects, views, 4) < 0) return 2;
    const int32_t *first = views[1].buf;
    int64_t rows = views[1].len / 4 - 1;
    int fits = width > 0 && rows >= 0 && views[2].len == rows * width * 4 && first[0] == 0
               && first[rows] == views[0].len / 4;
    for (int64_t row = 0; fits && row < rows; row++) fits = first[row] <= first[row + 1];
    if (fits) {
        add_rows_best(views[0].buf, first, rows, views[2].buf, views[3].buf, width,
                      views[3].len / 4 / width, &fits);
    }
    release_buffers(views, 4, fits);
    return fits ? 1 : 2;
}
