"""The text files, whose templates are in `texts/problems/` and `texts/look_alikes/`.

A file there is named for its category. A heading is `path | description`, and may end with
`| utf-16` or `| windows` to say how the text is saved.
"""

from benchmarks.estate.planting import Estate
from benchmarks.estate.templates import FOLDER, fill, sections


def saved(text: str, style: str = "") -> bytes:
    if not style:
        return text.encode()
    encoding = {"utf-16": "utf-16-le", "utf-16-be": "utf-16-be", "windows": "utf-8"}[style]
    return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)


def plant(estate: Estate) -> None:
    for group, add in (("problems", estate.problem), ("look_alikes", estate.look_alike)):
        for file in sorted((FOLDER / group).glob("*.txt")):
            for heading, template in sections(f"{group}/{file.name}").items():
                path, description, *style = heading.split(" | ")
                content = saved(fill(estate, template), *style)
                add(path, file.stem.replace("_", " "), description, content)
