"""The tables. Read them freely; write them only through `search.store`."""

from search.models.catalogue import Installation, Member, Package, PackageFile
from search.models.change import Change
from search.models.file import File
from search.models.host import Host
from search.models.names import Directory, MediaType, Name
from search.models.observation import Observation
from search.models.upload import Upload
from search.models.watch import Difference, Scan, Target

__all__ = [
    "Change",
    "Difference",
    "Directory",
    "File",
    "Host",
    "Installation",
    "MediaType",
    "Member",
    "Name",
    "Observation",
    "Package",
    "PackageFile",
    "Scan",
    "Target",
    "Upload",
]
