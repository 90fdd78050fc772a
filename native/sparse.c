/* The kernels of a learner's first layer, which is a sum over the few inputs that are set.
 *
 * A sparse matrix of ones is a list of `columns`, and the `starts` of each row in that list.
 * This file uses the macros and the buffer functions of planes.c.
 */

#define MOST 8 /* the vectors of a row that are kept in registers */

#if defined(__GNUC__)
typedef float Vector __attribute__((vector_size(32), aligned(4), may_alias));
#define lowest_bit __builtin_ctzll
#else
typedef float Vector;
static int lowest_bit(uint64_t word) {
    int at = 0;
    while (!(word >> at & 1)) at++;
    return at;
}
#endif

KERNEL void set_bit(uint64_t *words, int64_t count, int32_t bit) {
    if ((uint32_t)bit / 64 < count) words[bit / 64] |= (uint64_t)1 << (uint32_t)bit % 64;
}

/* Sets the table's bit for each nonzero byte, unless the row has no such bit. */
KERNEL void pack_bytes(const uint8_t *row, int64_t size, const int32_t *table, uint64_t *out,
                       int64_t words) {
    for (int64_t at = 0; at < size; at++) {
        if (row[at]) set_bit(out, words, table[at]);
    }
}

#ifdef AVX2
AVX2 static void pack_bytes_avx2(const uint8_t *row, int64_t size, const int32_t *table,
                                 uint64_t *out, int64_t words) {
    int64_t at = 0;
    for (; at + 64 <= size; at += 64) {
        uint64_t zeros = 0;
        for (int half = 0; half < 64; half += 32) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(row + at + half));
            bytes = _mm256_cmpeq_epi8(bytes, _mm256_setzero_si256());
            zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << half;
        }
        for (uint64_t set = ~zeros; set; set &= set - 1) {
            set_bit(out, words, table[at + lowest_bit(set)]);
        }
    }
    pack_bytes(row + at, size - at, table + at, out, words);
}
#else
#define pack_bytes_avx2 pack_bytes
#endif

char CPyDef_kernels___pack_nonzero(PyObject *rows, PyObject *tables, PyObject *choices,
                                   PyObject *out, int64_t size) {
    PyObject *objects[] = {rows, tables, choices, out};
    Py_buffer views[4];
    if (get_buffers(objects, views, 4) < 0) return 2;
    const int64_t *chosen = views[2].buf;
    int64_t count = views[2].len / 8, words = count ? views[3].len / 8 / count : 0;
    int fits = size > 0 && views[0].len == count * size && views[3].len == count * words * 8;
    for (int64_t row = 0; fits && row < count; row++) {
        if (!(fits = chosen[row] >= 0 && chosen[row] < views[1].len / 4 / size)) break;
        const uint8_t *bytes = (const uint8_t *)views[0].buf + row * size;
        const int32_t *table = (const int32_t *)views[1].buf + chosen[row] * size;
        uint64_t *bits = (uint64_t *)views[3].buf + row * words;
        if (USE_AVX2) pack_bytes_avx2(bytes, size, table, bits, words);
        else pack_bytes(bytes, size, table, bits, words);
    }
    release_buffers(views, 4, fits);
    return fits ? 1 : 2;
}

/* Lists the columns of a row of bits, and returns how many there were. */
KERNEL int32_t list_words(const uint64_t *row, int64_t words, int64_t grouped, int32_t *columns) {
    int32_t *next = columns, first = 0;
    for (int64_t at = 0; at < grouped; at++) {
        uint64_t left = row[at];
        for (int nibble = 0; nibble < 16; nibble++, first += 16, left >>= 4) {
            *next = first + (int32_t)(left & 15);
            next += (left & 15) != 0; /* A branch could not be predicted. */
        }
    }
    for (int64_t at = grouped; at < words; at++, first += 64) {
        for (uint64_t set = row[at]; set; set &= set - 1) *next++ = first + lowest_bit(set);
    }
    return (int32_t)(next - columns);
}

char CPyDef_kernels___list_bits(PyObject *bits, PyObject *out, int64_t words, int64_t grouped) {
    PyObject *objects[] = {bits, out};
    Py_buffer views[2];
    if (get_buffers(objects, views, 2) < 0) return 2;
    int64_t rows = words > 0 ? views[0].len / 8 / words : 0;
    int64_t room = views[1].len / 4 - rows - 1, most = 16 * grouped + 64 * (words - grouped);
    int fits = grouped >= 0 && grouped <= words && views[0].len == rows * words * 8
               && room >= 0 && room <= INT32_MAX;
    int32_t *starts = views[1].buf, *columns = starts + rows + 1;
    if (fits) starts[0] = 0;
    for (int64_t row = 0; fits && row < rows; row++) {
        if (!(fits = starts[row] + most <= room)) break;
        const uint64_t *its_bits = (const uint64_t *)views[0].buf + row * words;
        starts[row + 1] = starts[row] + list_words(its_bits, words, grouped, columns + starts[row]);
    }
    release_buffers(views, 2, fits);
    return fits ? 1 : 2;
}

