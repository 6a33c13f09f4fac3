"""How to turn a directory listing off, for each kind of server."""

from typing import NamedTuple


class Advice(NamedTuple):
    server: str
    steps: str
    setting: str = ""


_BY_HEADER = {
    ("nginx", "openresty", "tengine"): Advice(
        "nginx",
        "Set this wherever autoindex is on, and reload with nginx -s reload.",
        "autoindex off;",
    ),
    ("coyote", "tomcat"): Advice(
        "Tomcat",
        "Set this for the default servlet in conf/web.xml, and restart.",
        "<init-param><param-name>listings</param-name><param-value>false</param-value></init-param>",
    ),
    ("apache",): Advice(
        "Apache",
        "Set this in the Directory block and in any .htaccess file, and reload with "
        "apachectl graceful.",
        "Options -Indexes",
    ),
    ("microsoft-iis",): Advice(
        "IIS",
        "Disable Directory Browsing in IIS Manager, or set this in web.config's system.webServer.",
        '<directoryBrowse enabled="false" />',
    ),
    ("caddy",): Advice(
        "Caddy",
        "Take browse out of the file_server directive, and run caddy reload.",
        "file_server",
    ),
    ("lighttpd",): Advice(
        "lighttpd", "Set this in lighttpd.conf, and restart.", 'dir-listing.activate = "disable"'
    ),
    ("simplehttp",): Advice(
        "Python's http.server",
        "It always lists its folder, and is not meant for the internet. Stop it, or start it with "
        "--bind 127.0.0.1.",
    ),
    ("amazons3", "minio"): Advice(
        "S3 bucket",
        "Take s3:ListBucket away from anonymous users in the bucket's policy and ACL. Unless the "
        "files are meant to be public, take away s3:GetObject too.",
    ),
}


def advice_for(server_header: str) -> list[Advice]:
    """Return the advice for a `Server` header, or for every server if the header is unknown."""
    for words, advice in _BY_HEADER.items():
        if any(word in server_header.lower() for word in words):
            return [advice]
    return list(_BY_HEADER.values())
