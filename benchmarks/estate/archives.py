"""Archives that hold a problem among ordinary files, and archives that hold none."""

import bz2
import lzma
from collections.abc import Callable

from benchmarks.estate import dumps, stores
from benchmarks.estate.filler import filler
from benchmarks.estate.media import picture
from benchmarks.estate.packing import Members, as_gzip, as_tar, as_workbook, as_zip, as_zstd
from benchmarks.estate.planting import Estate, as_bytes
from benchmarks.estate.rows import CUSTOMERS, PRODUCTS, USERS, delimited, rows
from benchmarks.estate.templates import part
from benchmarks.estate.textfiles import saved

_PACKERS: dict[str, Callable[[Members], bytes]] = {
    "zip": as_zip,
    "jar": lambda members: as_zip({"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\r\n", **members}),
    "tar": as_tar,
    "tgz": lambda members: as_gzip(as_tar(members)),
    "tbz": lambda members: bz2.compress(as_tar(members)),
    "txz": lambda members: lzma.compress(as_tar(members), preset=1),
    "tzst": lambda members: as_zstd(as_tar(members)),
}

# The path, its packing, the member that matters, and the template of that member.
_WITH_SECRETS = [
    ("shop.example/site.tgz", "tgz", "site/.env", "laravel-env"),
    ("shop.example/backup/www.zip", "zip", "blog/wp-config.php", "wordpress"),
    ("freight.example/dl/tracker-2.4.jar", "jar", "BOOT-INF/classes/application.yml", "spring"),
    ("freight.example/dl/portal.war", "jar", "META-INF/context.xml", "tomcat-context"),
    ("college.example/staff/home.tar", "tar", "home/jo/.ssh/id_rsa", "ssh-key"),
    ("college.example/dl/portal-1.8.tar.bz2", "tbz", "portal/local.py", "django"),
    ("studio.example/dl/handover.tar.xz", "txz", "jo/.aws/credentials", "aws"),
    ("studio.example/dl/build-412.tar.zst", "tzst", "dist/worker.js", "stripe-worker"),
    ("clinic.example/dl/Booking.1.4.0.nupkg", "zip", "content/Web.config", "web-config"),
    ("college.example/uploads/attachment-7731", "zip", "notes/vars.txt", "laravel-env"),
]
_HARMLESS = [
    ("shop.example/backup/site-backup.tgz", "tgz", "site/.env.example", "empty-env"),
    ("shop.example/dl/source.zip", "zip", "blog/wp-config-sample.php", "wordpress-sample"),
    ("freight.example/dl/client-1.2.jar", "jar", "application.yml", "spring-references"),
    ("freight.example/dl/certs.tar", "tar", "ssl/key.pem", "public-key"),
    ("studio.example/dl/backup.tar.xz", "txz", "app/.env", "empty-env"),
    ("studio.example/dl/sdk-docs.tar.zst", "tzst", "docs/credentials.md", "aws-guide"),
    ("college.example/dl/database.tar.bz2", "tbz", "sql/users.sql", "queries"),
]


def _site(estate: Estate, pages: int = 6) -> dict[str, str | bytes]:
    dice = estate.dice
    members: dict[str, str | bytes] = {"CHANGES.md": filler(dice, "prose", 20)}
    for number in range(pages):
        name = f"{dice.word()}-{number}"
        members[f"static/{name}.css"] = filler(dice, "styles", 10)
        members[f"static/{name}.js"] = filler(dice, "minified", 10)
        members[f"static/{name}.png"] = picture(dice)
    return members


def plant(estate: Estate) -> None:
    for path, packing, member, template in _WITH_SECRETS:
        content = _PACKERS[packing]({**_site(estate), member: part(estate, template)})
        estate.problem(path, "archive", f"An archive with secrets in {member}.", content)
    for path, packing, member, template in _HARMLESS:
        content = _PACKERS[packing]({**_site(estate), member: part(estate, template)})
        estate.look_alike(path, "harmless archive", f"Its {member} holds no secret.", content)
    _plant_data(estate)
    _plant_nested(estate)
    _plant_harmless_data(estate)


