"""Importing this gives torch the device ``sim``, which computes on the CPU by a GPU's rules.

Its tensors do not mix with the CPU's, and neither NumPy nor Gloo takes them. Like Apple's ``mps``,
it has no float64. It cannot be removed again, so only a process of its own may import it.
"""

import gymnasium as gym
import torch
from torch.utils import backend_registration
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
MAY_MIX = (aten.copy_.default, aten.index.Tensor, aten.index_put_.default)


class Backend(backend_registration._DummyBackendModule):
    def get_rng_state(self, device):
        return torch.arange(3, dtype=torch.uint8)

    def set_rng_state(self, state, device):
        assert state.equal(self.get_rng_state(device))


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        if held.dtype == torch.float64:
            raise TypeError("This device has no float64.")
        self = cls._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device="sim:0"
        )
        self.held = held
        return self

    def numpy(self, force=False):
        assert force, "NumPy cannot read a tensor on this device."
        return self.held.numpy()

    def tolist(self):
        return self.held.tolist()

    def __reduce_ex__(self, protocol):
        return self.held.__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if operation not in MAY_MIX and any(type(x) is not cls and x.ndim for x in tensors):
            raise RuntimeError(f"{operation} was given tensors on two devices.")
        target = kwargs.get("device")
        kwargs |= {"device": torch.device("cpu")} if target else {}
        held, options = tree_map_only(cls, lambda each: each.held, (args, kwargs))
        result = operation(*held, **options)
        if target == torch.device("cpu"):
            return result
        given = {id(getattr(each, "held", each)): each for each in tensors}
        return tree_map_only(
            torch.Tensor, lambda x: given[id(x)] if id(x) in given else cls(x), result
        )


def doubles(env):
    """A wrapper whose observations are float64. A worker that is sent it gets the device too."""
    return gym.wrappers.DtypeObservation(env, float)


def _copy(source, target, non_blocking=False):
    target.held.copy_(source)
    return target


def _create(operation, *args, **kwargs):
    return Remote.__torch_dispatch__(operation, (), args, kwargs)


backend_registration._setup_privateuseone_for_python_backend("sim", Backend())
torch.__future__.set_swap_module_params_on_conversion(True)
_library = torch.library.Library("aten", "IMPL")
_library.impl("_copy_from", _copy, "PrivateUse1")
for each in (aten.empty.memory_format, aten.empty_strided.default, aten.arange.start_step):
    _library.impl(each, lambda *a, _each=each, **k: _create(_each, *a, **k), "PrivateUse1")
