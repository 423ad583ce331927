"""Compiles a kernel with the parts of Numba that it needs: the front end, type inference and lowering.

`numba.njit` would first load all of NumPy's functions, and then have LLVM optimise a helper again in each of
its callers. Here a helper is translated once, and LLVM runs once, on the whole kernel.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import from_dtype, types
from numba.core import callconv, cgutils, compiler, funcdesc, lowering, targetconfig, typing
from numba.core.analysis import dead_branch_prune
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu import CPUContext
from numba.core.ir import Assign, Const, Global
from numba.core.postproc import PostProcessor
from numba.core.typed_passes import type_inference_stage
from numba.core.typing import collections, templates  # noqa: F401  (it registers types)
from numba.cpython import iterators, numbers, rangeobj, slicing, tupleobj  # noqa: F401  (they register)
from numba.extending import models, register_model

from ...compiler.backend.llvm import LLVM_LOCK
from .bits import VOID, WORD
from .cpu import target_machine
from .jit import Helper, Results, Signature
from .numba_types import LOWERING, TYPING, Array, Vector, widened

ARRAY_FIELDS = ir.LiteralStructType([cgutils.voidptr_t, ir.IntType(32), WORD.as_pointer()])
"""The first fields of an array in NumPy's C interface: its data, its number of axes and its shape."""


def compile_kernel(function: Callable[..., Any], signature: Signature) -> tuple[bytes, Results]:
    """The object code of a kernel, and the type of its results."""
    with global_compiler_lock:
        description, library = translated(function, tuple(numba_type(signature)))
        with target().push_code_library(library):
            modules = [str(entry(description)), *library.modules]
    return object_code(modules), python_type(description.restype)


def numba_type(signature: Signature) -> Any:
    if signature is None:
        return types.none
    if signature is int:
        return types.int64
    if isinstance(signature[0], np.dtype):
        return Array(from_dtype(signature[0]), signature[1])
    return types.BaseTuple.from_types([*map(numba_type, signature[1])], signature[0])


def python_type(kind: Any) -> Results:
    if isinstance(kind, types.BaseTuple):
        return tuple(map(python_type, kind))
    return {types.none: None, types.boolean: bool, types.int64: int}[kind]


def entry(description: Any) -> Any:
    """The module of the function that Python calls. It returns 0, unless the kernel raises an exception."""
    context, returns = target(), description.restype
    function = ir.Function(ir.Module(), ir.FunctionType(WORD, [WORD.as_pointer()]), "kernel")
    builder, words = ir.IRBuilder(function.append_basic_block()), function.args[0]
    given = (builder.load(builder.gep(words, [WORD(at)])) for at in count())
    arguments = [argument(builder, kind, given) for kind in description.argtypes]
    status, result = context.call_internal_no_propagate(
        builder, description, returns(*description.argtypes), arguments
    )
    if isinstance(returns, types.BaseTuple):
        results = [*zip(cgutils.unpack_tuple(builder, result), returns)]
    else:
        results = [] if returns == types.none else [(result, returns)]
    for at, (value, kind) in enumerate(results):
        builder.store(context.cast(builder, value, kind, types.int64), builder.gep(words, [WORD(at)]))
    builder.ret(builder.zext(status.is_error, WORD))
    return function.module


def argument(builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """Emit the value that `flatten` has turned into the next words."""
    if isinstance(kind, types.BaseTuple):
        return target().make_tuple(builder, kind, [argument(builder, field, words) for field in kind])
    if kind == types.none:
        return target().get_dummy_value()
    if not isinstance(kind, Array):
        return next(words)
    fields = builder.load(builder.inttoptr(next(words), ARRAY_FIELDS.as_pointer()))
    data, _, shape = cgutils.unpack_tuple(builder, fields)
    first = builder.bitcast(data, target().get_data_type(kind.dtype).as_pointer())
    lengths = [builder.load(builder.gep(shape, [WORD(axis)])) for axis in range(kind.ndim)]
    return cgutils.make_anonymous_struct(builder, [first, *lengths])


def object_code(modules: list[str]) -> bytes:
    """Link the modules, which are LLVM's text, and compile them. Only the entry point stays visible."""
    with LLVM_LOCK, target_machine() as machine, binding.create_context() as context:
        whole, *others = (binding.parse_assembly(module, context) for module in modules)
        with whole:
            for other in others:
                whole.link_in(other)
            whole.triple, whole.data_layout = machine.triple, str(machine.target_data)
            for value in *whole.functions, *whole.global_variables:
                if not value.is_declaration and value.name != "kernel":
                    value.linkage = "internal"
            whole.verify()
            tuning = binding.create_pipeline_tuning_options(speed_level=3)
            with binding.create_pass_builder(machine, tuning) as passes:
                passes.getModulePassManager().run(whole, passes)
            return bytes(machine.emit_object(whole))


class Library:
    """The modules of a function and of all that it calls, as LLVM's text. Numba's lowering fills it."""

    def __init__(self) -> None:
        self.modules: dict[str, None] = {}

    def create_ir_module(self, name: str) -> Any:
        return ir.Module(name)

    def add_ir_module(self, module: Any) -> None:
        self.modules[str(module)] = None

    def add_linking_library(self, other: "Library") -> None:
        self.modules |= other.modules


@cache
def translated(function: Callable[..., Any], kinds: tuple[Any, ...]) -> tuple[Any, Library]:
    """Translate a function for these types of arguments. Returns Numba's description of it, and its code."""
    context, library = target(), Library()
    with targetconfig.ConfigStack().enter(compiler.Flags()), context.push_code_library(library):
        code = compiler.run_frontend(function)
        if types.none in kinds:
            dead_branch_prune(code, kinds)
            PostProcessor(code).run()
        remove_literals(code)
        variables, returns, calls, _ = type_inference_stage(
            context.typing_context, context, code, kinds, None
        )
        description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            code, variables, returns, calls, context.mangler, inline=True, noalias=False, abi_tags=()
        )
        lowering.Lower(context, library, description, code, metadata={}).lower()
    return description, library


