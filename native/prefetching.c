/* Fetching a game into the cache before its turn: the prefetching functions of kernels.py.
 *
 * A step follows some forty pointers, one after another, and in a large batch each would wait for
 * memory. So where they lead is noted now and then. Notes that have gone stale do no harm, since
 * a prefetch is only a hint and nothing is ever read through them.
 */

#define LINE 64
#define PAIR (2 * LINE)      /* Most notes are the address of a pair of lines. */
#define ARRAY (16 * LINE)    /* From this size on, a note is an address with a count of pairs. */
#define LARGEST (128 * LINE) /* A step reads little of a larger array. */
#define PAIRS_SHIFT 56
#define MOST_OBJECTS 80
#define MOST_NOTES 160

#if defined(__GNUC__)
#define HINT(address) __builtin_prefetch((const void *)(uintptr_t)(address), 0, 2)
#else
#define HINT(address) ((void)(address))
#endif

typedef struct {
    Copier copier;
    PyObject *skipped;
    int64_t notes[MOST_NOTES], count, arrays, array_room;
    struct { PyObject *object; const NativeLayout *layout; } queue[MOST_OBJECTS];
    int queued;
} Footprint;

static void note_memory(Footprint *footprint, const void *start, size_t size) {
    if (start == NULL || size == 0 || size > LARGEST) return;
    uint64_t address = (uintptr_t)start / LINE * LINE, end = (uintptr_t)start + size;
    if (size < ARRAY) {
        for (; address < end && footprint->count < MOST_NOTES; address += PAIR) {
            footprint->notes[footprint->count++] = (int64_t)address;
        }
    } else if (footprint->arrays < footprint->array_room) {
        uint64_t pairs = (size + LINE + PAIR - 1) / PAIR;
        footprint->notes[footprint->arrays++] = (int64_t)(address | pairs << PAIRS_SHIFT);
    }
}

static int note_object(Footprint *footprint, PyObject *value) {
    if (value == NULL || is_atom(value) || footprint->queued == MOST_OBJECTS) return 0;
    if (value == footprint->skipped) return 0;
    int is_list = PyList_CheckExact(value);
    if (!is_list && !PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_HEAPTYPE)) return 0;
    KnownType known = {NULL, COPY_FIELDS, NULL};
    if (!is_list && look_up_type(&footprint->copier, Py_TYPE(value), &known) < 0) return -1;
    /* What games share is in the cache already. */
    if (known.policy != COPY_FIELDS && known.policy != REPLACE) return 0;
    for (int index = 0; Py_REFCNT(value) > 1 && index < footprint->queued; index++) {
        if (footprint->queue[index].object == value) return 0;
    }
    footprint->queue[footprint->queued].object = value;
    footprint->queue[footprint->queued++].layout = known.layout;
    note_memory(footprint, value, is_list ? sizeof(PyListObject) : known.layout->size);
    return 0;
}

static int note_items(Footprint *footprint, PyObject **items, Py_ssize_t count) {
    for (Py_ssize_t index = 0; index < count && index < MOST_OBJECTS; index++) {
        if (note_object(footprint, items[index]) < 0) return -1;
    }
    return 0;
}

static int note_fields(Footprint *footprint, PyObject *object, const NativeLayout *layout) {
    if (layout == NULL) {
        PyObject **items = PySequence_Fast_ITEMS(object);
        note_memory(footprint, items, PyList_GET_SIZE(object) * sizeof *items);
        return note_items(footprint, items, PyList_GET_SIZE(object));
    }
    for (const NativeField *field = layout->fields; field->kind != END; field++) {
        void *place = (char *)object + field->offset;
        switch (field->kind) {
/* The count of references lies just before the items. */
#define NOTE_VEC(kind, Vec, NAME)                                       \
    case kind: {                                                        \
        Vec vec = *(Vec *)place;                                        \
        if (vec.items == NULL) continue;                                \
        note_memory(footprint, (char *)vec.items - sizeof(PyVarObject), \
                    sizeof(PyVarObject) + vec.len * sizeof *vec.items); \
        break;                                                          \
    }
            EACH_VEC(NOTE_VEC)
            case OBJECT: if (note_object(footprint, *(PyObject **)place) < 0) return -1;
            default: break;
        }
        VecT *objects = field->kind == OBJECTS ? place : NULL;
        if (objects != NULL && note_items(footprint, objects->items, objects->len) < 0) return -1;
    }
    return 0;
}

static int notes_fit(VecI64 notes, int64_t at, int64_t room, int64_t arrays) {
    if (at >= 0 && arrays >= 0 && arrays <= room && room <= MOST_NOTES && room <= notes.len - at) {
        return 1;
    }
    PyErr_SetString(PyExc_ValueError, "The notes do not fit their buffer.");
    return 0;
}

int64_t CPyDef_kernels___note_footprint(PyObject *game, PyObject *skipped, PyObject *policy,
                                        VecI64 notes, int64_t at, int64_t room, int64_t arrays) {
    if (!notes_fit(notes, at, room, arrays)) return CPY_LL_INT_ERROR;
    Footprint footprint;
    footprint.copier.policy = policy;
    footprint.skipped = skipped;
    footprint.count = footprint.array_room = arrays;
    footprint.arrays = footprint.queued = 0;
    memset(footprint.notes, 0, arrays * sizeof(int64_t));
    int failed = note_object(&footprint, game);
    for (int next = 0; !failed && next < footprint.queued; next++) {
        failed = note_fields(&footprint, footprint.queue[next].object, footprint.queue[next].layout);
    }
    if (failed) return CPY_LL_INT_ERROR;
    /* Hints to spare are cheaper than rows of different lengths, whose ends cannot be predicted. */
    for (int64_t note = 0; note < room; note++) {
        notes.items[at + note] = note < footprint.count ? footprint.notes[note] : (intptr_t)game;
    }
    return footprint.count;
}

char CPyDef_kernels___prefetch(VecI64 notes, int64_t at, int64_t room, int64_t arrays) {
    if (!notes_fit(notes, at, room, arrays)) return 2;
    const uint64_t *row = (const uint64_t *)notes.items + at;
#pragma GCC unroll 4
    for (int64_t note = arrays; note < room; note++) {
        HINT(row[note]);
        HINT(row[note] + LINE);
    }
    for (int64_t note = 0; note < arrays; note++) {
        uint64_t address = row[note] << 8 >> 8, end = address + (row[note] >> PAIRS_SHIFT) * PAIR;
        for (; address < end; address += PAIR) {
            HINT(address);
            HINT(address + LINE);
        }
    }
    return 1;
}

char CPyDef_kernels___prefetch_square(VecI64 masks, int64_t stride, int64_t cell, int64_t radius) {
    uintptr_t middle = (uintptr_t)masks.items + (cell - radius * stride) * sizeof *masks.items;
    for (int64_t row = -radius; row <= radius; row++, middle += stride * sizeof *masks.items) {
        HINT(middle - radius * sizeof *masks.items);
        HINT(middle + radius * sizeof *masks.items);
    }
    return 1;
}
