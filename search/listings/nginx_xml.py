"""Parse the listing that nginx writes with `autoindex_format xml`."""

from typing import Any

from search.listings.entries import Entry, directory_of
from search.listings.xml import XmlReader, bytes_of


class NginxXmlReader(XmlReader):
    def read_element(self, name: str, element: Any) -> None:
        directory, child = directory_of(self.url), bytes_of(element.text)
        if b"/" in child:
            self.report_unused(child)
            return
        entry = self.add_file(directory, child, element.get("size", ""), element.get("mtime", ""))
        if entry and name == "directory":
            self.page.entries[-1] = Entry(entry.url.as_directory(), child, is_directory=True)
