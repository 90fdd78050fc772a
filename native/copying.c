/* Deep copies of compiled objects: the body of `copy_natively` in runtime/kernels.py.
 *
 * It does what runtime/copying.py does by looking up each field's name. Here an object is copied as
 * a block of memory, and then each field that points at something is replaced with a copy of that.
 * patches.py lists where those fields are, in layouts.h, from the structs that mypyc declares.
 */

typedef enum { END, OBJECT, TAGGED, I64S, I32S, U8S, FLOATS, OBJECTS } FieldKind;
typedef struct { size_t offset; FieldKind kind; } NativeField;
typedef struct { PyTypeObject **type; size_t size; const NativeField *fields; } NativeLayout;

#include "layouts.h"

/* What copying.py's `policy` answers for a class. */
enum { SHARE, COPY_FIELDS, ASK_DEEPCOPY, REPLACE };

typedef struct { PyTypeObject *type; long policy; const NativeLayout *layout; } KnownType;
#define KNOWN_TYPES 1024
#define PLACES_A_TYPE 4
static KnownType known_types[KNOWN_TYPES];

typedef struct { PyObject *source, *twin; } Pair;
#define FIRST_PAIRS 128

typedef struct {
    PyObject *policy, *deepcopy;
    PyObject *dice; /* What takes the place of all dice, or None if they are to be copied. */
    PyObject *memo; /* deepcopy's own dict. It takes over from `pairs` once deepcopy is needed. */
    Pair *pairs, first_pairs[FIRST_PAIRS];
    size_t room, count;
} Copier;

static inline size_t hash_pointer(const void *pointer) {
    return (size_t)((uint64_t)(uintptr_t)pointer * 0x9E3779B97F4A7C15u >> 40);
}

static int look_up_type(Copier *copier, PyTypeObject *type, KnownType *found) {
    /* With one place for each, two classes of a game would often evict each other at every copy. */
    KnownType *slot = &known_types[hash_pointer(type) % (KNOWN_TYPES - PLACES_A_TYPE)];
    for (int place = 1; place < PLACES_A_TYPE && slot->type != type && slot->type != NULL; place++) {
        slot++;
    }
    if (slot->type != type) {
        PyObject *answer = PyObject_CallOneArg(copier->policy, (PyObject *)type);
        if (answer == NULL) return -1;
        KnownType known = {type, PyLong_AsLong(answer), NULL};
        Py_DECREF(answer);
        for (PyTypeObject *base = type; base != NULL && known.layout == NULL; base = base->tp_base) {
            for (const NativeLayout *layout = native_layouts; layout->type != NULL; layout++) {
                if (*layout->type == base) known.layout = layout;
            }
        }
        if (known.policy == COPY_FIELDS && known.layout == NULL) known.policy = ASK_DEEPCOPY;
        /* The reference keeps another class from being made at the same address. */
        PyTypeObject *evicted = slot->type;
        Py_INCREF(type);
        *found = *slot = known;
        Py_XDECREF(evicted);
        return 0;
    }
    *found = *slot;
    return 0;
}

static inline Pair *pair_for(Pair *pairs, size_t room, PyObject *source) {
    size_t place = hash_pointer(source) & (room - 1);
    while (pairs[place].source != NULL && pairs[place].source != source) place = (place + 1) & (room - 1);
    return &pairs[place];
}

static int put_in_memo(PyObject *memo, PyObject *source, PyObject *twin) {
    PyObject *key = PyLong_FromVoidPtr(source);
    int failed = key == NULL ? -1 : PyDict_SetItem(memo, key, twin);
    Py_XDECREF(key);
    return failed;
}

static int remember(Copier *copier, PyObject *source, PyObject *twin) {
    if (copier->memo != NULL) return put_in_memo(copier->memo, source, twin);
    if (2 * ++copier->count > copier->room) {
        Pair *more = PyMem_Calloc(4 * copier->room, sizeof(Pair));
        if (more == NULL) return PyErr_NoMemory(), -1;
        for (size_t place = 0; place < copier->room; place++) {
            Pair pair = copier->pairs[place];
            if (pair.source != NULL) *pair_for(more, 4 * copier->room, pair.source) = pair;
        }
        if (copier->pairs != copier->first_pairs) PyMem_Free(copier->pairs);
        copier->pairs = more;
        copier->room *= 4;
    }
    /* Both are kept alive, since a user's copier or a clash of keys could let go of either. */
    *pair_for(copier->pairs, copier->room, source) = (Pair){Py_NewRef(source), Py_NewRef(twin)};
    return 0;
}

/* The copy that was made of something, as a borrowed reference, or NULL. */
static inline PyObject *recall(Copier *copier, PyObject *source) {
    if (copier->memo == NULL) return pair_for(copier->pairs, copier->room, source)->twin;
    PyObject *key = PyLong_FromVoidPtr(source);
    PyObject *twin = key == NULL ? NULL : PyDict_GetItemWithError(copier->memo, key);
    Py_XDECREF(key);
    return twin;
}

