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

/* Told that a name is in this library, the compiler reaches it without a table. */
#if defined(__ELF__)
#pragma GCC visibility push(hidden)
#endif
#include "__native_ninja_env_engine.h"
#include "__native_internal_ninja_env_engine.h"
#if defined(__ELF__)
#pragma GCC visibility pop
#endif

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
#define IS_A(object, type) (Py_TYPE(object) == (type) || inherits(Py_TYPE(object), (type)))

/* Unlike a cast, isinstance mostly fails, and no class is smaller than its bases. */
static inline int is_instance(PyObject *object, PyObject *type) {
    PyTypeObject *wanted = (PyTypeObject *)type;
    return Py_TYPE(object)->tp_basicsize >= wanted->tp_basicsize && IS_A(object, wanted);
}

/* Whether the class of a user's object leaves a method or a property as one of ours has it.
 * `answers` remembers that by the class's version, which any change to it or its bases renews. */
#define ANSWERS 8
static inline int inherits_member(PyObject *self, PyTypeObject *ours, PyObject *name,
                                  uint64_t answers[ANSWERS]) {
    PyTypeObject *type = Py_TYPE(self);
    uint64_t version = type->tp_version_tag;
    if (version != 0 && answers[version % ANSWERS] >> 1 == version) {
        return answers[version % ANSWERS] & 1;
    }
    int is_ours = type->tp_getattro == ours->tp_getattro
                  && _PyType_Lookup(type, name) == _PyType_Lookup(ours, name);
    answers[version % ANSWERS] = version << 1 | is_ours;
    return is_ours;
}