/* A matrix times a `table` gives `sums`. Its `ones` columns come before those of its `numbers`. */
typedef struct {
    const int32_t *columns, *starts;
    const float *numbers;
    float *table, *sums;
    int64_t rows, ones, dense, width;
} Product;

/* Each of these covers `count` values of a `Type` in every row, from `done` floats on. */
#define PARTS_OF(Type)                                                                   \
    KERNEL void sum_##Type(Product p, int64_t done, int count) {                         \
        for (int64_t row = 0; row < p.rows; row++) {                                     \
            Type sum[MOST] = {0}, *out = (Type *)(p.sums + row * p.width + done);        \
            for (int64_t entry = p.starts[row]; entry < p.starts[row + 1]; entry++) {    \
                Type *weights = (Type *)(p.table + done + p.columns[entry] * p.width);   \
                for (int at = 0; at < count; at++) sum[at] += weights[at];               \
            }                                                                            \
            for (int64_t column = 0; column < p.dense; column++) {                       \
                Type *weights = (Type *)(p.table + done + (p.ones + column) * p.width);  \
                float number = p.numbers[row * p.dense + column];                        \
                if (number == 0) continue;                                               \
                for (int at = 0; at < count; at++) sum[at] += number * weights[at];      \
            }                                                                            \
            for (int at = 0; at < count; at++) out[at] = sum[at];                        \
        }                                                                                \
    }                                                                                    \
    KERNEL void add_##Type(Product p, int64_t done, int count) {                         \
        for (int64_t row = 0; row < p.rows; row++) {                                     \
            Type sum[MOST], *given = (Type *)(p.sums + row * p.width + done);            \
            for (int at = 0; at < count; at++) sum[at] = given[at];                      \
            for (int64_t entry = p.starts[row]; entry < p.starts[row + 1]; entry++) {    \
                Type *weights = (Type *)(p.table + done + p.columns[entry] * p.width);   \
                for (int at = 0; at < count; at++) weights[at] += sum[at];               \
            }                                                                            \
            for (int64_t column = 0; column < p.dense; column++) {                       \
                Type *weights = (Type *)(p.table + done + (p.ones + column) * p.width);  \
                float number = p.numbers[row * p.dense + column];                        \
                if (number == 0) continue;                                               \
                for (int at = 0; at < count; at++) weights[at] += number * sum[at];      \
            }                                                                            \
        }                                                                                \
    }
PARTS_OF(Vector)
PARTS_OF(float)

/* Taking a part of every row at a time keeps that part of the table in the cache. */
KERNEL void multiply(Product p, int transposed, int *fits) {
    uint32_t strays = 0;
    for (int64_t at = 0; at < p.starts[p.rows]; at++) {
        strays |= (uint32_t)p.columns[at] >= (uint32_t)p.ones;
    }
    if (!(*fits = !strays)) return;
    int64_t done = 0;
#define TAKE(Type, count)                                                        \
    for (int size = count * sizeof(Type) / 4; done + size <= p.width; done += size) { \
        if (transposed) add_##Type(p, done, count); else sum_##Type(p, done, count); \
    }
    TAKE(Vector, MOST) TAKE(Vector, 2) TAKE(float, 1)
}

TWO_VERSIONS(multiply, (Product p, int transposed, int *fits), (p, transposed, fits))

static char checked_multiply(PyObject **objects, int64_t width, int transposed) {
    Py_buffer views[5];
    if (get_buffers(objects, views, 5) < 0) return 2;
    Py_buffer *table = &views[3 + transposed], *sums = &views[4 - transposed];
    Product p = {views[0].buf, views[1].buf, views[2].buf, table->buf, sums->buf};
    p.rows = views[1].len / 4 - 1;
    p.dense = p.rows > 0 ? views[2].len / 4 / p.rows : 0;
    p.ones = width > 0 ? table->len / 4 / width - p.dense : -1;
    p.width = width;
    int fits = p.ones >= 0 && p.rows >= 0 && sums->len == p.rows * width * 4 && p.starts[0] == 0
               && p.starts[p.rows] == views[0].len / 4 && views[2].len == p.rows * p.dense * 4;
    for (int64_t row = 0; fits && row < p.rows; row++) fits = p.starts[row] <= p.starts[row + 1];
    if (fits) multiply_best(p, transposed, &fits);
    release_buffers(views, 5, fits);
    return fits ? 1 : 2;
}

char CPyDef_kernels___sum_by_row(PyObject *columns, PyObject *starts, PyObject *numbers,
                                 PyObject *table, PyObject *out, int64_t width) {
    PyObject *objects[] = {columns, starts, numbers, table, out};
    return checked_multiply(objects, width, 0);
}

char CPyDef_kernels___add_by_column(PyObject *columns, PyObject *starts, PyObject *numbers,
                                    PyObject *sums, PyObject *out, int64_t width) {
    PyObject *objects[] = {columns, starts, numbers, sums, out};
    return checked_multiply(objects, width, 1);
}