def _plant_data(estate: Estate) -> None:
    dice = estate.dice

    def add(path: str, what: str, content: bytes) -> None:
        estate.problem(path, "archive", f"It holds {what}.", content)

    dump = dumps.mysql({"users": rows(dice, USERS)})
    add("shop.example/backup/db.sql.gz", "a MySQL dump of accounts", as_gzip(dump))
    dump = dumps.postgresql("people", rows(dice, CUSTOMERS))
    add("freight.example/out/0304.bz2", "a dump of people", bz2.compress(dump.encode()))
    table = delimited(rows(dice, CUSTOMERS))
    add("clinic.example/reports/extract.xz", "a table of people", lzma.compress(table.encode()))
    database = dumps.sqlite({"users": rows(dice, USERS)})
    add("studio.example/var/state.zst", "a database of accounts", as_zstd(database))
    members = {**_site(estate), "Sheet.xlsx": as_workbook(rows(dice, CUSTOMERS))}
    add("college.example/office/open-day.zip", "a workbook of people", as_zip(members))
    members = {**_site(estate), "misc/team.kdbx": stores.keepass(dice)}
    add("studio.example/share/desktop.zip", "a KeePass database", as_zip(members))
    members = {**_site(estate, 150), "static/z/init.php": part(estate, "wordpress")}
    add("shop.example/dl/theme.tar.gz", "settings after 450 files", _PACKERS["tgz"](members))
    members = {**_site(estate), "setup.ps1": saved(part(estate, "powershell"), "utf-16")}
    add("clinic.example/dl/tools.zip", "a UTF-16 script with a password", as_zip(members))


def _plant_nested(estate: Estate) -> None:
    def add(path: str, what: str, packing: str, member: str, inner: bytes) -> None:
        content = _PACKERS[packing]({**_site(estate), member: inner})
        estate.problem(path, "nested archive", f"Its {member} holds {what}.", content)

    jar = _PACKERS["jar"]({"application.yml": part(estate, "spring")})
    add("freight.example/dl/rates.war", "passwords", "jar", "WEB-INF/lib/core.jar", jar)
    dump = as_gzip(dumps.mysql({"users": rows(estate.dice, USERS)}))
    add("college.example/old/move.tar", "a dump of accounts", "tar", "data/site.gz", dump)
    tar = _PACKERS["tgz"]({**_site(estate), "etc/ssl/site": estate.keys.pkcs8() + "\n"})
    add("clinic.example/dl/ticket-4471.zip", "a private key", "zip", "etc.tgz", tar)
    layer = as_tar({"srv/app.zip": as_zip({".env": part(estate, "laravel-env")})})
    add("studio.example/dl/image.tar.zst", "a zip with secrets", "tzst", "1/layer.tar", layer)


def _plant_harmless_data(estate: Estate) -> None:
    dice = estate.dice
    pictures = {f"photos/{number}.png": picture(dice) for number in range(30)}
    schema = dumps.mysql({"users": rows(dice, USERS, 1)}, with_rows=False)
    products = as_bytes(delimited(rows(dice, PRODUCTS)))
    for path, what, content in [
        ("college.example/backup/backup.zip", "pictures", as_zip(pictures)),
        ("clinic.example/dl/www.tar.gz", "static files", _PACKERS["tgz"](_site(estate))),
        ("shop.example/install/db.sql.gz", "a schema", as_gzip(schema)),
        ("shop.example/feeds/dump.csv.bz2", "a list of products", bz2.compress(products)),
        ("studio.example/dl/old.zip", "a tar of pictures", as_zip({"a.tar": as_tar(pictures)})),
    ]:
        estate.look_alike(path, "harmless archive", f"It holds only {what}.", content)
