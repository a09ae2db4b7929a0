"""A GPU for machines without one. It computes on the CPU, and refuses what CUDA would refuse.

It shows where tensors are placed, and what becomes of errors. It says nothing of CUDA's kernels or their speed.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
_COPIES = {"to", "cpu", "cuda", "tensor", "as_tensor", "asarray", "new_tensor"}
_TAKE_BOTH = {*_COPIES, "copy_", "__set__", "_has_compatible_shallow_copy_type"}
_FOR_FLOATS = {"matmul", "mm", "bmm", "mv", "dot"}


class Generator(torch.Generator):
    def __new__(cls, device=CPU):
        generator = super().__new__(cls)
        generator.is_on_gpu = torch.device(device).type == "cuda"
        return generator

    def __init__(self, device=CPU):
        pass


def _holder(tensor):
    """Views and parameters share their storage, and so their place."""
    return tensor.untyped_storage() if tensor.layout == torch.strided else tensor


def _is_on_gpu(tensor):
    return getattr(_holder(tensor), "is_on_gpu", False)


class SimulatedGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.calls = 0  # that ran on it
        self.fault = lambda name: None  # is called before each, and may raise

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        on_gpu = any(map(_is_on_gpu, tensors))
        if name == "__get__" and function.__self__ is torch.Tensor.device:
            return CUDA if on_gpu else function(*args)
        if name == "_parse_to":
            return function(*args, **kwargs)
        if on_gpu:
            _check(name, args, tensors)

        if name == "to" and args[1:] and isinstance(args[1], torch.device | str):
            on_gpu = torch.device(args[1]).type == "cuda"
            args = (args[0], CPU, *args[2:]) if on_gpu else args
        elif kwargs.get("device") is not None:
            on_gpu = torch.device(kwargs["device"]).type == "cuda"
            kwargs["device"] = CPU if on_gpu else kwargs["device"]
        elif name in ("to", "new_tensor", "cpu"):
            on_gpu = name != "cpu" and _is_on_gpu(tensors[-1 if name == "to" else 0])
        if (generator := kwargs.get("generator")) and getattr(generator, "is_on_gpu", False) != on_gpu:
            raise RuntimeError(f"{name}: the generator is on another device.")
        if on_gpu:
            self.calls += 1
            self.fault(name)

        result = function(*args, **kwargs)
        if name in _COPIES and _is_on_gpu(result) != on_gpu:
            result = result.clone()
        if on_gpu and name not in ("copy_", "__set__"):
            for tensor in filter(torch.is_tensor, tree_leaves(result)):
                _holder(tensor).is_on_gpu = True
        return result


def _check(name, args, tensors):
    """Take a call of which some tensor is on the GPU."""
    if name in ("numpy", "__array__"):
        raise TypeError("A tensor on the GPU cannot become a NumPy array.")
    if name in _FOR_FLOATS and not tensors[0].is_floating_point():
        raise RuntimeError(f"{name} is not implemented for integers on the GPU.")
    if name in ("__getitem__", "__setitem__") and _is_on_gpu(args[0]):
        tensors = [each for each in args[2:] if torch.is_tensor(each)]  # its indices may be on the CPU
    if name not in _TAKE_BOTH and any(each.dim() and not _is_on_gpu(each) for each in tensors):
        raise RuntimeError(f"{name}: the tensors are on two devices.")
