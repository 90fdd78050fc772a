/* What every C file of the engine starts with. patches.py makes mypyc's C use these macros. */

#pragma once
#include <Python.h>

#if defined(__clang__)
#define RUNS_ONCE __attribute__((optnone))
#elif defined(__GNUC__)
#define RUNS_ONCE __attribute__((optimize("O0")))
#else
#define RUNS_ONCE
#endif

#if defined(__GNUC__)
#define INLINED inline __attribute__((always_inline))
__attribute__((cold)) void CPy_AddTraceback(const char *, const char *, int, PyObject *);
__attribute__((cold)) void CPy_AttributeError(const char *, const char *, const char *,
                                              const char *, int, PyObject *);
__attribute__((cold)) void CPy_TypeErrorTraceback(const char *, const char *, int, PyObject *,
                                                  const char *, PyObject *);
#else
#define INLINED
#endif

#include <CPy.h>

/* Only integers that do not fit in a word lead to these. */
#if defined(__GNUC__)
__attribute__((cold)) bool CPyTagged_IsEq_(CPyTagged, CPyTagged);
__attribute__((cold)) bool CPyTagged_IsLt_(CPyTagged, CPyTagged);
__attribute__((cold)) CPyTagged CPyTagged_FromInt64(int64_t);
__attribute__((cold)) void CPyInt64_Overflow(void);
#endif

/* Told that a name is in this library, the compiler reaches it without a table. */
#if defined(__ELF__)
#pragma GCC visibility push(hidden)
#endif
#include "__native_ninja_env_engine.h"
#include "__native_internal_ninja_env_engine.h"
#if defined(__ELF__)
#pragma GCC visibility pop
#endif

/* One of our classes with its version of a method, and what was found for a user's class. */
typedef void (*AnyFunction)(void);
typedef struct { PyTypeObject **owner; AnyFunction function; } OurMethod;
typedef struct { unsigned int version; AnyFunction function; } FoundMethod;
#define FOUND_METHODS 8

/* Whether a member of our class is compiled, or boundary.py's check of one. A user may have put
 * another in its place. */
static inline int is_as_built(PyObject *member) {
    if (!PyFunction_Check(member)) {
        return Py_IS_TYPE(member, &PyMethodDescr_Type) || Py_IS_TYPE(member, &PyGetSetDescr_Type);
    }
    return PyDict_GetItemString(PyFunction_GetGlobals(member), "_unchecked_method") != NULL;
}

static inline AnyFunction look_up_ours(PyTypeObject *type, PyObject *name, const OurMethod *ours) {
    PyObject *member = _PyType_Lookup(type, name);
    if (member == NULL || !is_as_built(member)) return NULL;
    for (; ours->owner != NULL; ours++) {
        PyTypeObject *owner = *ours->owner;
        if (owner != NULL && PyType_IsSubtype(type, owner) && type->tp_getattro == owner->tp_getattro
            && PyDict_GetItem(owner->tp_dict, name) == member) return ours->function;
    }
    return NULL;
}

/* The compiled method or property that Python would find on a user's object, or else NULL. It is
 * remembered by the version of the object's class, which any change to that or its bases renews. */
static inline AnyFunction inherited(PyObject *self, PyObject *name, const OurMethod *ours,
                                    FoundMethod found[FOUND_METHODS]) {
    unsigned int version = Py_TYPE(self)->tp_version_tag;
    FoundMethod *known = &found[version % FOUND_METHODS];
    if (version == 0 || known->version != version) {
        *known = (FoundMethod){version, look_up_ours(Py_TYPE(self), name, ours)};
    }
    return known->function;
}

/* A class that adds fields of its own can only be inherited along the chain of first bases. */
static int inherits_aside(PyTypeObject *type, PyTypeObject *wanted) {
    PyTypeObject *base = wanted->tp_base;
    int adds_fields = base != NULL && wanted->tp_basicsize > base->tp_basicsize
                      && !wanted->tp_dictoffset == !base->tp_dictoffset
                      && !wanted->tp_weaklistoffset == !base->tp_weaklistoffset;
    return !adds_fields && PyType_IsSubtype(type, wanted);
}

static inline int inherits(PyTypeObject *type, PyTypeObject *wanted) {
    PyTypeObject *base = type->tp_base;
    while (base != NULL && base != wanted) base = base->tp_base;
    return base != NULL || inherits_aside(type, wanted);
}

/* The cast of an optional value tries the class first, even on None. */
#define IS_A(object, type)       \
    (Py_TYPE(object) == (type)   \
     || ((PyObject *)(object) != Py_None && inherits(Py_TYPE(object), (type))))

/* Unlike a cast, isinstance mostly fails, and no class is smaller than its bases. */
static inline int is_instance(PyObject *object, PyObject *type) {
    PyTypeObject *wanted = (PyTypeObject *)type;
    return Py_TYPE(object)->tp_basicsize >= wanted->tp_basicsize && IS_A(object, wanted);
}

/* A tuple of classes, or a class with a metaclass, takes the usual way. */
static inline int is_any_instance(PyObject *object, PyObject *type) {
    if (!PyType_CheckExact(type)) return PyObject_IsInstance(object, type);
    PyTypeObject *wanted = (PyTypeObject *)type;
    return Py_TYPE(object)->tp_basicsize >= wanted->tp_basicsize
           && PyType_IsSubtype(Py_TYPE(object), wanted);
}
