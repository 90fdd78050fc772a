/* Fetching a game into the cache before its turn: `note_footprint` and `prefetch` in kernels.py.
 *
 * A step follows some forty pointers, one after another, and in a large batch each would wait for
 * memory. So where they lead is noted once an episode. Notes that have gone stale do no harm, since
 * a prefetch is only a hint and nothing is ever read through them.
 */

#define LINE 64
#define MOST_LINES 48
#define MOST_NOTES 64
#define LINES_SHIFT 56 /* A note is an address, with its count of cache lines in the top byte. */

typedef struct {
    int64_t *notes, room, count;
    struct { PyObject *object; const NativeLayout *layout; } queue[MOST_NOTES];
    int queued;
} Footprint;

static void note_memory(Footprint *footprint, const void *start, size_t size) {
    if (start == NULL || size == 0 || footprint->count == footprint->room) return;
    uint64_t address = (uintptr_t)start, lines = (address % LINE + size + LINE - 1) / LINE;
    if (lines > MOST_LINES) return; /* A step reads little of so large an array. */
    footprint->notes[footprint->count++] = (int64_t)(address | lines << LINES_SHIFT);
}

static int note_object(Footprint *footprint, Copier *copier, PyObject *value) {
    if (value == NULL || is_atom(value) || footprint->queued == MOST_NOTES) return 0;
    if (PyList_CheckExact(value)) note_memory(footprint, value, sizeof(PyListObject));
    if (!PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_HEAPTYPE)) return 0;
    for (int index = 0; index < footprint->queued; index++) {
        if (footprint->queue[index].object == value) return 0;
    }
    KnownType known;
    if (look_up_type(copier, Py_TYPE(value), &known) < 0) return -1;
    if (known.policy != COPY_FIELDS) return 0; /* What games share is in the cache already. */
    note_memory(footprint, value, known.layout->size);
    footprint->queue[footprint->queued].object = value;
    footprint->queue[footprint->queued++].layout = known.layout;
    return 0;
}

static int notes_fit(VecI64 notes, int64_t at, int64_t room) {
    if (at >= 0 && room >= 0 && room <= notes.len - at) return 1;
    PyErr_SetString(PyExc_ValueError, "The notes do not fit their buffer.");
    return 0;
}

char CPyDef_kernels___note_footprint(PyObject *game, PyObject *policy, VecI64 notes, int64_t at,
                                     int64_t room) {
    if (!notes_fit(notes, at, room)) return 2;
    Copier copier;
    Footprint footprint;
    copier.policy = policy;
    footprint.notes = notes.items + at;
    footprint.room = room;
    footprint.count = footprint.queued = 0;
    if (note_object(&footprint, &copier, game) < 0) return 2;
    for (int next = 0; next < footprint.queued && footprint.count < room; next++) {
        const NativeField *field = footprint.queue[next].layout->fields;
        for (; field->kind != END; field++) {
            void *place = (char *)footprint.queue[next].object + field->offset;
            switch (field->kind) {
/* The count of references lies just before the items. */
#define NOTE_VEC(kind, Vec, NAME)                                                                \
    case kind: {                                                                                 \
        Vec vec = *(Vec *)place;                                                                 \
        if (vec.items == NULL) continue;                                                         \
        note_memory(&footprint, (char *)vec.items - sizeof(PyVarObject),                         \
                    sizeof(PyVarObject) + vec.len * sizeof *vec.items);                          \
        break;                                                                                   \
    }
                EACH_VEC(NOTE_VEC)
                case OBJECT: if (note_object(&footprint, &copier, *(PyObject **)place) < 0) return 2;
                default: break;
            }
            VecT *objects = field->kind == OBJECTS ? place : NULL;
            for (Py_ssize_t index = 0; objects != NULL && index < objects->len && index < room; index++) {
                if (note_object(&footprint, &copier, objects->items[index]) < 0) return 2;
            }
        }
    }
    memset(footprint.notes + footprint.count, 0, (room - footprint.count) * sizeof(int64_t));
    return 1;
}

char CPyDef_kernels___prefetch(VecI64 notes, int64_t at, int64_t room) {
    if (!notes_fit(notes, at, room)) return 2;
#if defined(__GNUC__)
    for (const int64_t *note = notes.items + at; room-- && *note; note++) {
        uintptr_t address = (uintptr_t)((uint64_t)*note << 8 >> 8);
        for (uint64_t lines = (uint64_t)*note >> LINES_SHIFT; lines--; address += LINE) {
            __builtin_prefetch((const void *)address, 0, 2);
        }
    }
#endif
    return 1;
}
