/* The kernel that finds what each move leads to within a window, for a network's inputs.
 *
 * This file uses the macros and the buffer functions of planes.c.
 */

#define MOVES 4
#define BLOCKED 0x10 /* in a cell's mark, whose lower bits are the moves that lead there */

typedef struct {
    const uint8_t *bands;
    int64_t side, planes, wall, most_steps, band_count;
    int32_t *queue;  /* the places reached, nearest first */
    int32_t *cells;  /* the cell at each place of the marks, which have a border */
    uint8_t *marks;
} Search;

KERNEL void note_cell(Search s, const uint8_t *grid, uint8_t *out, int32_t place, int64_t band) {
    int64_t area = s.side * s.side, cell = s.cells[place], a_move = s.band_count * (s.planes + 1);
    for (unsigned moves = s.marks[place] & ~BLOCKED; moves; moves &= moves - 1) {
        int move = (moves & 3) ? !(moves & 1) : 2 + !(moves & 4);
        uint8_t *found = out + move * a_move + band * (s.planes + 1), any = 0;
        for (int64_t plane = 0; plane < s.planes; plane++) {
            uint8_t is_set = grid[plane * area + cell] != 0;
            found[plane] |= is_set;
            any |= is_set;
        }
        found[s.planes] |= !any;
        out[MOVES * a_move + move * area + cell] = 1;
    }
}

KERNEL void search_window(Search s, const uint8_t *grid, uint8_t *out) {
    int32_t stride = (int32_t)s.side + 2, centre = stride * stride / 2, begin = 0, end = 0;
    int32_t offsets[MOVES] = {-stride, stride, -1, 1};
    const uint8_t *walls = grid + s.wall * s.side * s.side;
    for (int64_t y = 0; y < s.side; y++) {
        uint8_t *row = s.marks + (y + 1) * stride + 1;
        for (int64_t x = 0; x < s.side; x++) row[x] = walls[y * s.side + x] ? BLOCKED : 0;
    }
    s.marks[centre] = BLOCKED;
    for (int move = 0; move < MOVES; move++) {
        int32_t place = centre + offsets[move];
        if (!s.marks[place]) s.marks[s.queue[end++] = place] = (uint8_t)(1 << move);
    }
    for (int64_t steps = 0; steps < s.most_steps && begin < end; steps++) {
        int32_t last = end;
        for (int32_t at = begin; at < last; at++) s.marks[s.queue[at]] |= BLOCKED;
        for (; begin < last; begin++) {
            int32_t place = s.queue[begin];
            uint8_t moves = s.marks[place] & ~BLOCKED;
            note_cell(s, grid, out, place, s.bands[steps]);
            for (int move = 0; move < MOVES; move++) { /* A branch could not be predicted. */
                int32_t next = place + offsets[move];
                uint8_t mark = s.marks[next];
                s.queue[end] = next;
                end += !mark;
                s.marks[next] = mark | (moves & -(mark < BLOCKED));
            }
        }
    }
}

char CPyDef_kernels___find_routes(PyObject *grids, PyObject *bands, PyObject *out, int64_t planes,
                                  int64_t side, int64_t wall) {
    PyObject *objects[] = {grids, bands, out};
    Py_buffer views[3];
    if (get_buffers(objects, views, 3) < 0) return 2;
    Search s = {views[1].buf, side, planes, wall, views[1].len};
    for (int64_t at = 0; at < s.most_steps; at++) {
        if (s.bands[at] >= s.band_count) s.band_count = s.bands[at] + 1;
    }
    int fits = side > 1 && side <= WIDEST && side % 2 && wall >= 0 && wall < planes;
    int64_t area = side * side, count = fits ? views[0].len / area / planes : 0;
    int64_t width = MOVES * (s.band_count * (planes + 1) + area);
    fits = fits && views[0].len == count * planes * area && views[2].len == count * width;
    int64_t places = fits ? (side + 2) * (side + 2) : 0;
    s.queue = PyMem_Malloc(places * (2 * sizeof(int32_t) + 1));
    if (fits && s.queue) {
        s.cells = s.queue + places;
        s.marks = memset(s.cells + places, BLOCKED, places);
        for (int64_t cell = 0; cell < area; cell++) {
            s.cells[(cell / side + 1) * (side + 2) + cell % side + 1] = (int32_t)cell;
        }
        uint8_t *rows = memset(views[2].buf, 0, views[2].len);
        for (int64_t at = 0; at < count; at++) {
            search_window(s, (const uint8_t *)views[0].buf + at * planes * area, rows + at * width);
        }
    }
    int is_done = s.queue != NULL; /* Without the memory, the caller takes its own path. */
    PyMem_Free(s.queue);
    release_buffers(views, 3, fits);
    return fits ? (char)is_done : 2;
}
