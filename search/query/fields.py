"""The search fields. The query reader, the filters and the Fields page all use this list."""

from dataclasses import dataclass

from search.query.conditions import Attribute, Term
from search.query.field_types import (
    FieldType,
    catalogue,
    components,
    content,
    inspection,
    labels,
    ordered,
    places,
    text,
)
from search.query.field_types.columns import column_type
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.hashes import EMPTY_SHA256
from search.values.inspection import Label
from search.values.record import PUBLIC_COLUMNS
from search.values.text import quoted


@dataclass(frozen=True)
class Field:
    name: str
    kind: FieldType
    subject: str
    """How a sentence that describes a search starts, such as "the size", in lower case."""
    help: str
    example: str
    aliases: tuple[str, ...] = ()

    def read(self, value: Value) -> Term:
        if value.is_pattern and not value.text.strip("*"):
            return Term(self.subject, "is", "known", self.kind.known)
        if value.operator and value.operator not in self.kind.operators:
            takes = " ".join(self.kind.operators)
            raise InvalidValue(f"it takes {takes} but not {quoted(value.operator)}")
        if not value.text:
            raise InvalidValue("a value must follow, with no space before it")
        return self.kind.read(self.subject, value)


# The hashes of the empty file, so that the examples find something in nearly any index.
_EMPTY_SHA1 = "da39a3ee5e6b4b0d3255bfef95601890afd80709"
EMPTY_MD5 = "d41d8cd98f00b204e9800998ecf8427e"

