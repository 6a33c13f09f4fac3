"""Field types for packages, and for stock and altered files."""

from search.models.observation import PackageStatus
from search.query.conditions import Attribute, Between, HasValue, ShippedBy, Term
from search.query.field_types import FieldType, boolean_type, in_quotes
from search.query.syntax import Value
from search.values.versions import name_key, parse_name, parse_version


def _read_package(subject: str, value: Value) -> Term:
    name, pin, version = value.text.partition("==")
    parse_name(name.replace("*", "x") if value.is_pattern else name)
    shipped = ShippedBy(tuple(name_key(name).split("*")), parse_version(version) if pin else None)
    return Term("the content", "is", f"shipped by {in_quotes(name)} {version}".strip(), shipped)


PACKAGE = FieldType("package", _read_package, ShippedBy(("", "")))
KNOWN = boolean_type(
    "stock",
    Between(Attribute.PACKAGE_STATUS, PackageStatus.STOCK.value, PackageStatus.BYTECODE.value),
)
ALTERED = boolean_type("altered", HasValue(Attribute.EXPECTED))
