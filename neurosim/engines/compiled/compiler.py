"""Turns a kernel into machine code for this processor, and calls it.

A kernel takes whole numbers, arrays, and NamedTuples of arrays. It is given the Python
objects themselves, and finds an array's numbers as a C extension would: asking Python for each
address would take longer than a small network does.
"""

import ctypes
import itertools
import os
import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from neurosim.engines.compiled import code
from neurosim.engines.compiled.code import Int, Register, result_of
from neurosim.engines.compiled.sheltered import sheltered
from neurosim.engines.compiled.vectors import Array

MOST_KEPT = 256  # compiled functions, beside those that some network is using
OLDEST_LLVM = (20,)
ELEMENTS = {"float64": "double", "int64": "i64", "int32": "i32"}

# In an array the address of the numbers follows the object's head, and a tuple's items follow it.
NUMBERS_AT = object.__basicsize__
ITEMS_AT = tuple.__basicsize__

Kernel = Callable[..., None]


class Processor(NamedTuple):
    triple: str
    name: str
    features: str

    @property
    def lanes(self) -> int:
        """Floats to a vector. Where the registers are narrower, LLVM uses two for each."""
        return 8 if "+avx512f" in self.features.split(",") else 4


@cache
def this_processor() -> Processor:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on some systems, and then goes by the name
        features = ""
    return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def check_that_it_can_run() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.check_jit_execution()
    if llvm.llvm_version_info < OLDEST_LLVM:
        raise OSError("this llvmlite is too old")
    array = np.zeros(1)
    holder = (array,)
    item = ctypes.c_void_p.from_address(id(holder) + ITEMS_AT).value
    numbers = ctypes.c_void_p.from_address(id(array) + NUMBERS_AT).value
    if (item, numbers) != (id(array), array.ctypes.data):
        raise OSError("this Python lays its objects out in another way")
    if os.name == "nt":
        ctypes.CDLL("ucrtbase")  # it has sin, cos and the like


def _field(pointer: str, offset: int) -> str:
    """The pointer that an object holds, so many bytes from its start."""
    address = result_of(f"getelementptr i8, ptr {pointer}, i64 {offset}")
    return result_of(f"load ptr, ptr {address}")


def _stand_in(example: object, name: str) -> object:
    """What the kernel is written on, in place of an argument like this one."""
    if isinstance(example, Register):
        return example.renamed(name)
    if isinstance(example, int):
        return Int(name)
    if isinstance(example, np.ndarray):
        return Array(_field(name, NUMBERS_AT), ELEMENTS[example.dtype.name])
    assert isinstance(example, tuple)
    size = ctypes.sizeof(ctypes.c_void_p)
    items = [_stand_in(item, _field(name, ITEMS_AT + size * n)) for n, item in enumerate(example)]
    make: Callable[..., object] = type(example)
    return make(*items)


def _llvm_type(example: object) -> str:
    if isinstance(example, Register):
        return example.type
    return "i64" if isinstance(example, int) else "ptr"


def _c_type(example: object) -> type:
    if isinstance(example, Register):  # the kernel is called by other kernels, and not by Python
        return ctypes.c_void_p
    return ctypes.c_int64 if isinstance(example, int) else ctypes.py_object


def source(kernel: Kernel, choices: Hashable, examples: Sequence[object], lanes: int) -> str:
    """The LLVM code of `kernel(choices, *arguments)`, for arguments like the examples."""
    function = code.Function()
    code.current.set(function)
    kernel(choices, *(_stand_in(each, f"%a{n}") for n, each in enumerate(examples)))
    arguments = ", ".join(f"{_llvm_type(each)} %a{n}" for n, each in enumerate(examples))
    bits = 64 * lanes
    width = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
    opening = f"define void @kernel({arguments}) nounwind {width} {{"
    lines = [*sorted(function.declarations), opening, *function.variables, *function.lines]
    return "\n".join([*lines, "ret void", "}"])


def target_machine(processor: Processor) -> Any:
    target = llvm.Target.from_triple(processor.triple)
    return target.create_target_machine(processor.name, processor.features, opt=2, jit=True)


def optimised(text: str, machine: Any, context: Any) -> Any:
    """The kernels are already arranged by hand, so only the cheapest passes are run."""
    module = llvm.parse_assembly(text, context)
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module


def _free(owner: Any, context: Any) -> None:
    """In this order, which the garbage collector would not keep to."""
    owner.close()
    context.close()


class Compiled:
    """Machine code, which is freed with this object. Calling `run` releases the GIL."""

    def __init__(self, kernel: Kernel, choices: Hashable, examples: Sequence[object]) -> None:
        processor = this_processor()
        machine = target_machine(processor)
        context = llvm.create_context()
        text = source(kernel, choices, examples, processor.lanes)
        module = optimised(text, machine, context)
        owner = llvm.create_mcjit_compiler(module, machine)
        weakref.finalize(self, _free, owner, context).atexit = False
        owner.finalize_object()
        self.address: int = owner.get_function_address("kernel")
        signature = ctypes.CFUNCTYPE(None, *map(_c_type, examples))
        self.run: Kernel = signature(self.address)
        self.last_used = next(_clock)


_kept: dict[Hashable, Compiled] = {}
_clock = itertools.count()


def compiled(kernel: Kernel, choices: Hashable, examples: Sequence[object]) -> Compiled:
    """A kernel is compiled once for each set of choices, which are its first argument."""
    key = kernel, choices, this_processor()

    def compile_and_keep() -> Compiled:
        if key not in _kept:
            if len(_kept) >= MOST_KEPT:
                del _kept[min(_kept, key=lambda each: _kept[each].last_used)]
            _kept[key] = Compiled(kernel, choices, examples)
        return _kept[key]

    found = _kept.get(key) or sheltered(compile_and_keep)
    found.last_used = next(_clock)
    return found
