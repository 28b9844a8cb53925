"""Lets jitted code take an array's items by name: `weights["holes"]` or `features.holes`."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, overload, register_model

from tetrisai.engine.own.arguments import place_of
from tetrisai.errors import InputError
from tetrisai.jit.lanes import word


class _NamedArray(types.Array):  # type: ignore[misc]
    """The names are part of the type, so a name in the code becomes an index as it is compiled."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        super().__init__(types.float64, 1, "C", readonly=True, name=f"named{hash(self.names)}")

    @property
    def key(self) -> Any:
        return (*super().key, self.names)

    def place(self, name: str) -> int | None:
        with suppress(InputError):
            return place_of(name, self.names)
        return None


register_model(_NamedArray)(models.ArrayModel)


def naming(names: Sequence[str]) -> Any:
    """A function for jitted code, which gives these names to an array of floats."""
    named = _NamedArray(names)

    def emit(context: Any, builder: Any, array: Any) -> Any:
        return impl_ret_borrowed(context, builder, named, array)

    return word(lambda _: (named, emit))


@overload(operator.getitem, prefer_literal=True)  # type: ignore[untyped-decorator]
def _item_by_name(array: Any, key: Any) -> Any:
    if not isinstance(array, _NamedArray):
        return None
    names = array.names
    place = array.place(key.literal_value) if isinstance(key, types.StringLiteral) else None

    def at_known_place(array: Any, key: Any) -> Any:
        return array[place]

    def looked_up(array: Any, key: Any) -> Any:
        for index, name in enumerate(names):
            if name == key:
                return array[index]
        raise KeyError

    if place is not None:
        return at_known_place
    return looked_up if key == types.unicode_type else None


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _NamedArray

    def generic_resolve(self, array: _NamedArray, name: str) -> Any:
        return types.float64 if name in array.names else None


@lower_getattr_generic(_NamedArray)  # type: ignore[untyped-decorator]
def _attribute(context: Any, builder: Any, kind: _NamedArray, array: Any, name: str) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.load(
        builder.gep(data, [context.get_constant(types.intp, kind.names.index(name))])
    )