static PyObject *ask_deepcopy(Copier *copier, PyObject *value) {
    if (copier->memo == NULL) {
        if ((copier->memo = PyDict_New()) == NULL) return NULL;
        if (put_in_memo(copier->memo, NULL, copier->dice) < 0) return NULL;
        for (size_t place = 0; place < copier->room; place++) {
            Pair pair = copier->pairs[place];
            if (pair.source != NULL && put_in_memo(copier->memo, pair.source, pair.twin) < 0) return NULL;
        }
    }
    return PyObject_CallFunctionObjArgs(copier->deepcopy, value, copier->memo, NULL);
}

static PyObject *copy_compound(Copier *copier, PyObject *value);

static inline int is_atom(PyObject *value) {
    PyTypeObject *type = Py_TYPE(value);
    return value == Py_None || type == &PyLong_Type || type == &PyUnicode_Type
           || type == &PyBool_Type || type == &PyFloat_Type || type == &PyBytes_Type;
}

/* Replace an owned reference with one to a copy. */
static inline int copy_in_place(Copier *copier, PyObject **place) {
    PyObject *value = *place;
    if (value == NULL || is_atom(value)) return 0;
    PyObject *twin = copy_compound(copier, value);
    if (twin == NULL) return -1;
    *place = twin;
    Py_DECREF(value);
    return 0;
}

static int copy_all_in_place(Copier *copier, PyObject **items, Py_ssize_t count) {
    for (Py_ssize_t index = 0; index < count; index++) {
        if (copy_in_place(copier, &items[index]) < 0) return -1;
    }
    return 0;
}

static PyObject *copy_dict(Copier *copier, PyObject *source) {
    PyObject *twin = PyDict_New(), *key, *value;
    if (twin == NULL || remember(copier, source, twin) < 0) goto fail;
    for (Py_ssize_t place = 0; PyDict_Next(source, &place, &key, &value);) {
        PyObject *entry[] = {Py_NewRef(key), Py_NewRef(value)};
        int failed = copy_all_in_place(copier, entry, 2) < 0 || PyDict_SetItem(twin, entry[0], entry[1]) < 0;
        Py_DECREF(entry[0]);
        Py_DECREF(entry[1]);
        if (failed) goto fail;
    }
    return twin;
fail:
    Py_XDECREF(twin);
    return NULL;
}

/* Any cycle through a tuple also passes through an object or a list, which is remembered. */
static PyObject *copy_tuple(Copier *copier, PyObject *source) {
    Py_ssize_t count = PyTuple_GET_SIZE(source), atoms = 0;
    while (atoms < count && is_atom(PyTuple_GET_ITEM(source, atoms))) atoms++;
    if (atoms == count) return Py_NewRef(source);
    PyObject *items = PySequence_List(source), *twin = NULL;
    if (items != NULL && copy_all_in_place(copier, PySequence_Fast_ITEMS(items), count) == 0) {
        twin = PyList_AsTuple(items);
    }
    Py_XDECREF(items);
    return twin;
}

#define EACH_VEC(DO) DO(I64S, VecI64, I64) DO(I32S, VecI32, I32) DO(U8S, VecU8, U8) \
    DO(FLOATS, VecFloat, FLOAT) DO(OBJECTS, VecT, T)

/* A new object with the same fields. It shares what they point at, for now. */
static PyObject *copy_shallowly(PyObject *source, const NativeLayout *layout) {
    PyObject *twin = Py_TYPE(source)->tp_alloc(Py_TYPE(source), 0);
    if (twin == NULL) return NULL;
    memcpy(twin + 1, source + 1, layout->size - sizeof(PyObject));
    for (const NativeField *field = layout->fields; field->kind != END; field++) {
        void *place = (char *)twin + field->offset;
        switch (field->kind) {
#define SHARE_VEC(kind, Vec, NAME) case kind: VEC_##NAME##_INCREF(*(Vec *)place); break;
            EACH_VEC(SHARE_VEC)
            case OBJECT: Py_XINCREF(*(PyObject **)place); break;
            default: if (*(CPyTagged *)place != CPY_INT_TAG) CPyTagged_INCREF(*(CPyTagged *)place);
        }
    }
    return twin;
}

static int copy_fields(Copier *copier, PyObject *source, PyObject *twin, const NativeLayout *layout) {
    for (const NativeField *field = layout->fields; field->kind != END; field++) {
        void *place = (char *)twin + field->offset;
        switch (field->kind) {
#define COPY_VEC(kind, Vec, NAME)                                  \
    case kind: {                                                   \
        Vec shared = *(Vec *)place;                                \
        if (shared.items == NULL) continue;                        \
        Vec own = Vec##Api.slice(shared, 0, shared.len);           \
        if (VEC_IS_ERROR(own)) return -1;                          \
        *(Vec *)place = own;                                       \
        VEC_##NAME##_DECREF(shared);                               \
        break;                                                     \
    }
            EACH_VEC(COPY_VEC)
            case OBJECT: if (copy_in_place(copier, place) < 0) return -1;
            default: break;
        }
        VecT *objects = field->kind == OBJECTS ? place : NULL;
        if (objects != NULL && copy_all_in_place(copier, objects->items, objects->len) < 0) return -1;
    }
    /* Asking for `__dict__` would make an empty one on every object that has none. */
    PyObject **own = _PyObject_GetDictPtr(source);
    if (own == NULL || *own == NULL || PyDict_GET_SIZE(*own) == 0) return 0;
    PyObject *attributes = copy_dict(copier, *own);
    int failed = attributes == NULL ? -1 : PyObject_GenericSetDict(twin, attributes, NULL);
    Py_XDECREF(attributes);
    return failed;
}