SECTIONS = {
    "Name and path": [
        Field(
            "filename",
            text.FILENAME,
            "the file name",
            "The file name contains it.",
            "filename:id_rsa",
            aliases=("name",),
        ),
        Field(
            "directory",
            text.DIRECTORY,
            "the directory",
            "The directory contains it. A directory starts and ends with a slash.",
            "directory:/backup/",
            aliases=("dir",),
        ),
        Field(
            "path",
            text.PATH,
            "the path",
            "Directory and file name together contain it, also across their join.",
            "path:.git/config",
        ),
        Field(
            "extension",
            text.EXTENSION,
            "the extension",
            "The end of the name, with or without the dot. a.tar.gz answers to gz and tar.gz.",
            "extension:tar.gz",
            aliases=("ext",),
        ),
        Field(
            "url",
            places.URL,
            "the URL",
            "That file, or what is under that directory. A URL on its own means the same.",
            "url:https://shop.sample.example.com/backup/",
        ),
    ],
    "Server": [
        Field(
            "host",
            places.HOST,
            "the host",
            "That name and its subdomains, but never a longer name that ends alike.",
            "host:example.org",
        ),
        Field(
            "ip",
            places.ADDRESS,
            "the address",
            "An address or a CIDR range, version 4 or 6.",
            "ip:192.0.2.0/24",
        ),
        Field("scheme", places.SCHEME, "the scheme", "http or https.", "scheme:http"),
        Field("port", ordered.PORT, "the port", "The port, stated or default.", "port:8080"),
        Field(
            "country",
            places.COUNTRY,
            "the country",
            "A code or a common English name.",
            'country:"The Netherlands"',
            aliases=("geoip.country_name", "geoip.country_iso_code"),
        ),
        Field(
            "organization",
            text.ORGANIZATION,
            "the network owner",
            "The name of the network's owner contains it.",
            "organization:hosting",
            aliases=("org", "network.organization_name"),
        ),
        Field(
            "asn",
            ordered.ASN,
            "the network",
            "The network's number, with or without AS.",
            "asn:AS64500",
            aliases=("network.asn",),
        ),
    ],
    "Content": [
        Field(
            "hash",
            content.ANY_HASH,
            "a hash",
            "A whole SHA256, SHA1 or MD5.",
            f"hash:{_EMPTY_SHA1}",
        ),
        Field(
            "sha256",
            content.hash_type("sha256"),
            "the SHA256",
            "The whole hash, 64 hex digits.",
            f"sha256:{EMPTY_SHA256.hex()}",
        ),
        Field(
            "sha1",
            content.hash_type("sha1"),
            "the SHA1",
            "The whole hash, 40 hex digits.",
            f"sha1:{_EMPTY_SHA1}",
        ),
        Field(
            "md5",
            content.hash_type("md5"),
            "the MD5",
            "The whole hash, 32 hex digits.",
            f"md5:{EMPTY_MD5}",
        ),
        Field(
            "mime",
            text.MEDIA_TYPE,
            "the media type",
            "A media type, or a family such as image/*. Other names for a type find it too.",
            "mime:text/x-python",
        ),
        Field(
            "size",
            ordered.size_type(Attribute.SIZE),
            "the size",
            "Bytes, or a number with a unit. Units are powers of 1024.",
            "size:>10MB",
        ),
    ],
    "Inspection": [
        Field(
            "secret",
            inspection.SECRET,
            "a secret in it",
            "It holds a secret of this kind, also inside an archive: password, password-hash, "
            "private-key, signing-key, api-key, or a provider's token, such as aws* or github*.",
            "secret:private-key",
        ),
        Field(
            "content",
            inspection.CONTENT,
            "the content",
            f"It, or a member of it, has this label: {', '.join(Label)}.",
            "content:database-rows",
        ),
        Field(
            "member",
            inspection.MEMBER,
            "a member's path",
            "It is an archive, and the path of a file in it contains this.",
            "member:.env",
        ),
        Field(
            "inspected",
            inspection.INSPECTED,
            "the file",
            "Whether all of its content was inspected. partial finds those inspected in part.",
            "inspected:true",
        ),
        Field(
            "judged",
            inspection.JUDGED,
            "the file",
            "Whether it was inspected in full, and is of a kind that the inspector recognises. "
            "If not, rules go by its name.",
            "judged:false extension:sql",
        ),
        Field(
            "fingerprint",
            inspection.FINGERPRINT,
            "the fingerprint of a secret in it",
            "It holds the same secret as another file. A content's page links to this search.",
            "fingerprint:*",
        ),
    ],
    "Components": [
        Field(
            "component",
            components.component_type(is_installed=True),
            "an installed component",
            "It is the manifest or the archive of an installed copy. Add a range of versions, in "
            "quotes. Start with an ecosystem, as in npm:lodash, to search only that.",
            'component:"sample-logging>=2.0,<2.15"',
        ),
        Field(
            "vuln",
            components.vuln_type(is_installed=True),
            "a vulnerability of an installed component",
            "The same, for a copy that an advisory affects, by its id or an alias. "
            "unknown finds the copies for which that could not be decided.",
            "vuln:SAMPLE-0001",
        ),
        Field(
            "declared",
            components.component_type(is_installed=False),
            "a declared component",
            "It is a lock file or a list of requirements that asks for this component.",
            "declared:npm:sample-template",
        ),
        Field(
            "declared_vuln",
            components.vuln_type(is_installed=False),
            "a vulnerability of a declared component",
            "The same, for a version that an advisory affects.",
            "declared_vuln:*",
        ),
    ],
    "Packages": [
        Field(
            "dependency",
            inspection.DEPENDENCY,
            "the file",
            "Whether it lies under a folder of installed libraries, such as node_modules.",
            "dependency:true",
        ),
        Field(
            "package",
            catalogue.PACKAGE,
            "the package",
            "A package in the catalogue ships this content. Add ==VERSION for one version. "
            "Put npm:, pypi: or conda: before a name that several have. "
            "Beside altered:true, it also finds the package's altered files.",
            "package:gunicorn",
        ),
        Field(
            "known",
            catalogue.KNOWN,
            "the file",
            "Whether it is stock: shipped by a package, or bytecode beside a source file that is. "
            "An empty or an altered file is not.",
            "known:false size:>0",
        ),
        Field(
            "altered",
            catalogue.ALTERED,
            "the file",
            "Whether it differs from what the installed build of its package ships at that path.",
            "altered:true",
        ),
    ],
    "Exposures, lists and tags": [
        Field(
            "exposure",
            labels.EXPOSURE,
            "the exposure",
            "The rule with this name reports it, and no one has accepted that.",
            "exposure:private-key",
        ),
        Field(
            "severity",
            labels.SEVERITY,
            "the severity",
            "Some rule of this severity reports it: low, medium, high or critical.",
            "severity:>=high",
        ),
        Field(
            "list",
            labels.LIST,
            "the content",
            "One of its hashes is on the list with this name.",
            "list:sample-web-shells",
        ),
        Field(
            "infected",
            labels.INFECTED,
            "the content",
            "Whether one of its hashes is on a list that is marked as malicious.",
            "infected:true",
        ),
        Field(
            "tag",
            labels.TAG,
            "the content or its host",
            "An analyst gave this tag to the content, or to its host.",
            "tag:reported",
        ),
    ],
    "Monitoring": [
        Field(
            "owner",
            text.OWNER,
            "the target's owner",
            "The owner of a target that the file lies under contains it.",
            "owner:web",
        ),
        Field(
            "refused",
            content.REFUSED,
            "the file",
            "Whether it is listed, but its own URL last refused it. No rule reports such a file. "
            "This also finds those that a check has marked as gone.",
            "refused:true",
        ),
    ],
    "Time": [
        Field(
            "modified",
            ordered.time_type(Attribute.MODIFIED),
            "the modification time",
            "When the server says that the file last changed.",
            "modified:>=2025-08-07",
            aliases=("last-modified",),
        ),
        Field(
            "first_seen",
            ordered.time_type(Attribute.FIRST_SEEN),
            "the first time it was seen",
            "When this content was first seen at this URL.",
            "first_seen:<now-4w",
            aliases=("creation_date",),
        ),
        Field(
            "last_seen",
            ordered.time_type(Attribute.LAST_SEEN),
            "the last time it was seen",
            "When it was last seen there.",
            "last_seen:>now-52w",
            aliases=("last-updated", "update_date"),
        ),
        Field(
            "status",
            content.STATUS,
            "the status",
            "present, gone, replaced or any. A query without it finds only what is present.",
            "status:replaced",
        ),
    ],
}

for column in PUBLIC_COLUMNS:
    SECTIONS.setdefault(column.section, []).append(
        Field(column.key, column_type(column), column.subject, column.search_help, column.example)
    )

FIELDS = {
    name: field
    for section in SECTIONS.values()
    for field in section
    for name in (field.name, *field.aliases)
}
