"""Form fields that clean a value as an import would."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms

from search.values import InvalidValue
from search.values.hashes import Hashes, parse_hash


class ParsedField(forms.CharField):
    """Cleans to what `parse` returns, or to None when it is blank."""

    def __init__(self, parse: Callable[[str], Any], *, width: int = 40, **kwargs: Any) -> None:
        kwargs.setdefault("required", False)
        super().__init__(widget=forms.TextInput({"size": width}), **kwargs)
        self._parse = parse

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self._parse(text) if text else None
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed("" if initial is None else str(initial), data)


def hash_field(kind: str) -> ParsedField:
    return ParsedField(partial(parse_hash, kind), label=kind.upper(), width=70)


def cleaned_hashes(form: forms.BaseForm) -> Hashes:
    return Hashes(*(form.cleaned_data.get(f"{kind}_hex") for kind in Hashes._fields))


def initial_hashes(hashes: Hashes) -> dict[str, str | None]:
    return {f"{kind}_hex": digest for kind, digest in hashes.as_hex().items()}


HASH_FIELDS = [f"{kind}_hex" for kind in Hashes._fields]
