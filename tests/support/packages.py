"""Small real archives, and what installing them leaves on a host."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile

from search.values.compression import zstd
from tests.support.index import hashes, store

SITE = "/env/lib/python3.11/site-packages/"


def dist_info(name, version, tag="py3-none-any"):
    folder = f"{name.replace('-', '_')}-{version}.dist-info"
    return {
        f"{folder}/METADATA": f"Name: {name}\nVersion: {version}\nSummary: About {name}\n",
        f"{folder}/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n",
    }


def wheel(folder, name, version, files, tag="py3-none-any", patched=None):
    """Returns its path, and all of its files but RECORD. RECORD knows nothing of `patched`."""
    files = files | dist_info(name, version, tag)
    stem = f"{name.replace('-', '_')}-{version}"
    record = [f"{stem}.dist-info/RECORD,,"]
    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record.append(f'"{member}",sha256={digest},{len(data)}')
        files |= patched or {}
        for member, content in files.items():
            archive.writestr(member, content)
        archive.writestr(f"{stem}.dist-info/RECORD", "\r\n".join(record))
    return path, files


def _tar(files, mode):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return data.getvalue()


def conda(
    folder, stem, files, ending=".conda", placeholders=(), has_manifest=True, patched=None, **index
):
    name, version, build = stem.rsplit("-", 2)
    index = {"name": name, "version": version, "build": build, "subdir": "linux-64", **index}
    info = {"info/index.json": json.dumps(index), "info/about.json": '{"summary": "From conda"}'}
    paths = [
        {"_path": path, "size_in_bytes": len(text), **hashes(text, "sha256")}
        | ({"prefix_placeholder": "/opt/placeholder"} if path in placeholders else {})
        for path, text in files.items()
    ]
    if has_manifest:
        info["info/paths.json"] = json.dumps({"paths": paths})
    else:
        info["info/has_prefix"] = "".join(f"/opt/placeholder text {p}\n" for p in placeholders)
    path, files = folder / (stem + ending), files | (patched or {})
    if ending == ".tar.bz2":
        path.write_bytes(_tar(info | files, "w:bz2"))
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(f"pkg-{stem}.tar.zst", zstd.compress(_tar(files, "w")))
            archive.writestr(f"info-{stem}.tar.zst", zstd.compress(_tar(info, "w")))
    return path


def serve(files, root=SITE):
    store(*({"url": root + path, "size": len(c), **hashes(c)} for path, c in files.items()))


def tarball(folder, name, version, files, top="package"):
    """Returns its path, and all of its files."""
    files = files | {"package.json": json.dumps({"name": name, "version": version})}
    path = folder / f"{name.replace('/', '-')}-{version}.tgz"
    path.write_bytes(_tar({f"{top}/{member}": text for member, text in files.items()}, "w:gz"))
    return path, files