def remove_literals(code: Any) -> None:
    """Give each constant integer the type `int64`. With a type for each value, inference is far slower."""
    for block in code.blocks.values():
        for assignment in block.find_insts(Assign):
            if isinstance(value := assignment.value, Const | Global) and isinstance(value.value, int):
                assignment.value = Const(value.value, value.loc, use_literal_type=False)


class HelperType(types.Callable, types.Dummy):  # type: ignore[misc]
    """Numba's type for one function with `@inline` or `@intrinsic`."""

    def __init__(self, helper: Helper) -> None:
        self.helper = helper
        super().__init__(helper.function.__name__)

    @property
    def key(self) -> Helper:
        return self.helper

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        kinds, returns = tuple(map(widened, arguments)), self.helper.returns
        if returns is None:
            return translated(self.helper.function, kinds)[0].restype(*kinds)
        return (types.none if returns == VOID else types.int64 if returns == WORD else Vector(returns))(
            *kinds
        )

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Helper:
        return self.helper

    def lower(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if self.helper.returns is None:
            description, library = translated(self.helper.function, signature.args)
            context.add_linking_libs([library])
            return context.call_internal(builder, description, signature, arguments)
        values = (
            builder.extract_value(value, 0) if isinstance(kind, Array) else value
            for kind, value in zip(signature.args, arguments)
        )
        return self.helper.function(builder, *values) or context.get_dummy_value()


register_model(HelperType)(models.OpaqueModel)


def extreme(comparison: str) -> Helper:
    return Helper(lambda builder, a, b: builder.select(builder.icmp_signed(comparison, a, b), a, b), WORD)


BUILT_INS: dict[object, object] = {int: np.int64, min: extreme("<"), max: extreme(">")}
"""Replacements for the built-in functions that Numba defines by overloads, which would need all of Numba."""


def is_overload(template: Any) -> bool:
    return hasattr(template, "_overload_func")


class TypingContext(typing.Context):  # type: ignore[misc]
    """Knows Numba's operations on numbers, tuples and ranges, and those of `numba_types`."""

    def __init__(self) -> None:
        super().__init__()
        every, basic = templates.builtin_registry, templates.Registry()
        basic.functions = [template for template in every.functions if not is_overload(template)]
        basic.attributes = [template for template in every.attributes if not is_overload(template)]
        for value, kind in every.globals:
            if not any(map(is_overload, getattr(kind, "templates", ()))):
                basic.globals.append((value, kind))
        self.install_registry(TYPING)
        self.install_registry(basic)
        self.signatures: dict[tuple[Any, ...], Any] = {}

    def refresh(self) -> None:
        """Load no more of Numba."""

    def resolve_value_type(self, value: Any) -> Any:
        value = BUILT_INS.get(value, value) if callable(value) else value
        return HelperType(value) if isinstance(value, Helper) else super().resolve_value_type(value)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            raise TypeError("a kernel cannot pass an argument by name")
        if (call := (function, *arguments)) not in self.signatures:
            self.signatures[call] = super().resolve_function_type(function, arguments, keywords)
        return self.signatures[call]


class TargetContext(CPUContext):  # type: ignore[misc]
    """Lowers to LLVM's text, with no execution engine and no runtime library."""

    allow_dynamic_globals = False

    def init(self) -> None:
        self._internal_codegen = SimpleNamespace(target_data=target_machine().target_data)
        self.error_model = callconv.create_error_model("numpy", self)

    def load_additional_registries(self) -> None:
        self.install_registry(LOWERING)

    def post_lowering(self, module: Any, library: Library) -> None:
        """Link nothing more."""

    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        if isinstance(function, HelperType):
            return lambda builder, arguments, place: function.lower(self, builder, signature, arguments)
        return super().get_function(function, signature, _firstcall)


@cache
def target() -> Any:
    context = TargetContext(TypingContext())
    context.refresh()
    return context
