/* Quick ways into Python's objects: the bodies of `plain_cell` and `unset` in runtime/kernels.py. */

static inline int read_below(PyObject *number, int64_t limit, int64_t *value) {
    if (!PyLong_CheckExact(number)) return 0;
    int overflow;
    *value = CPyLong_AsSsize_tAndOverflow(number, &overflow);
    return !overflow && *value >= 0 && *value < limit;
}

int64_t CPyDef_kernels___plain_cell(PyObject *point, int64_t stride, int64_t rows) {
    int64_t x, y;
    int is_plain = PyTuple_Check(point) && PyTuple_GET_SIZE(point) == 2
                   && read_below(PyTuple_GET_ITEM(point, 0), stride - 1, &x)
                   && read_below(PyTuple_GET_ITEM(point, 1), rows, &y);
    return is_plain ? (y + 1) * stride + x : 0;
}

char CPyDef_kernels___unset(PyObject *thing, PyObject *name) {
    return PyObject_GenericSetAttr(thing, name, NULL) < 0 ? 2 : 1;
}