/* A user's `__setstate__` can reach the list and resize it, so no pointer into it is kept. */
static int copy_items(Copier *copier, PyObject *list) {
    for (Py_ssize_t index = 0, count = PyList_GET_SIZE(list); index < count; index++) {
        if (index >= PyList_GET_SIZE(list)) break;
        if (is_atom(PyList_GET_ITEM(list, index))) continue;
        PyObject *item = Py_NewRef(PyList_GET_ITEM(list, index));
        if (copy_in_place(copier, &item) < 0) {
            Py_DECREF(item);
            return -1;
        }
        if (PyList_SetItem(list, index, item) < 0) return -1;
    }
    return 0;
}

static PyObject *copy_new(Copier *copier, PyObject *value, const NativeLayout *layout) {
    PyObject *twin = layout == NULL ? PyList_GetSlice(value, 0, PyList_GET_SIZE(value))
                                    : copy_shallowly(value, layout);
    int failed = twin == NULL || remember(copier, value, twin) < 0
                 || (layout == NULL ? copy_items(copier, twin)
                                    : copy_fields(copier, value, twin, layout)) < 0;
    if (failed) Py_CLEAR(twin);
    return twin;
}

static PyObject *copy_compound(Copier *copier, PyObject *value) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyTuple_Type && PyTuple_GET_SIZE(value) == 0) return Py_NewRef(value);
    PyObject *twin = recall(copier, value);
    if (twin != NULL) return Py_NewRef(twin);
    KnownType known = {type, COPY_FIELDS, NULL};
    if (type != &PyList_Type && type != &PyDict_Type && type != &PyTuple_Type) {
        if (look_up_type(copier, type, &known) < 0) return NULL;
        if (known.policy == SHARE) return Py_NewRef(value);
        if (known.policy == ASK_DEEPCOPY) return ask_deepcopy(copier, value);
        if (known.policy == REPLACE && copier->dice != Py_None) return Py_NewRef(copier->dice);
    }
    if (Py_EnterRecursiveCall(" while copying a game")) return NULL;
    twin = type == &PyDict_Type    ? copy_dict(copier, value)
           : type == &PyTuple_Type ? copy_tuple(copier, value)
                                   : copy_new(copier, value, known.layout);
    Py_LeaveRecursiveCall();
    return twin;
}

/* Give `target` the state of `source`. Nothing of the target changes unless all of it does. */
static PyObject *copy_over(Copier *copier, PyObject *source, PyObject *target) {
    KnownType known;
    if (look_up_type(copier, Py_TYPE(source), &known) < 0) return NULL;
    if (known.layout == NULL || Py_TYPE(target) != Py_TYPE(source)) {
        return PyErr_Format(PyExc_TypeError, "Cannot copy a %s over a %s.", Py_TYPE(source)->tp_name,
                            Py_TYPE(target)->tp_name);
    }
    PyObject *twin = copy_shallowly(source, known.layout);
    int failed = twin == NULL || remember(copier, source, target) < 0
                 || copy_fields(copier, source, twin, known.layout) < 0;
    if (!failed && _PyObject_GetDictPtr(target) != NULL) {
        PyObject *attributes = PyObject_GenericGetDict(twin, NULL);
        failed = attributes == NULL || PyObject_GenericSetDict(target, attributes, NULL) < 0;
        Py_XDECREF(attributes);
    }
    /* The twin takes the target's old fields with it when it is freed. */
    for (size_t at = sizeof(PyObject); !failed && at < known.layout->size; at++) {
        char old = ((char *)target)[at];
        ((char *)target)[at] = ((char *)twin)[at];
        ((char *)twin)[at] = old;
    }
    Py_XDECREF(twin);
    return failed ? NULL : Py_NewRef(target);
}

PyObject *CPyDef_kernels___copy_natively(PyObject *source, PyObject *target, PyObject *policy,
                                         PyObject *deepcopy, PyObject *dice) {
    Copier copier = {.policy = policy, .deepcopy = deepcopy, .dice = dice, .room = FIRST_PAIRS};
    copier.pairs = copier.first_pairs;
    PyObject *twin = target != Py_None ? copy_over(&copier, source, target)
                     : is_atom(source) ? Py_NewRef(source)
                                       : copy_compound(&copier, source);
    for (size_t place = 0; place < copier.room; place++) {
        if (copier.pairs[place].source == NULL) continue;
        Py_DECREF(copier.pairs[place].source);
        Py_DECREF(copier.pairs[place].twin);
    }
    if (copier.pairs != copier.first_pairs) PyMem_Free(copier.pairs);
    Py_XDECREF(copier.memo);
    return twin;
}
